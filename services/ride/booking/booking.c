/* RequestRide: a rider, or staff on the phone, books a quoted fare. */
#include "services/ride/booking/booking.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/log.h"
#include "services/ride/booking/areas.h"
#include "services/ride/booking/limits.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paying/stripe.h"
#include "services/ride/store/announce.h"
#include "services/ride/store/credit.h"
#include "services/ride/store/events.h"
#include "services/ride/store/fares.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/save.h"
#include "services/ride/store/views.h"
#include "services/ride/zoning/zones.h"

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

enum err booking_read(const Flagfall__V1__RequestRideRequest *request, struct arena *arena,
                      struct ride *out) {
    if ((unsigned)request->payment_method > PAY_ACCOUNT) {
        return INVALID_FIELD("payment_method must be cash, card or account");
    }
    *out = (struct ride){
        .ride_id = arena_alloc(arena, UUID_SIZE),
        .payment_method = MAX((enum payment_method)request->payment_method, PAY_CASH),
        .passenger_name = request->passenger == NULL ? "" : request->passenger->name,
        .passenger_phone = request->passenger == NULL ? "" : request->passenger->phone,
        .pickup_code = "",
        .reserved_driver_id = "",
        .series_id = "",
    };
    uuid_make(out->ride_id);
    TRY(credit_read_account(request, out));
    TRY(read_max_wait(request->max_wait, &out->max_wait_ms));
    TRY(request->use_pickup_code ? make_pickup_code(arena, &out->pickup_code) : ERR_OK);
    TRY(check_name("passenger.name", out->passenger_name));
    TRY(check_name("passenger.phone", out->passenger_phone));
    return *request->driver_id != '\0' ? check_subject("driver_id", request->driver_id) : ERR_OK;
}

enum err booking_choose_rider(struct rpc_call *call, const char *named, const char *id, char **out) {
    bool is_guest = role_is_staff(call->caller.role) && *named == '\0';
    const char *rider_id = is_guest ? arena_printf(call->arena, GUEST_PREFIX "%s", id) : named;
    TRY(choose_subject(call, "rider_id", rider_id, &rider_id));
    *out = arena_text(call->arena, rider_id);
    return ERR_OK;
}

enum err booking_check_rider(const struct context *context, const struct ride *ride, const char *driver_id,
                             struct arena *arena, struct bans *out) {
    TRY(bans_load(context->db, ride, arena, out));
    TRY(bans_check_booking(out, driver_id));
    if (ride->payment_method == PAY_CARD && (context->stripe == NULL || !stripe_takes(ride->fare.currency))) {
        return FAIL(ERR_WRONG_STATE, "PAYMENT_METHOD_UNAVAILABLE",
                    "payment_method is card, but this deployment cannot charge cards");
    }
    return ERR_OK;
}

enum err booking_make(const struct context *context, const struct identity *booker, const char *key,
                      char *driver_id, struct arena *arena, struct ride *ride) {
    struct change booking = {.actor = booker, .idempotency_key = key};

    /* Check. That the rider has no open ride, and has the credit, is for PostgreSQL to say as it saves. */
    TRY(zones_check_pickup(context->zones, ride->fare.pickup));
    TRY(booking_check_rider(context, ride, driver_id, arena, &booking.bans));
    TRY(credit_check_reference(context->db, booker, ride));
    bool is_ahead = ride->fare.pickup_ms != 0;
    ride->reserved_driver_id = is_ahead ? driver_id : "";
    const char *area = events_area(arena, ride);
    TRY(is_ahead ? limits_check_ahead(context, booker, ride, &ride->fare)
                 : areas_check_room(context->areas, area));
    struct ride_event offer = {.move = MOVE_NONE};
    if (*driver_id != '\0' && !is_ahead) {
        TRY(directing_make_offer(context, driver_id, ride, arena, &offer));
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
    const struct context *context = call->context;
    const Flagfall__V1__RequestRideRequest *request = call->request;
    if (*request->fare_id == '\0') {
        return INVALID_FIELD("fare_id is required: get one from QuoteFare");
    }
    struct ride ride;
    const char *key = NULL;
    TRY(booking_read(request, call->arena, &ride));
    TRY(booking_choose_rider(call, request->rider_id, ride.ride_id, &ride.rider_id));
    ride.request_id = arena_text(call->arena, call->request_id);
    TRY(read_idempotency_key(call, request->idempotency_key, &key));

    enum err err = fares_load(context->db, &call->caller, request->fare_id, call->arena, &ride.fare);
    if (err == ERR_OK) {
        err = booking_make(context, &call->caller, key, request->driver_id, call->arena, &ride);
    }
    if (err == ERR_WRONG_STATE || err == ERR_NOT_FOUND || err == ERR_EXHAUSTED) {
        err = find_earlier(call, key, failure_capture(err), &ride);
    }
    TRY(err);
    call->reply = view_ride_for(call, &ride);
    return ERR_OK;
}
