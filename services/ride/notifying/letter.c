#include "services/ride/notifying/letter.h"

#include "domain/ride/ride.h"

#include <inttypes.h>
#include <jansson.h>
#include <openssl/hmac.h>

static const char *id_or_null(const char *id) {
    return *id != '\0' ? id : NULL;
}

/* As the API's JSON has it. */
static const char *name_or_null(const ProtobufCEnumDescriptor *type, int number) {
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    return value != NULL && number != 0 ? value->name : NULL;
}

/* NULL for a time that the calendar lacks. */
static char *time_text(int64_t unix_ms) {
    int64_t unix_us = 0;
    g_autoptr(GDateTime) time =
        __builtin_mul_overflow(unix_ms, 1000, &unix_us) ? NULL : g_date_time_new_from_unix_utc_usec(unix_us);
    return time != NULL ? g_date_time_format_iso8601(time) : NULL;
}

static json_t *money_or_null(const Flagfall__V1__Money *money) {
    return money == NULL ? NULL
                         : json_pack("{s:s, s:I}", "currency_code", money->currency_code, "minor_units",
                                     (json_int_t)money->minor_units);
}

/* Takes `data`. */
static const char *write_payload(struct arena *arena, const char *type, int64_t unix_ms, json_t *data) {
    g_autofree char *timestamp = time_text(unix_ms);
    json_auto_t *payload = json_pack("{s:s, s:s, s:o}", "type", type, "timestamp", timestamp, "data", data);
    g_autofree char *text = json_dumps(payload, JSON_COMPACT);
    return arena_text(arena, text);
}

/* It has no places, since dead letters are kept where no erasure reaches. */
static struct letter about_ride(struct arena *arena, const Flagfall__Events__V1__RideEvent *event) {
    /* An alarm or a bill can follow the end, and a receiver must not take that for a second one. */
    int end_reason = event->state != event->previous_state ? (int)event->end_reason : 0;
    bool is_alarm = strcmp(event->kind, ride_move_name(MOVE_RAISE_ALARM)) == 0;
    g_autofree char *pickup_time = event->pickup_unix_ms != 0 ? time_text(event->pickup_unix_ms) : NULL;
    // clang-format off
    json_t *data = json_pack("{s:s, s:I, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?, s:I, s:I, s:o?, s:s?, s:s*}",
        "ride_id", event->ride_id,
        "ride_version", (json_int_t)event->ride_version,
        "state", name_or_null(&flagfall__v1__ride_state__descriptor, (int)event->state),
        "end_reason", name_or_null(&flagfall__v1__end_reason__descriptor, end_reason),
        "rider_id", id_or_null(event->rider_id),
        "driver_id", id_or_null(event->driver_id),
        "offer_id", id_or_null(event->offer_id),
        "series_id", id_or_null(event->series_id),
        "pickup_time", pickup_time,
        "stop_count", (json_int_t)event->n_stops,
        "stops_reached", (json_int_t)event->stops_reached,
        "price", money_or_null(event->price),
        "attention", name_or_null(&flagfall__v1__attention__descriptor, (int)event->attention),
        "raised_by", is_alarm ? event->actor_role : NULL);
    // clang-format on
    const char *type = arena_printf(arena, "ride.%s", event->kind);
    return (struct letter){arena_printf(arena, "ride_%s_%" PRId64, event->ride_id, event->ride_version), type,
                           write_payload(arena, type, event->unix_ms, data)};
}

static struct letter about_payment(struct arena *arena, const Flagfall__Events__V1__PaymentEvent *event) {
    // clang-format off
    json_t *data = json_pack("{s:s, s:I, s:s?, s:s?, s:s?, s:s?}",
        "ride_id", event->ride_id,
        "payment_version", (json_int_t)event->payment_version,
        "state", name_or_null(&flagfall__v1__payment_state__descriptor, (int)event->state),
        "reason", id_or_null(event->reason),
        "rider_id", id_or_null(event->rider_id),
        "driver_id", id_or_null(event->driver_id));
    // clang-format on
    const char *type = arena_printf(arena, "payment.%s", event->kind);
    return (struct letter){arena_printf(arena, "payment_%s_%" PRId64, event->ride_id, event->payment_version),
                           type, write_payload(arena, type, event->unix_ms, data)};
}

struct letter letter_write(struct arena *arena, struct event event) {
    return event.ride != NULL ? about_ride(arena, event.ride) : about_payment(arena, event.payment);
}

const char *letter_sign(struct arena *arena, struct letter letter, const struct endpoint *endpoint,
                        int64_t unix_s) {
    const char *content = arena_printf(arena, "%s.%" PRId64 ".%s", letter.id, unix_s, letter.payload);
    const char *signatures = "";
    for (size_t i = 0; i < endpoint->key_count; i++) {
        uint8_t digest[EVP_MAX_MD_SIZE];
        unsigned size = 0;
        HMAC(EVP_sha256(), endpoint->keys[i].bytes, (int)endpoint->keys[i].size, (const uint8_t *)content,
             strlen(content), digest, &size);
        g_autofree char *signature = g_base64_encode(digest, size);
        signatures = arena_printf(arena, "%s%sv1,%s", signatures, i > 0 ? " " : "", signature);
    }
    return signatures;
}
