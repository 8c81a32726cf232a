#include "services/ride/paying/bill.h"

#include "services/ride/store/rides.h"

#include <jansson.h>

const char *const charge_kind_names[] = {"", "TIP", "FURTHER", NULL};

/* A row for each step, and one for a payment with none. Each table is reached by a subquery, because a join
 * that was planned while the table was small would go on reading all of it.
 *
 * What the rider owes is worked out only where it can decide something: for a cash ride's fee that has yet to
 * be charged, and for a guest's refund. */
/* clang-format off */
static const char sql[] =
    "SELECT * FROM unnest(@ride_ids::uuid[]) AS wanted_id "
    "LEFT JOIN LATERAL (SELECT ride_id AS charged_id, number AS charge_number, kind AS charge_kind,"
    "    payment_method AS charge_method, amount AS charge_amount, goes_to_fleet, operator_id AS charged_by,"
    "    note AS charge_note FROM charges WHERE charge_id = wanted_id LIMIT 1) AS charge ON true "
    "CROSS JOIN LATERAL (" SELECT_RIDES
    "  WHERE ride_id = coalesce(charged_id, wanted_id) AND (final_price > 0 OR charged_id IS NOT NULL) LIMIT 1) AS ride "
    "LEFT JOIN LATERAL (SELECT version AS payment_version, event_count, receipt_number"
    "  FROM payments WHERE ride_id = wanted_id LIMIT 1) AS payment ON true "
    "LEFT JOIN LATERAL (SELECT display_name AS rider_name, stripe_customer_id, stripe_payment_method_id,"
    "    CASE credit_currency WHEN ride.currency THEN credit_limit END AS credit_limit"
    "  FROM riders WHERE rider_id = ride.rider_id LIMIT 1) AS rider ON true "
    "CROSS JOIN LATERAL (SELECT is_guest,"
    "    CASE WHEN is_new_fee OR is_guest AND payment_version IS NOT NULL"
    "      THEN rider_owes(ride.rider_id, ride.currency) END AS owes,"
    "    CASE WHEN is_new_fee"
    "      THEN (SELECT true FROM ride_events WHERE ride_id = wanted_id AND kind = 'bill_set' LIMIT 1) END AS was_held"
    "  FROM (SELECT ride.rider_id = 'guest-' || ride.ride_id AND ride.account_id IS NULL,"
    "      payment_version IS NULL AND ride.payment_method = 'CASH' AND ride.start_time IS NULL)"
    "    AS booked (is_guest, is_new_fee) OFFSET 0) AS payer "
    "CROSS JOIN LATERAL (SELECT json_agg(json_build_array(driver_id, fare) ORDER BY number)::text AS legs"
    "  FROM ride_legs WHERE ride_id = wanted_id) AS earlier "
    "LEFT JOIN LATERAL (SELECT stripe_account_id"
    "  FROM payout_accounts WHERE driver_id = ride.driver_id LIMIT 1) AS payee ON true "
    "LEFT JOIN LATERAL (SELECT true AS has_lost_payments"
    "  FROM lost_payments WHERE ride_id = ride.ride_id LIMIT 1) AS lost ON true "
    "LEFT JOIN LATERAL (SELECT number, kind, state AS step_state, method, amount, create_time AS step_create_time,"
    "    end_time AS step_end_time, tries, first_try_time, request, problem, stripe_id, operator_id, key, note, bearer"
    "  FROM payment_steps WHERE ride_id = wanted_id OFFSET 0) AS step ON true "
    "ORDER BY wanted_id DESC, number";
/* clang-format on */

static struct step read_step(struct row row, struct arena *arena) {
    return (struct step){
        .kind = row_choice(row, "kind", step_kind_names),
        .state = row_choice(row, "step_state", step_state_names),
        .method = row_choice(row, "method", ride_payment_method_names),
        .amount = row_integer(row, "amount"),
        .create_ms = row_unix_ms(row, "step_create_time"),
        .end_ms = row_unix_ms(row, "step_end_time"),
        .tries = row_integer(row, "tries"),
        .first_try_ms = row_unix_ms(row, "first_try_time"),
        .request = row_copy(row, "request", arena),
        .problem = row_copy(row, "problem", arena),
        .stripe_id = row_copy(row, "stripe_id", arena),
        .operator_id = row_copy(row, "operator_id", arena),
        .key = row_copy(row, "key", arena),
        .note = row_copy(row, "note", arena),
        .bearer = row_choice(row, "bearer", bearer_names),
    };
}

static struct payment read_payment(struct row row, const struct bill *bill, struct arena *arena) {
    json_auto_t *pairs = json_loads(row_text(row, "legs"), 0, NULL);
    size_t count = json_array_size(pairs);
    struct billed_leg *legs = arena_array(arena, struct billed_leg, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *pair = json_array_get(pairs, i);
        legs[i].driver_id = arena_text(arena, json_string_value(json_array_get(pair, 0)));
        legs[i].fare = json_integer_value(json_array_get(pair, 1));
    }
    int64_t tax_ppm = bill->charge.kind == CHARGE_TIP ? 0 : bill->ride.fare.tax_ppm;
    struct payment payment =
        bill->charge.kind == CHARGE_NONE
            ? payment_for_ride(&bill->ride, legs, count)
            : payment_for_charge(row_choice(row, "charge_method", ride_payment_method_names),
                                 row_integer(row, "charge_amount"), tax_ppm,
                                 row_boolean(row, "goes_to_fleet"));
    payment.payer = (struct payer){row_boolean(row, "is_guest"), row_integer(row, "owes"),
                                   row_integer(row, "credit_limit"), row_boolean(row, "was_held")};
    return payment;
}

