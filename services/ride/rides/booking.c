/* RequestRide. It tries to book first, and asks about the key only when that is refused: of any number of
 * concurrent retries, one inserts the ride and the others find it. */
#include "common/base/clock.h"
#include "services/ride/fields.h"
#include "services/ride/handlers.h"
#include "services/ride/rides/areas.h"
#include "services/ride/rides/change.h"
#include "services/ride/rides/events.h"
#include "services/ride/rides/fares.h"
#include "services/ride/rides/views.h"

#include <flagfall/v1/ride_service.pb-c.h>

enum { MAX_KEY_BYTES = 255 };

static enum err read_key(const struct rpc_call *call, const char **out) {
    const char *field = ((const Flagfall__V1__RequestRideRequest *)call->request)->idempotency_key;
    const char *key = *field != '\0' ? field : call->idempotency_key;
    if (*key == '\0') {
        return INVALID_FIELD("idempotency_key is required, in the request or as the idempotency-key header");
    }
    if (*call->idempotency_key != '\0' && strcmp(key, call->idempotency_key) != 0) {
        return INVALID_FIELD("idempotency_key and the idempotency-key header differ");
    }
    if (strlen(key) > MAX_KEY_BYTES || !g_utf8_validate(key, -1, NULL)) {
        return INVALID_FIELD("idempotency_key must be UTF-8 of at most %d bytes", MAX_KEY_BYTES);
    }
    *out = key;
    return ERR_OK;
}

static enum err read_rider(struct rpc_call *call, const char *ride_id, char **out) {
    char *named = ((const Flagfall__V1__RequestRideRequest *)call->request)->rider_id;
    if (call->caller.role != ROLE_OPERATOR) {
        *out = call->caller.subject;
        bool is_self = *named == '\0' || strcmp(named, *out) == 0;
        return is_self ? ERR_OK : FAIL(ERR_DENIED, "ROLE_NOT_ALLOWED", "only operators may set rider_id");
    }
    *out = *named != '\0' ? named : arena_printf(call->arena, "guest-%s", ride_id);
    return check_subject("rider_id", *out);
}

static enum err read_booking(struct rpc_call *call, struct ride_record *out) {
    const Flagfall__V1__RequestRideRequest *request = call->request;
    if (*request->fare_id == '\0') {
        return INVALID_FIELD("fare_id is required: get one from QuoteFare");
    }
    if ((unsigned)request->payment_method > PAY_ACCOUNT) {
        return INVALID_FIELD("payment_method must be cash, card or account");
    }
    *out = (struct ride_record){
        .ride_id = arena_alloc(call->arena, UUID_SIZE),
        .payment_method = MAX((enum payment_method)request->payment_method, PAY_CASH),
        .passenger_name = request->passenger == NULL ? "" : request->passenger->name,
        .passenger_phone = request->passenger == NULL ? "" : request->passenger->phone,
    };
    uuid_make(out->ride_id);
    return read_rider(call, out->ride_id, &out->rider_id);
}

static enum err book(struct rpc_call *call, const char *key, struct ride_record *record) {
    struct context *context = call->context;
    const Flagfall__V1__RequestRideRequest *request = call->request;
    TRY(fares_load(context->db, &call->caller, request->fare_id, call->arena, &record->fare));
    int64_t now_ms = clock_unix_ms();
    if (now_ms >= record->fare.expire_ms) {
        return FAIL(ERR_WRONG_STATE, "FARE_EXPIRED", "the fare has expired: get another from QuoteFare");
    }
    if (record->payment_method == PAY_CARD) {
        return FAIL(ERR_WRONG_STATE, "PAYMENT_METHOD_UNAVAILABLE",
                    "payment_method is card, but this deployment cannot charge cards");
    }
    const char *area = events_area(call->arena, record);
    TRY(areas_check_room(context->areas, area));
    record->ride = ride_request(&context->rules, record->fare.price, record->fare.duration_ms, now_ms);
    record->create_ms = record->update_ms = now_ms;
    struct transition booking = {
        .after = record,
        .event = &(struct ride_event){.move = MOVE_REQUEST},
        .offer = {.offer_id = "", .driver_id = ""},
        .actor = &call->caller,
    };
    TRY(store_insert(context->db, &booking, key));
    areas_count_booking(context->areas, area);
    change_announce(context, &booking);
    return ERR_OK;
}

/* Fails as the booking did, unless the key has made a ride. */
static enum err find_earlier(struct rpc_call *call, const char *key, struct failure refusal,
                             struct ride_record *out) {
    struct context *context = call->context;
    const Flagfall__V1__RequestRideRequest *request = call->request;
    enum err err = store_load_by_key(context->db, &call->caller, key, call->arena, out);
    if (err != ERR_OK) {
        return err == ERR_NOT_FOUND ? failure_raise(&refusal) : err;
    }
    if (g_ascii_strcasecmp(out->fare.fare_id, request->fare_id) != 0) {
        return FAIL(ERR_INVALID, "IDEMPOTENCY_KEY_REUSED",
                    "idempotency_key was already used with another fare_id");
    }
    return ERR_OK;
}

enum err handle_request_ride(struct rpc_call *call) {
    const char *key = NULL;
    struct ride_record record;
    TRY(read_booking(call, &record));
    TRY(read_key(call, &key));

    enum err err = book(call, key, &record);
    if (err == ERR_WRONG_STATE || err == ERR_NOT_FOUND || err == ERR_EXHAUSTED) {
        err = find_earlier(call, key, failure_capture(err), &record);
    }
    TRY(err);
    call->reply = view_ride(call->arena, &record);
    return ERR_OK;
}
