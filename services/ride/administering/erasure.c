/* ErasePerson. One statement removes what names the person and lists their rides for places.c, or does
 * nothing while their details are still needed. The ledger holds only ids, so it is not touched. */
#include "common/flagfall/live/sign_outs.h"
#include "services/ride/administering/places.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/store/snapshots.h"

#include <flagfall/v1/people_service.pb-c.h>

/* clang-format off */

/* `theirs` picks the person's rides, and `repeats` their series. The `statements` erase only if they find
 * `person`, and their `changed` gives the drivers whose state had shown what is gone. */
#define ERASE(role, account, theirs, repeats, statements)                                                    \
    "WITH theirs AS MATERIALIZED (SELECT ride_id, end_time, fare_id, driver_id, final_price, alarm_time,"    \
    "  first_fare_id FROM rides WHERE " theirs "),"                                                          \
    "bill AS MATERIALIZED (SELECT ride_id FROM theirs UNION ALL"                                         \
    "  SELECT charge_id FROM charges WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM theirs))),"             \
    "hindrance AS MATERIALIZED (SELECT EXISTS (SELECT FROM theirs WHERE end_time IS NULL) AS is_riding,"     \
    "  EXISTS (SELECT FROM series WHERE " repeats " AND end_time > now()) AS is_repeating,"                  \
    "  EXISTS (SELECT FROM theirs WHERE final_price IS NULL OR alarm_time IS NOT NULL) AS is_flagged,"       \
    "  EXISTS (SELECT FROM cases WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM theirs))"                   \
    "    AND close_time IS NULL AND kind <> 'LOW_RATING') AS has_case,"                                      \
    "  EXISTS (SELECT FROM payment_timers WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM bill))) OR"        \
    "  EXISTS (SELECT FROM payment_steps"                                                                    \
    "    WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM bill)) AND state = 'IN_DOUBT') AS is_paying),"      \
    "person AS (SELECT @id::text AS id FROM hindrance"                                                       \
    "  WHERE NOT (is_riding OR is_repeating OR is_flagged OR has_case OR is_paying)),"                       \
    "repeats AS (DELETE FROM series WHERE " repeats " AND EXISTS (SELECT FROM person)),"                     \
    "ride AS (SELECT theirs.* FROM theirs, person),"                                                         \
    "listed AS (INSERT INTO ride_erasures SELECT ride_id, '" role "', @id FROM ride ORDER BY ride_id"        \
    "  ON CONFLICT DO NOTHING),"                                                                             \
    "ride_note AS (DELETE FROM ride_notes WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM ride))),"          \
    "office_note AS (DELETE FROM office_notes WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM ride))),"      \
    "case_text AS (UPDATE cases SET text = '', outcome = left(outcome, 0)"                                   \
    "  WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM ride))),"                                             \
    "step_note AS (UPDATE payment_steps SET note = ''"                                                       \
    "  WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM bill, person)) AND note <> ''),"                      \
    "charge_note AS (UPDATE charges SET note = ''"                                                           \
    "  WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM ride)) AND note <> ''),"                              \
    "settlement_note AS (UPDATE settlements SET note = ''"                                                   \
    "  WHERE account = '" account "' AND holder_id = (SELECT id FROM person)),"                              \
    "phones AS (DELETE FROM devices WHERE role = '" role "' AND subject = (SELECT id FROM person)),"         \
    "signed_out AS (DELETE FROM sessions WHERE role = '" role "' AND subject = (SELECT id FROM person)),"    \
    statements " SELECT * FROM hindrance LEFT JOIN changed ON true"

static const char erase_rider_sql[] = ERASE("rider", "RIDER",
    "rider_id = @id", "rider_id = @id",
    "profile AS (DELETE FROM riders WHERE rider_id = (SELECT id FROM person)),"
    "booker AS (UPDATE accounts SET booker_ids = booker_ids - @id WHERE booker_ids ? (SELECT id FROM person)),"
    "details AS (DELETE FROM ride_details WHERE ride_id = ANY (ARRAY (SELECT ride_id FROM ride))),"
    "quotes AS (DELETE FROM fares WHERE fare_id = ANY (ARRAY (SELECT fare_id FROM ride UNION SELECT first_fare_id FROM ride"
    "  UNION SELECT fare_id FROM fares WHERE owner_role = 'rider' AND owner_id = (SELECT id FROM person)))),"
    CHANGE_THEIR_DRIVERS);

