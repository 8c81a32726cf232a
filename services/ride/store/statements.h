/* The statements behind store_save. @given has a row for each change: the ride's own columns, and those of
 * its step.
 *
 * They reach each table by a subquery or by = ANY, and never by a join. A join that was planned while the
 * table was small would go on reading all of it. */
#pragma once

#include "services/ride/store/bans.h"
#include "services/ride/store/columns.h"

/* clang-format off */

/* Locks the drivers, and sees whether each may take the step. Nothing here asks whether a ride fits the car and its
 * plan: the trigger check_plan alone decides that. */
#define VET_DRIVERS(MODE) \
    "WITH vetted AS MATERIALIZED (" \
    "  SELECT *, its_driver_id IS NULL OR is_willing AS driver_fits" \
    "  FROM (" MODE##_GIVEN ") AS given LEFT JOIN LATERAL (" \
    "    SELECT true AS is_willing, seats, max_rides, call_sign, vehicle_description, licence_number" \
    "    FROM drivers WHERE driver_id = its_driver_id AND CASE offer_state" \
    "      WHEN 'OPEN' THEN availability = 'AVAILABLE' AND NOT suspended AND lapse IS NULL " MODE##_IF_BUSY \
    "      WHEN 'ACCEPTED' THEN NOT suspended AND lapse IS NULL AND driver_id <> ALL (" SELECT_BANNED_DRIVERS ")" \
    "      ELSE true END" \
    "    FOR NO KEY UPDATE " MODE##_IF_LOCKED ") AS car ON true),"

/* The end of every write. `saved` has the given rows that were written. An event takes its number after
 * `ride` is written, since that may have had to wait for the end of the rider's other ride. */
#define RECORD_STEPS \
    "driver_version AS (" \
    "  UPDATE drivers SET version = version + 1 WHERE driver_id = ANY (ARRAY (SELECT its_driver_id FROM saved)))," \
    "new_offer AS (" \
    "  INSERT INTO offers (offer_id, ride_id, driver_id, pickup_eta_ms, state, ride_version, create_time, shared," \
    "    accept_time)" \
    "  SELECT its_offer_id, ride_id, its_driver_id, pickup_eta_ms, offer_state, version, update_time, its_shared," \
    "    accept_time FROM saved WHERE offer_state = 'OPEN' OR offer_state = 'ACCEPTED' AND kind = 'started')," \
    "new_event AS (" \
    "  INSERT INTO ride_events" \
    "    (ride_id, version, time, kind, previous_state, state, driver_id, offer_id, actor_role, actor_id," \
    "     seats, max_rides, passengers, price, pickup_time, pickup_code, shared)" \
    "  SELECT ride_id, version, update_time, kind, previous_state, state, its_driver_id, its_offer_id," \
    "    actor_role, actor_id, seats, max_rides, its_passengers, its_price, its_pickup_time, its_code, its_shared" \
    "  FROM saved WHERE (SELECT count(*) FROM ride) > 0)," \
    "records AS (" \
    "  INSERT INTO outbox (topic, key, value)" \
    "  SELECT events_topic, ride_id::text, event FROM saved UNION ALL" \
    "  SELECT requests_topic, (SELECT area FROM ride WHERE ride_id = saved.ride_id LIMIT 1), request" \
    "  FROM saved WHERE request IS NOT NULL) " \
    "SELECT place, true AS is_saved FROM saved UNION ALL " \
    "SELECT place, false FROM vetted WHERE driver_fits IS NULL"

#define INSERTED_COLUMNS "idempotency_key, area" COLUMNS(BOOKING_FIELDS) COLUMNS(FARE_FIELDS) COLUMNS(CHANGING_FIELDS)
#define DETAILS_COLUMNS "ride_id" COLUMNS(FARE_DETAILS) COLUMNS(RIDE_DETAILS)

/* Each version leaves its event, and the last is the row. The trigger rides_check_credit can leave a ride out. */
#define INSERT_RIDES(MODE) \
    VET_DRIVERS(MODE) \
    "ride AS (" \
    "  INSERT INTO rides (booker_role, booker_id, " INSERTED_COLUMNS ")" \
    "  SELECT actor_role, actor_id, " INSERTED_COLUMNS " FROM vetted WHERE is_last AND driver_fits " \
       MODE##_IF_CONFLICT " RETURNING ride_id, area)," \
    "saved AS MATERIALIZED (SELECT * FROM vetted WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM ride)))," \
    "details AS (INSERT INTO ride_details (" DETAILS_COLUMNS ") SELECT " DETAILS_COLUMNS " FROM saved WHERE is_last)," \
    RECORD_STEPS

/* A change has a driver_plate only if it ends that driver's part in the ride. */
#define AS_IT_ENDS(column) "CASE WHEN driver_plate IS NOT NULL THEN " #column " END"

