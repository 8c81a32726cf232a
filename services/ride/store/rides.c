#include "services/ride/store/rides.h"

#include "common/clients/postgres/batch.h"
#include "domain/money/payment.h"

#include <inttypes.h>

enum err store_no_such_ride(void) {
    return FAIL(ERR_NOT_FOUND, "RIDE_NOT_FOUND", "you have no ride with that ride_id");
}

enum err store_check_ride_id(const char *ride_id) {
    if (*ride_id == '\0') {
        return FAIL(ERR_INVALID, "INVALID_FIELD", "ride_id is required");
    }
    return uuid_is_valid(ride_id) ? ERR_OK : store_no_such_ride();
}

enum err store_check_version(const struct ride *ride, int64_t expected_version) {
    return expected_version == 0 || expected_version == ride->version
               ? ERR_OK
               : FAIL(ERR_STALE, "RIDE_CHANGED",
                      "expected_version is %" PRId64 ", but the ride is at %" PRId64, expected_version,
                      ride->version);
}

struct ride store_read_ride(struct row row, struct arena *arena) {
    return (struct ride){.fare = {READ(FARE_FIELDS) READ(FARE_DETAILS)},
                         .payment_state = row_choice(row, "payment_state", payment_state_names),
                         .is_hailed = row_boolean(row, "is_hailed"),
                         .visits_before_pickup = (size_t)row_integer(row, "visits_before_pickup"),
                         .visits_before_drop_off = (size_t)row_integer(row, "visits_before_drop_off"),
                         .profile_name = row_copy(row, "profile_name", arena),
                         .driver_name = row_copy(row, "driver_name", arena),
                         .driver_plate = row_copy(row, "driver_plate", arena),
                         .driver_call_sign = row_copy(row, "driver_call_sign", arena),
                         .driver_vehicle = row_copy(row, "driver_vehicle", arena),
                         .driver_rating = (float)row_real(row, "driver_rating"),
                         READ(BOOKING_FIELDS) READ(RIDE_DETAILS) READ(CHANGING_FIELDS) READ(PLAN_FIELDS)};
}

static enum err read_ride(const struct row *row, struct arena *arena, void *out) {
    if (row == NULL) {
        return store_no_such_ride();
    }
    *(struct ride *)out = store_read_ride(*row, arena);
    return ERR_OK;
}

enum err store_load(struct db *db, const char *ride_id, struct arena *arena, struct ride *out) {
    static const char sql[] = "SELECT place, ride.* FROM (@given) AS given,"
                              " LATERAL (" SELECT_RIDES "WHERE ride_id = wanted_id LIMIT 1) AS ride";
    TRY(store_check_ride_id(ride_id));
    return db_run_shared(db, sql, PARAMETERS(sql_uuid("wanted_id", ride_id)),
                         (struct db_answer){read_ride, arena, out, NULL});
}

enum err store_load_for(struct db *db, const struct identity *caller, const char *ride_id,
                        struct arena *arena, struct ride *out) {
    TRY(store_load(db, ride_id, arena, out));
    return store_is_party(caller, out->rider_id, out->accept_ms != 0 ? out->driver_id : "")
               ? ERR_OK
               : store_no_such_ride();
}

bool store_is_party(const struct identity *caller, const char *rider_id, const char *driver_id) {
    switch (caller->role) {
    case ROLE_RIDER:  return strcmp(rider_id, caller->subject) == 0;
    case ROLE_DRIVER: return strcmp(driver_id, caller->subject) == 0;
    default:          return role_is_staff(caller->role);
    }
}

enum err store_load_by_key(struct db *db, const struct identity *booker, const char *idempotency_key,
                           const char *fare_id, struct arena *arena, struct ride *out) {
    static const char sql[] =
        "SELECT *, (SELECT coalesce(first_fare_id, fare_id) = @fare_id FROM rides WHERE ride_id = "
        "ride.ride_id)"
        "  AS is_same_fare, " AWAIT_STANDBY " "
        "FROM (" SELECT_RIDES
        "WHERE booker_role = @role AND booker_id = @id AND idempotency_key = @key) AS ride";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_text("role", role_name(booker->role)), sql_text("id", booker->subject),
                          sql_text("key", idempotency_key), sql_uuid("fare_id", fare_id)),
               &rows));
    TRY(read_ride(rows_count(rows) == 0 ? NULL : &(struct row){rows, 0}, arena, out));
    return *fare_id == '\0' || row_boolean(rows_at(rows, 0), "is_same_fare")
               ? ERR_OK
               : FAIL(ERR_INVALID, "IDEMPOTENCY_KEY_REUSED",
                      "idempotency_key was already used with another fare_id");
}

enum err store_load_plan(struct db *db, const char *driver_id, struct arena *arena, struct plan *out) {
    static const char sql[] =
        SELECT_RIDES "WHERE holder(rides.driver_id, end_time) = @driver_id AND accept_time IS NOT NULL";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_text("driver_id", driver_id)), &rows));
    size_t count = MIN(rows_count(rows), PLAN_MAX_RIDES);
    struct ride *rides = arena_array(arena, struct ride, count);
    for (size_t i = 0; i < count; i++) {
        rides[i] = store_read_ride(rows_at(rows, (int)i), arena);
    }
    plan_of_rides(rides, count, out);
    return ERR_OK;
}

enum err store_load_offers(struct db *db, const char *ride_id, struct arena *arena, struct offers *out) {
    static const char sql[] = "SELECT offer_id, driver_id, state, ride_version FROM offers WHERE ride_id = "
                              "@ride_id ORDER BY number";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_text("ride_id", ride_id)), &rows));
    *out = (struct offers){arena_array(arena, struct offer, rows_count(rows)), rows_count(rows)};
    for (int i = 0; i < rows_count(rows); i++) {
        struct row row = rows_at(rows, i);
        out->items[i] = (struct offer){
            .offer_id = row_copy(row, "offer_id", arena),
            .driver_id = row_copy(row, "driver_id", arena),
            .state = row_choice(row, "state", offer_state_names),
            .ride_version = row_integer(row, "ride_version"),
        };
    }
    return ERR_OK;
}

enum err store_load_own_offer(struct db *db, const char *ride_id, const char *driver_id, const char *offer_id,
                              struct arena *arena, struct offer *out) {
    struct offers offers;
    TRY(store_load_offers(db, ride_id, arena, &offers));
    for (size_t i = offers.count; i-- > 0;) {
        const struct offer *offer = &offers.items[i];
        if (strcmp(offer->driver_id, driver_id) == 0 &&
            (offer_id == NULL || strcmp(offer->offer_id, offer_id) == 0)) {
            *out = *offer;
            return ERR_OK;
        }
    }
    return offer_id == NULL
               ? store_no_such_ride()
               : FAIL(ERR_NOT_FOUND, "RIDE_NOT_FOUND", "you have no offer with that ride_id and offer_id");
}