/* The row stays, because rides refer to it. It is suspended, so that no rider is sent a car without a plate. */
static const char erase_driver_sql[] = ERASE("driver", "DRIVER",
    "ride_id = ANY (ARRAY (SELECT ride_id FROM offers"
    "  WHERE driver_id = @id AND (end_time IS NULL OR accept_time IS NOT NULL)))", "false",
    "on_rides AS (UPDATE offers SET driver_name = '', driver_plate = '',"
    "  driver_call_sign = '', driver_vehicle = '', driver_licence = ''"
    "  WHERE driver_id = (SELECT id FROM person) AND accept_time IS NOT NULL),"
    "tracker AS (DELETE FROM tracker_keys WHERE driver_id = (SELECT id FROM person)),"
    "rent AS (DELETE FROM rents WHERE driver_id = (SELECT id FROM person)),"
    "payout_account AS (DELETE FROM payout_accounts WHERE driver_id = (SELECT id FROM person)),"
    "changed AS (UPDATE drivers SET display_name = '', plate = '', suspended = true, version = version + 1,"
    "  call_sign = '', phone = '', vehicle_description = '', licence_number = '', licence_expiry_date = NULL,"
    "  insurance_expiry_date = NULL, lapse = NULL, revision = revision + 1,"
    "  advice_latitude = NULL, advice_longitude = NULL, advice_time = NULL"
    "  WHERE driver_id = (SELECT id FROM person) RETURNING driver_id)");

/* clang-format on */

enum err handle_erase_person(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ErasePersonRequest *request = call->request;
    bool is_rider = *request->rider_id != '\0';
    if (is_rider == (*request->driver_id != '\0')) {
        return INVALID_FIELD("one of rider_id and driver_id is required, and not both");
    }
    const char *id = is_rider ? request->rider_id : request->driver_id;
    TRY(check_subject(is_rider ? "rider_id" : "driver_id", id));

    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, is_rider ? erase_rider_sql : erase_driver_sql, PARAMETERS(sql_text("id", id)),
               &rows));
    struct row first = rows_at(rows, 0);
    if (row_boolean(first, "is_repeating")) {
        return FAIL(ERR_WRONG_STATE, "PERSON_BUSY", "the person has a series that has not ended: cancel it");
    }
    if (row_boolean(first, "is_riding")) {
        return FAIL(ERR_WRONG_STATE, "PERSON_BUSY", "the person has a ride or an offer that has not ended");
    }
    if (row_boolean(first, "is_flagged")) {
        return FAIL(
            ERR_WRONG_STATE, "PERSON_BUSY",
            "one of the person's rides has a held bill or an alarm, which an operator must deal with");
    }
    if (row_boolean(first, "has_case")) {
        return FAIL(ERR_WRONG_STATE, "PERSON_BUSY",
                    "one of the person's rides has an open complaint or lost property, whose text would go");
    }
    if (row_boolean(first, "is_paying")) {
        return FAIL(ERR_WRONG_STATE, "PERSON_BUSY",
                    "a payment for one of the person's rides is under way, or in doubt");
    }
    if (!is_rider && *row_text(first, "driver_id") == '\0') {
        return no_such_driver();
    }
    sign_outs_announce(context->sign_outs, context->redis);
    TRY(announce_changed_drivers(context, rows));

    g_autoptr(GPtrArray) held = g_ptr_array_new();
    TRY(places_erase_of_person(context, is_rider ? ROLE_RIDER : ROLE_DRIVER, id, call->arena, held));
    Flagfall__V1__ErasePersonResponse *reply = call->reply;
    reply->held_ride_ids = arena_array(call->arena, char *, held->len);
    for (; reply->n_held_ride_ids < held->len; reply->n_held_ride_ids++) {
        reply->held_ride_ids[reply->n_held_ride_ids] = held->pdata[reply->n_held_ride_ids];
    }
    return ERR_OK;
}