/* Drivers are locked before rides, and each in the order of their ids, so two of these cannot deadlock. */
#define UPDATE_RIDES(MODE, FARE) \
    VET_DRIVERS(MODE) \
    "locked AS MATERIALIZED (" \
    "  SELECT *, driver_fits AND (" \
    "    SELECT true FROM rides WHERE ride_id = vetted.ride_id AND version = vetted.version - 1" \
    "    FOR NO KEY UPDATE " MODE##_IF_LOCKED ") AS is_current FROM " MODE##_VETTED ")," \
    "saved AS MATERIALIZED (SELECT * FROM locked WHERE is_current " MODE##_IF_OTHERS_FAIL ")," \
    "ride AS (" \
    "  UPDATE rides SET (area" COLUMNS(CHANGING_FIELDS) FARE##_COLUMNS ") =" \
    "    (SELECT coalesce(rides.area, area)" COLUMNS(CHANGING_FIELDS) FARE##_COLUMNS \
    "     FROM saved WHERE ride_id = rides.ride_id LIMIT 1)" FARE##_ALSO_SET \
    "  WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM saved)) RETURNING ride_id, area)," FARE##_DETAILS \
    "changed_offer AS (" \
    "  UPDATE offers SET (state, ride_version, accept_time, end_time, driver_name, driver_plate," \
    "      driver_call_sign, driver_vehicle, driver_licence) =" \
    "    (SELECT offer_state, version, coalesce(offers.accept_time, accept_time)," \
    "       CASE WHEN offer_state <> 'ACCEPTED' THEN least(end_time, update_time) END, driver_name, driver_plate," \
    "       " AS_IT_ENDS(call_sign) ", " AS_IT_ENDS(vehicle_description) ", " AS_IT_ENDS(licence_number) \
    "     FROM saved WHERE its_offer_id = offers.offer_id LIMIT 1)" \
    "  WHERE offer_id = ANY (ARRAY (SELECT its_offer_id FROM saved WHERE offer_state <> 'OPEN')))," \
    "new_leg AS (" \
    "  INSERT INTO ride_legs (ride_id, number, driver_id, fare, end_time)" \
    "  SELECT ride_id, 1 + (SELECT count(*) FROM ride_legs WHERE ride_id = saved.ride_id), its_driver_id," \
    "    leg_price, update_time FROM saved WHERE leg_price > 0)," \
    "new_note AS (" \
    "  INSERT INTO ride_notes (ride_id, version, note) SELECT ride_id, version, note FROM saved WHERE note IS NOT NULL)," \
    RECORD_STEPS

/* Only ChangeRide sends a fare again. */
#define SAME_FARE_COLUMNS  ""
#define SAME_FARE_ALSO_SET ""
#define SAME_FARE_DETAILS  ""
#define NEW_FARE_COLUMNS   COLUMNS(FARE_FIELDS)
#define NEW_FARE_ALSO_SET  ", first_fare_id = coalesce(first_fare_id, fare_id)"
#define NEW_FARE_DETAILS \
    "details AS (" \
    "  UPDATE ride_details SET (ride_id" COLUMNS(FARE_DETAILS) ") =" \
    "    (SELECT ride_id" COLUMNS(FARE_DETAILS) " FROM saved WHERE ride_id = ride_details.ride_id LIMIT 1)" \
    "  WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM saved))),"

/* ALONE, the rows are one caller's. It waits for locks, saves all or none, and a constraint that refuses says so. */
#define ALONE_GIVEN          "@given ORDER BY its_driver_id NULLS FIRST, version"
#define ALONE_VETTED         "(SELECT * FROM vetted ORDER BY ride_id) AS vetted"
#define ALONE_IF_BUSY        ""
#define ALONE_IF_LOCKED      ""
#define ALONE_IF_CONFLICT    ""
#define ALONE_IF_OTHERS_FAIL "AND NOT EXISTS (SELECT FROM locked WHERE is_current IS NOT TRUE)"

/* SHARED, each row is another caller's, and whatever would hold up or fail the rest is left out, to be tried alone. A
 * unique index makes a writer wait for whoever is changing a row that it may clash with, hence the short timeout. */
#define SHARED_GIVEN          "@given WHERE (SELECT set_config('lock_timeout', '100ms', true)) IS NOT NULL"
#define SHARED_VETTED         "vetted"
#define SHARED_IF_BUSY \
    "AND NOT EXISTS (SELECT FROM rides AS held WHERE holder(held.driver_id, held.end_time) = its_driver_id" \
    "  AND (held.accept_time IS NULL OR held.plan_version > given.offered_plan_version))"
#define SHARED_IF_LOCKED      "SKIP LOCKED"
#define SHARED_IF_CONFLICT    "ON CONFLICT DO NOTHING"
#define SHARED_IF_OTHERS_FAIL ""

/* clang-format on */
