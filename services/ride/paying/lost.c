#include "services/ride/paying/lost.h"

#include "services/ride/paying/stripe.h"

/* A payment that some step has taken up is no longer lost, and an operator's "it did not happen" ends the
 * doubt. */
/* clang-format off */
static const char sql[] =
    "SELECT stripe_id, result_id, amount = @amount AS is_same, time FROM lost_payments AS lost "
    "WHERE ride_id = @ride_id AND CASE kind"
    "  WHEN 'UNKNOWN' THEN source = @bill_id::text AND NOT EXISTS (SELECT FROM payment_steps"
    "    WHERE ride_id = @bill_id AND problem = 'did_not_happen')"
    "  ELSE kind = @kind AND source = @source AND NOT EXISTS (SELECT FROM payment_steps"
    "    WHERE ride_id = ANY (ARRAY (SELECT charge_id FROM charges WHERE ride_id = @ride_id) || lost.ride_id)"
    "      AND stripe_id IN (lost.stripe_id, lost.result_id)) END "
    "ORDER BY is_same DESC NULLS LAST, time LIMIT 1";
/* clang-format on */

/* A tip that is given again has a new id, so a charge is known only by whether it was the fare. */
static const char *source_of(const struct bill *bill, const struct step *step) {
    if (step->kind == STEP_CHARGE) {
        return bill->charge.kind == CHARGE_NONE ? "FARE" : "FURTHER";
    }
    return payment_summarize(&bill->payment).charge->stripe_id;
}

enum err lost_payments_recall(struct db *db, const struct bill *bill, struct step *step,
                              struct arena *arena) {
    if (!bill->has_lost_payments) {
        return ERR_OK;
    }
    enum step_kind kind = step->kind == STEP_REVERSAL ? STEP_REFUND : step->kind;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_uuid("ride_id", bill->ride.ride_id), sql_uuid("bill_id", bill->id),
                          sql_text("kind", step_kind_names[kind]), sql_text("source", source_of(bill, step)),
                          sql_integer("amount", stripe_amount(step->amount, bill->ride.fare.currency))),
               &rows));
    if (rows_count(rows) == 0) {
        return ERR_OK;
    }
    struct row lost = rows_at(rows, 0);
    if (row_is_null(lost, "stripe_id")) {
        step->tries = 1;
        step->first_try_ms = row_unix_ms(lost, "time");
    } else if (row_boolean(lost, "is_same")) {
        step->stripe_id = row_copy(lost, "stripe_id", arena);
    } else {
        step->state = STEP_IN_DOUBT;
        step->problem = "other_amount_before_restore";
        step->stripe_id = row_copy(lost, "result_id", arena);
    }
    return ERR_OK;
}
