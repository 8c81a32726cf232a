#include "services/ride/booking/limits.h"

#include "services/ride/dispatching/directing.h"
#include "services/ride/store/lists.h"

#include <inttypes.h>

enum err limits_check_needs(struct db *db, const struct fare *fare) {
    static const char sql[] =
        "SELECT EXISTS (SELECT FROM drivers WHERE features @> @needs AND vehicle_type = @vehicle_type"
        "    AND seats >= @passengers AND NOT suspended) AS is_met,"
        "  (SELECT need #>> '{}' FROM jsonb_array_elements(@needs) AS need"
        "   WHERE NOT EXISTS (SELECT FROM drivers WHERE features @> need AND NOT suspended) LIMIT 1) AS "
        "lacking";
    if (fare->needs.count == 0) {
        return ERR_OK;
    }
    g_auto(Arena) arena = {0};
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_texts(&arena, "needs", fare->needs),
                          sql_text("vehicle_type", fare->vehicle_type),
                          sql_integer("passengers", fare->passengers)),
               &rows));
    struct row row = rows_at(rows, 0);
    if (row_boolean(row, "is_met")) {
        return ERR_OK;
    }
    if (!row_is_null(row, "lacking")) {
        return FAIL(ERR_WRONG_STATE, "NEEDS_UNMET", "needs has \"%s\", which no car in the fleet offers",
                    row_text(row, "lacking"));
    }
    g_autofree char *names = g_strjoinv(", ", fare->needs.items);
    return FAIL(ERR_WRONG_STATE, "NEEDS_UNMET",
                "no %s car with %" PRId64 " seats or more has all the needs: %s", fare->vehicle_type,
                fare->passengers, names);
}

static enum err check_no_clash(struct db *db, const struct ride *ride, const struct fare *fare) {
    static const char sql[] =
        "SELECT ride_id::text FROM rides WHERE reserved_driver_id = @driver_id AND state = 'SCHEDULED'"
        "  AND pickup_time <= @until AND pickup_time + duration_ms * interval '1 ms' >= @from AND ride_id <> "
        "@ride_id"
        "  LIMIT 1";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_text("driver_id", ride->reserved_driver_id), sql_uuid("ride_id", ride->ride_id),
                          sql_time("from", fare->pickup_ms),
                          sql_time("until", fare->pickup_ms + fare_trip_ms(fare))),
               &rows));
    return rows_count(rows) == 0 ? ERR_OK
                                 : FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE",
                                        "the driver is reserved for ride %s at that time",
                                        row_text(rows_at(rows, 0), "ride_id"));
}

static enum err check_riders_share(const struct context *context, const struct ride *ride) {
    static const char sql[] =
        "SELECT count(*) FROM rides WHERE rider_id = @rider_id AND booker_role = 'rider'"
        " AND end_time IS NULL AND pickup_time IS NOT NULL AND ride_id <> @ride_id";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_text("rider_id", ride->rider_id), sql_uuid("ride_id", ride->ride_id)), &rows));
    return row_integer(rows_at(rows, 0), "count") < context->max_bookings_ahead
               ? ERR_OK
               : FAIL(ERR_WRONG_STATE, "TOO_MANY_BOOKINGS",
                      "the rider has %" PRId64 " bookings ahead, which is the limit: ask the desk for more",
                      context->max_bookings_ahead);
}

enum err limits_check_ahead(const struct context *context, const struct identity *caller,
                            const struct ride *ride, const struct fare *fare) {
    if (*ride->reserved_driver_id != '\0') {
        TRY(directing_check_fit(context->db, ride->reserved_driver_id, fare));
        TRY(check_no_clash(context->db, ride, fare));
    }
    return caller->role == ROLE_RIDER ? check_riders_share(context, ride) : ERR_OK;
}
