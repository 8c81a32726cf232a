/* RequestRide: a rider, or staff on the phone, books a quoted fare. */
#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/log.h"
#include "services/ride/booking/areas.h"
#include "services/ride/booking/limits.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/store/announce.h"
#include "services/ride/store/events.h"
#include "services/ride/store/fares.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/save.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/ride_service.pb-c.h>
#include <openssl/rand.h>

enum { LONGEST_WAIT_S = 3600, PICKUP_CODES = 10000 };

static enum err read_max_wait(const Google__Protobuf__Duration *wait, int64_t *out) {
    *out = wire_duration_ms(wait);
    return wait == NULL ? ERR_OK
                        : check_range("max_wait, in seconds,", (double)wait->seconds + wait->nanos / 1e9, 1,
                                      LONGEST_WAIT_S);
}

static enum err make_pickup_code(struct arena *arena, char **out) {
    uint32_t number = 0;
    if (RAND_bytes((unsigned char *)&number, sizeof number) != 1) {
        return FAIL(ERR_INTERNAL, "INTERNAL", "OpenSSL has no random numbers");
    }
    *out = arena_printf(arena, "%04u", number % PICKUP_CODES);
    return ERR_OK;
}

/* What the request itself says of the ride. */
static enum err read_booking(struct rpc_call *call, struct ride *out) {
    const Flagfall__V1__RequestRideRequest *request = call->request;
    if (*request->fare_id == '\0') {
        return INVALID_FIELD("fare_id is required: get one from QuoteFare");
    }
    if ((unsigned)request->payment_method > PAY_ACCOUNT) {
        return INVALID_FIELD("payment_method must be cash, card or account");
    }
    *out = (struct ride){
        .ride_id = arena_alloc(call->arena, UUID_SIZE),
        .request_id = arena_text(call->arena, call->request_id),
        .payment_method = MAX((enum payment_method)request->payment_method, PAY_CASH),
        .passenger_name = request->passenger == NULL ? "" : request->passenger->name,
        .passenger_phone = request->passenger == NULL ? "" : request->passenger->phone,
        .pickup_code = "",
        .reserved_driver_id = "",
    };
    uuid_make(out->ride_id);
    TRY(read_max_wait(request->max_wait, &out->max_wait_ms));
    TRY(request->use_pickup_code ? make_pickup_code(call->arena, &out->pickup_code) : ERR_OK);
    TRY(check_name("passenger.name", out->passenger_name));
    TRY(check_name("passenger.phone", out->passenger_phone));
    TRY(*request->driver_id != '\0' ? check_subject("driver_id", request->driver_id) : ERR_OK);

    bool is_guest = role_is_staff(call->caller.role) && *request->rider_id == '\0';
    const char *rider_id = is_guest ? arena_printf(call->arena, "guest-%s", out->ride_id) : request->rider_id;
    TRY(choose_subject(call, "rider_id", rider_id, &rider_id));
    out->rider_id = arena_text(call->arena, rider_id);
    return ERR_OK;
}

static enum err book(struct rpc_call *call, const char *key, struct ride *ride) {
    const struct context *context = call->context;
    const Flagfall__V1__RequestRideRequest *request = call->request;
    struct change booking = {.actor = &call->caller, .idempotency_key = key};

    /* Check. That the rider has no open ride, and has the credit, is for PostgreSQL to say as it saves. */
    TRY(fares_load(context->db, &call->caller, request->fare_id, call->arena, &ride->fare));
    TRY(bans_load(context->db, ride, call->arena, &booking.bans));
    TRY(bans_check_booking(&booking.bans, request->driver_id));
    if (ride->payment_method == PAY_CARD && context->stripe == NULL) {
        return FAIL(ERR_WRONG_STATE, "PAYMENT_METHOD_UNAVAILABLE",
                    "payment_method is card, but this deployment cannot charge cards");
    }
    bool is_ahead = ride->fare.pickup_ms != 0;
    ride->reserved_driver_id = is_ahead ? request->driver_id : "";
    const char *area = events_area(call->arena, ride);
    TRY(is_ahead ? limits_check_ahead(context, &call->caller, ride, &ride->fare)
                 : areas_check_room(context->areas, area));
    struct ride_event offer = {.move = MOVE_NONE};
    if (*request->driver_id != '\0' && !is_ahead) {
        TRY(directing_make_offer(context, request->driver_id, ride, call->arena, &offer));
    }

    /* Decide. A chosen driver's offer is the ride's second version. */
    int64_t now_ms = clock_unix_ms();
    struct change versions[] = {booking, booking};
    size_t count = offer.move == MOVE_NONE ? 1 : 2;
    TRY(ride_request(&context->rules, ride, now_ms, &versions[0].step));
    TRY(ride_step(&context->rules, &versions[0].step.ride, &offer, now_ms, &versions[1].step));

    /* Save both at once, so that no matcher gets in first and a refusal leaves nothing behind. */
    TRY(store_save(context->db, versions, count));

    if (!is_ahead) {
        areas_count_booking(context->areas, area);
    }
    announce(context, &versions[0]);
    announce(context, &versions[1]);
    *ride = versions[1].step.ride;
    return ERR_OK;
}

/* Fails as the booking did, unless its key has made a ride already. */
static enum err find_earlier(struct rpc_call *call, const char *key, struct failure refusal,
                             struct ride *out) {
    const struct context *context = call->context;
    const Flagfall__V1__RequestRideRequest *request = call->request;
    enum err err = store_load_by_key(context->db, &call->caller, key, request->fare_id, call->arena, out);
    if (err != ERR_OK) {
        return err == ERR_NOT_FOUND ? failure_raise(&refusal) : err;
    }
    log_info("booking repeated", LOG_TEXT("request_id", call->request_id), LOG_TEXT("ride_id", out->ride_id),
             LOG_TEXT("first_request_id", out->request_id));
    return ERR_OK;
}

/* It books first, and asks about the key only when that is refused. So of any number of concurrent retries,
 * one makes the ride and the others find it. */
enum err handle_request_ride(struct rpc_call *call) {
    const Flagfall__V1__RequestRideRequest *request = call->request;
    struct ride ride;
    const char *key = NULL;
    TRY(read_booking(call, &ride));
    TRY(read_idempotency_key(call, request->idempotency_key, &key));

    enum err err = book(call, key, &ride);
    if (err == ERR_WRONG_STATE || err == ERR_NOT_FOUND || err == ERR_EXHAUSTED) {
        err = find_earlier(call, key, failure_capture(err), &ride);
    }
    TRY(err);
    call->reply = view_ride_for(call, &ride);
    return ERR_OK;
}