static void read_bill(struct row row, struct arena *arena, struct bill *out) {
    out->id = row_copy(row, "wanted_id", arena);
    out->ride = store_read_ride(row, arena);
    out->charge.kind = row_choice(row, "charge_kind", charge_kind_names);
    out->charge.number = row_integer(row, "charge_number");
    out->charge.operator_id = row_copy(row, "charged_by", arena);
    out->charge.note = row_copy(row, "charge_note", arena);
    out->receipt_number = row_integer(row, "receipt_number");
    out->has_lost_payments = row_boolean(row, "has_lost_payments");
    out->rider_name = row_copy(row, "rider_name", arena);
    out->stripe_customer_id = row_copy(row, "stripe_customer_id", arena);
    out->stripe_payment_method_id = row_copy(row, "stripe_payment_method_id", arena);
    out->stripe_account_id = row_copy(row, "stripe_account_id", arena);
    out->payment = read_payment(row, out, arena);
    out->payment.driver_has_stripe = *out->stripe_account_id != '\0';
}

void bill_note_stored(struct bill *bill, int64_t version, int64_t event_count) {
    const struct payment *payment = &bill->payment;
    bill->stored.version = version;
    bill->stored.event_count = event_count;
    bill->stored.summary = payment_summarize(payment);
    bill->stored.finished_steps = 0;
    for (size_t i = 0; i < payment->step_count; i++) {
        enum step_state state = payment->steps[i].state;
        bill->stored.finished_steps += state == STEP_DONE || state == STEP_FAILED;
    }
}

static enum err load(struct db *db, char *const *ride_ids, size_t count, struct arena *arena,
                     struct bills *out) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_array(arena, "ride_ids", ride_ids, count)), &rows));
    *out = (struct bills){.items = arena_array(arena, struct bill, count)};
    for (int i = 0; i < rows_count(rows); i++) {
        struct row row = rows_at(rows, i);
        int64_t number = row_integer(row, "number");
        if (number <= 1) {
            read_bill(row, arena, &out->items[out->count++]);
        }
        struct bill *bill = &out->items[out->count - 1];
        if (number >= 1 && bill->payment.step_count < PAYMENT_MAX_STEPS) {
            bill->payment.steps[bill->payment.step_count++] = read_step(row, arena);
        }
        bill_note_stored(bill, row_integer(row, "payment_version"), row_integer(row, "event_count"));
    }
    return ERR_OK;
}

enum err bills_load(struct db *db, const Rows *rides, int count, struct arena *arena, struct bills *out) {
    char **ride_ids = arena_array(arena, char *, count);
    for (int i = 0; i < count; i++) {
        ride_ids[i] = row_copy(rows_at(rides, i), "ride_id", arena);
    }
    *out = (struct bills){0};
    return count == 0 ? ERR_OK : load(db, ride_ids, (size_t)count, arena, out);
}

enum err bills_load_charges(struct db *db, struct bills of, struct arena *arena, struct bills *out) {
    char **ride_ids = arena_array(arena, char *, of.count);
    for (size_t i = 0; i < of.count; i++) {
        ride_ids[i] = of.items[i].ride.ride_id;
    }
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, "SELECT charge_id AS ride_id FROM charges WHERE ride_id = ANY (@ride_ids::uuid[])",
               PARAMETERS(sql_array(arena, "ride_ids", ride_ids, of.count)), &rows));
    return bills_load(db, rows, rows_count(rows), arena, out);
}

static enum err load_charge(struct db *db, const struct ride *ride, const char *charge_id,
                            struct arena *arena, struct bill **out) {
    g_autoptr(Rows) rows = NULL;
    struct bills bills;
    TRY(db_run(db,
               "SELECT charge_id AS ride_id FROM charges WHERE charge_id = @charge_id AND ride_id = @ride_id",
               PARAMETERS(sql_uuid("charge_id", charge_id), sql_uuid("ride_id", ride->ride_id)), &rows));
    TRY(bills_load(db, rows, rows_count(rows), arena, &bills));
    *out = bills.items;
    return bills.count > 0
               ? ERR_OK
               : FAIL(ERR_NOT_FOUND, "CHARGE_NOT_FOUND", "the ride has no charge with that charge_id");
}

enum err bill_load_for(struct db *db, const struct identity *caller, const char *ride_id,
                       const char *charge_id, struct arena *arena, struct bill **out) {
    struct ride ride;
    struct bills bills;
    TRY(store_load_for(db, caller, ride_id, arena, &ride));
    if (*charge_id != '\0') {
        return load_charge(db, &ride, charge_id, arena, out);
    }
    TRY(load(db, &ride.ride_id, 1, arena, &bills));
    if (bills.count == 0) {
        const char *ending = ride.final_price != NO_BILL ? "ended with nothing to pay" : "has its bill held";
        return FAIL(ERR_WRONG_STATE, "NO_BILL", "the ride %s",
                    ride_has_ended(ride.state) ? ending : "has not ended");
    }
    *out = bills.items;
    return ERR_OK;
}
