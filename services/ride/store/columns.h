/* Turns the lists of domain/ride/fields.h into SQL's columns, a row's readers and a statement's parameters.
 * Each kind of field says here how it is read and written, and views.c says how it is shown. */
#pragma once

#include "services/ride/store/lists.h"

/* clang-format off */

/* Every name comes after a comma. */
#define COLUMNS(LIST) LIST(AS_COLUMNS, AS_COLUMNS)
/* For an initializer, where there is a `row` and an `arena`. */
#define READ(LIST) LIST(AS_READ, AS_READ)
/* For PARAMETERS, where there is an `arena`. They are of `ride`, or of `fare`, and each comes before a comma. */
#define RIDE_PARAMETERS(LIST) LIST(AS_RIDE_PARAMETERS, AS_RIDE_PARAMETERS)
#define FARE_PARAMETERS(LIST) LIST(AS_FARE_PARAMETERS, AS_FARE_PARAMETERS)

#define AS_COLUMNS(type, member, kind, column, ...)         NAME_##kind(#column)
#define AS_READ(type, member, kind, column, ...)            .member = READ_##kind(#column, ride_##member##_names),
#define AS_RIDE_PARAMETERS(type, member, kind, column, ...) WRITE_##kind(#column, ride->member, ride_##member##_names),
#define AS_FARE_PARAMETERS(type, member, kind, column, ...) WRITE_##kind(#column, fare->member, NULL),

#define NAME_TEXT(column)                  ", " column
#define READ_TEXT(column, names)           row_copy(row, column, arena)
#define WRITE_TEXT(column, value, names)   sql_text(column, value)

/* These two are NULL for "". */
#define NAME_ID                            NAME_TEXT
#define READ_ID                            READ_TEXT
#define WRITE_ID(column, value, names)     sql_text_or_null(column, value)
#define NAME_UUID                          NAME_TEXT
#define READ_UUID                          READ_TEXT
#define WRITE_UUID(column, value, names)   sql_uuid(column, value)

/* An enum, stored by its name in ride_MEMBER_names. */
#define NAME_CHOICE                        NAME_TEXT
#define READ_CHOICE(column, names)         row_choice(row, column, names)
#define WRITE_CHOICE(column, value, names) sql_text_or_null(column, (names)[value])

#define NAME_FLAG                          NAME_TEXT
#define READ_FLAG(column, names)           row_boolean(row, column)
#define WRITE_FLAG(column, value, names)   sql_boolean(column, value)

#define NAME_REAL                          NAME_TEXT
#define READ_REAL(column, names)           row_real(row, column)
#define WRITE_REAL(column, value, names)   sql_real(column, value)

#define NAME_TIME                          NAME_TEXT
#define READ_TIME(column, names)           row_unix_ms(row, column)
#define WRITE_TIME(column, value, names)   sql_time(column, value)

#define NAME_NUMBER                        NAME_TEXT
#define READ_NUMBER(column, names)         row_integer(row, column)
#define WRITE_NUMBER(column, value, names) sql_integer(column, value)

/* A number that is NULL for 0, and a flag that is NULL for false. */
#define NAME_RARE                          NAME_TEXT
#define READ_RARE                          READ_NUMBER
#define WRITE_RARE(column, value, names)   sql_if((value) != 0, sql_integer(column, value))
#define NAME_MARK                          NAME_TEXT
#define READ_MARK                          READ_FLAG
#define WRITE_MARK(column, value, names)   sql_if(value, sql_boolean(column, value))

/* Numbers that are shown as a Duration, and as Money. */
#define NAME_SPAN                          NAME_TEXT
#define READ_SPAN                          READ_NUMBER
#define WRITE_SPAN                         WRITE_NUMBER
#define NAME_MONEY                         NAME_TEXT
#define READ_MONEY                         READ_NUMBER
#define WRITE_MONEY                        WRITE_NUMBER

/* A span that most rides lack, so it is NULL for 0. */
#define NAME_EXTRA                         NAME_TEXT
#define READ_EXTRA                         READ_NUMBER
#define WRITE_EXTRA(column, value, names)  sql_if((value) != 0, sql_integer(column, value))

