#include "services/ride/store/credit.h"

#include "domain/money/money.h"

enum refusal { REFUSAL_NONE, REFUSAL_NO_CARD, REFUSAL_NO_ACCOUNT, REFUSAL_UNPAID_RIDE, REFUSAL_OVER_LIMIT };
static const char *const refusal_names[] = {"", "NO_CARD", "NO_ACCOUNT", "UNPAID_RIDE", "OVER_LIMIT", NULL};

static enum err over_limit(const struct fare *fare, int64_t credit_left) {
    char price[MONEY_TEXT_SIZE], left[MONEY_TEXT_SIZE];
    money_format(fare->price, fare->currency, price);
    money_format(MAX(credit_left, 0), fare->currency, left);
    return FAIL(ERR_WRONG_STATE, "CREDIT_LIMIT_EXCEEDED",
                "the fare is %s %s, and the rider's account has %s left", price, fare->currency, left);
}

enum err credit_explain_refusal(struct db *db, const struct change *booking) {
    /* An open ride is the better reason: it is what an app that has lost track of one looks for. */
    static const char sql[] = "SELECT refusal, rider_unpaid_ride(@rider_id)::text AS unpaid,"
                              "  (SELECT credit_limit - rider_owes(@rider_id, @currency) FROM riders"
                              "   WHERE rider_id = @rider_id AND refusal = 'OVER_LIMIT') AS credit_left "
                              "FROM credit_refusal(@rider_id, @method, @currency, @price) AS refusal "
                              "WHERE NOT (@is_own_for_now AND EXISTS (SELECT FROM rides"
                              "  WHERE rider_id = @rider_id AND end_time IS NULL AND booker_role = 'rider' "
                              "AND pickup_time IS NULL))";
    const struct ride *ride = &booking->step.ride;
    bool is_own_for_now = booking->actor->role == ROLE_RIDER && ride->fare.pickup_ms == 0;
    if (ride->payment_method == PAY_CASH) {
        return ERR_OK;
    }
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_text("rider_id", ride->rider_id), sql_boolean("is_own_for_now", is_own_for_now),
                          sql_text("method", ride_payment_method_names[ride->payment_method]),
                          sql_text("currency", ride->fare.currency), sql_integer("price", ride->fare.price)),
               &rows));
    if (rows_count(rows) == 0) {
        return ERR_OK;
    }
    struct row row = rows_at(rows, 0);
    switch ((enum refusal)row_choice(row, "refusal", refusal_names)) {
    case REFUSAL_NO_CARD:
        return FAIL(ERR_WRONG_STATE, "PAYMENT_METHOD_UNAVAILABLE",
                    "payment_method is card, but the rider has no card on file");
    case REFUSAL_NO_ACCOUNT:
        return FAIL(ERR_WRONG_STATE, "PAYMENT_METHOD_UNAVAILABLE",
                    "payment_method is account, but the rider has no account in %s", ride->fare.currency);
    case REFUSAL_UNPAID_RIDE:
        return FAIL(
            ERR_WRONG_STATE, "UNPAID_RIDE",
            "the card was not charged for ride %s. Until an operator resolves that, only cash will do",
            row_text(row, "unpaid"));
    case REFUSAL_OVER_LIMIT: return over_limit(&ride->fare, row_integer(row, "credit_left"));
    case REFUSAL_NONE:       break;
    }
    return ERR_OK;
}