/* Money that is NULL for NO_BILL. */
#define NAME_BILL                          NAME_TEXT
#define READ_BILL(column, names)           (row_is_null(row, column) ? NO_BILL : row_integer(row, column))
#define WRITE_BILL(column, value, names)   sql_if((value) != NO_BILL, sql_integer(column, value))

/* NULL for (0, 0), which is no place. */
#define NAME_POINT(column)                 ", " column "_latitude, " column "_longitude"
#define READ_POINT(column, names)          {row_real(row, column "_latitude"), row_real(row, column "_longitude")}
#define WRITE_POINT(column, value, names) \
    sql_if((value).lat_deg != 0 || (value).lng_deg != 0, sql_real(column "_latitude", (value).lat_deg)), \
    sql_if((value).lat_deg != 0 || (value).lng_deg != 0, sql_real(column "_longitude", (value).lng_deg))

#define NAME_SIGHTING(column)              NAME_POINT(column) ", " column "_time"
#define READ_SIGHTING(column, names)       {READ_POINT(column, names), row_unix_ms(row, column "_time")}
#define WRITE_SIGHTING(column, value, names) \
    WRITE_POINT(column, (value).position, names), sql_time(column "_time", (value).seen_ms)

#define NAME_TEXTS                         NAME_TEXT
#define READ_TEXTS(column, names)          row_texts(row, column, arena)
#define WRITE_TEXTS(column, value, names)  sql_texts(arena, column, value)
#define NAME_POINTS                        NAME_TEXT
#define READ_POINTS(column, names)         row_points(row, column, arena)
#define WRITE_POINTS(column, value, names) sql_points(arena, column, value)
#define NAME_TIMES                         NAME_TEXT
#define READ_TIMES(column, names)          row_stop_times(row, column)
#define WRITE_TIMES(column, value, names)  sql_stop_times(arena, column, &(value))
#define NAME_METER                         NAME_TEXT
#define READ_METER(column, names)          row_meter(row, column)
#define WRITE_METER(column, value, names)  sql_meter(arena, column, value)

/* No other ride's visit can come before those of a private ride that joined the empty plan. */
#define HAS_COMPANY "(shared OR offered_plan_version > 0) AND rides.end_time IS NULL"

/* Follow it with a WHERE, and read its rows with store_read_ride. */
#define SELECT_RIDES \
    "SELECT coalesce(driver_name, display_name) AS driver_name, coalesce(driver_plate, plate) AS driver_plate," \
    " CASE WHEN driver_plate IS NULL THEN call_sign ELSE driver_call_sign END AS driver_call_sign," \
    " CASE WHEN driver_plate IS NULL THEN vehicle_description ELSE driver_vehicle END AS driver_vehicle," \
    " rating AS driver_rating, booker_role = 'driver' AS is_hailed," \
    " (SELECT display_name FROM riders" \
    "  WHERE rider_id = rides.rider_id AND passenger_name = '') AS profile_name," \
    " (SELECT state FROM payments WHERE ride_id = rides.ride_id AND final_price > 0) AS payment_state," \
    " CASE WHEN " HAS_COMPANY " THEN visits_before(driver_id, ride_id, pickup_turn) END AS visits_before_pickup," \
    " CASE WHEN " HAS_COMPANY " THEN visits_before(driver_id, ride_id, drop_off_turn) END AS visits_before_drop_off" \
    COLUMNS(BOOKING_FIELDS) COLUMNS(RIDE_DETAILS) COLUMNS(CHANGING_FIELDS) COLUMNS(FARE_FIELDS) \
    COLUMNS(FARE_DETAILS) COLUMNS(PLAN_FIELDS) \
    " FROM rides LEFT JOIN ride_details USING (ride_id)" \
    " LEFT JOIN (SELECT driver_id, display_name, plate, rating, call_sign, vehicle_description FROM drivers)" \
    "  AS driver USING (driver_id)" \
    " LEFT JOIN LATERAL (SELECT driver_name, driver_plate, driver_call_sign, driver_vehicle FROM offers" \
    "  WHERE offer_id = rides.offer_id AND rides.end_time IS NOT NULL LIMIT 1) AS ended_with ON true "
/* clang-format on */
