#include "services/ride/paying/charges.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/clients/postgres/batch.h"
#include "domain/money/money.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paying/save.h"
#include "services/ride/paying/stripe.h"
#include "services/ride/pricing/tariffs.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/payment_service.pb-c.h>
#include <inttypes.h>

enum { MAX_ATTEMPTS = LINES_MAX_CHARGES + 2, TIP_DAYS = 30 };

#define REFUSE(...) FAIL(ERR_WRONG_STATE, "WRONG_STATE", __VA_ARGS__)
#define UNAVAILABLE(...) FAIL(ERR_WRONG_STATE, "PAYMENT_METHOD_UNAVAILABLE", __VA_ARGS__)

/* Nobody is there to hand cash over for an operator's charge, so the rider comes to owe it. */
static enum payment_method method_of(const struct ride *ride, const struct further_charge *charge) {
    enum payment_method method = charge->method != PAY_NONE ? charge->method : ride->payment_method;
    return method == PAY_CASH && charge->kind != CHARGE_TIP ? PAY_ACCOUNT : method;
}

static enum err check_tip_payer(const struct context *context, const struct ride *ride,
                                enum payment_method method, int64_t amount) {
    static const char sql[] = "SELECT credit_refusal(@rider_id, @method, @currency, @amount) AS refusal";
    if (method == PAY_CASH) {
        return ERR_OK;
    }
    if (method == PAY_ACCOUNT && *ride->account_id != '\0') {
        return UNAVAILABLE("a company's account pays no tips: tip by card or in cash");
    }
    if (method == PAY_CARD && (context->stripe == NULL || !stripe_takes(ride->fare.currency))) {
        return UNAVAILABLE("payment_method is card, but this deployment cannot charge cards");
    }
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_text("rider_id", ride->rider_id),
                          sql_text("method", ride_payment_method_names[method]),
                          sql_text("currency", ride->fare.currency), sql_integer("amount", amount)),
               &rows));
    const char *refusal = row_text(rows_at(rows, 0), "refusal");
    if (strcmp(refusal, "OVER_LIMIT") == 0) {
        return FAIL(ERR_WRONG_STATE, "CREDIT_LIMIT_EXCEEDED",
                    "the tip is more than the rider's account has left");
    }
    if (strcmp(refusal, "UNPAID_RIDE") == 0) {
        return FAIL(ERR_WRONG_STATE, "UNPAID_RIDE",
                    "the card was not charged for a ride, so only cash will do");
    }
    return *refusal == '\0'
               ? ERR_OK
               : UNAVAILABLE("the rider has no %s", method == PAY_CARD ? "card on file" : "account");
}

static enum err check_tip(const struct context *context, const struct ride *ride,
                          const struct further_charge *tip) {
    const struct tariff *tariff = NULL;
    if (ride->state != RIDE_COMPLETED || ride->final_price == NO_BILL) {
        return REFUSE("only a completed ride that has its bill can be tipped");
    }
    if (clock_unix_ms() - ride->end_ms > TIP_DAYS * (G_TIME_SPAN_DAY / 1000)) {
        return REFUSE("the ride ended over %d days ago", TIP_DAYS);
    }
    TRY(ride->fare.tariff_version == 0 ? ERR_OK
                                       : tariffs_find(context->tariffs, ride->fare.tariff_version, &tariff));
    int64_t percent = tariff != NULL ? tariff->max_tip_percent : USUAL_MAX_TIP_PERCENT;
    int64_t most = money_share(MIN(ride->final_price, MONEY_MAX), percent * 100);
    if (tip->amount > most) {
        return FAIL(ERR_INVALID, "BEYOND_TARIFF_LIMIT",
                    "amount is %" PRId64 " minor units, and the tariff allows a tip of %" PRId64
                    " on this bill",
                    tip->amount, most);
    }
    return check_tip_payer(context, ride, method_of(ride, tip), tip->amount);
}

/* One place is kept for the tip. */
static enum err check_new(const struct context *context, const struct ride *ride,
                          const struct further_charge *charge, int64_t further_count) {
    if (!ride_has_ended(ride->state)) {
        return REFUSE("the ride has not ended");
    }
    TRY(check_range("amount.minor_units", (double)charge->amount, 1, (double)MONEY_MAX));
    if (charge->kind == CHARGE_TIP) {
        return check_tip(context, ride, charge);
    }
    if (*ride->driver_id == '\0' && !charge->goes_to_fleet) {
        return REFUSE("the ride has no driver for the charge to go to");
    }
    return further_count + 1 < LINES_MAX_CHARGES
               ? ERR_OK
               : REFUSE("the ride has had %" PRId64 " further charges, and takes no more", further_count);
}

/* With its timer, so that it is paid whatever becomes of this call. It does nothing if another call came
 * first. */
static enum err insert(const struct rpc_call *call, const struct ride *ride,
                       const struct further_charge *charge, int64_t number) {
    static const char sql[] =
        "WITH added AS ("
        "  INSERT INTO charges (charge_id, ride_id, number, kind, key, payment_method, amount, goes_to_fleet,"
        "    operator_id, note)"
        "  VALUES (@charge_id, @ride_id, @number, @kind, @key, @method, @amount, @goes_to_fleet, "
        "@operator_id, @note)"
        "  ON CONFLICT DO NOTHING RETURNING charge_id, payment_method) "
        "INSERT INTO payment_timers SELECT charge_id, payment_method = 'CARD', now() FROM added";
    const struct context *context = call->context;
    char charge_id[UUID_SIZE];
    uuid_make(charge_id);
    return db_run(
        context->db, sql,
        PARAMETERS(sql_uuid("charge_id", charge_id), sql_uuid("ride_id", ride->ride_id),
                   sql_integer("number", number), sql_text("kind", charge_kind_names[charge->kind]),
                   sql_text("key", charge->key),
                   sql_text("method", ride_payment_method_names[method_of(ride, charge)]),
                   sql_integer("amount", charge->amount), sql_boolean("goes_to_fleet", charge->goes_to_fleet),
                   sql_text("operator_id", role_is_staff(call->caller.role) ? call->caller.subject : ""),
                   sql_text("note", charge->note)),
        NULL);
}

/* Gives the charge's id, or "" after trying to add it. */
static enum err find_or_insert(struct rpc_call *call, const struct ride *ride,
                               const struct further_charge *charge, const char **out_id) {
    static const char sql[] =
        "SELECT count(*) AS count, count(*) FILTER (WHERE kind <> 'TIP') AS further_count,"
        "  min(charge_id::text) FILTER (WHERE is_it) AS charge_id,"
        "  bool_or(is_it AND (amount, goes_to_fleet, payment_method) <> (@amount, @goes_to_fleet, @method)) "
        "AS differs "
        "FROM (SELECT *, (kind, key) = (@kind, @key) AS is_it FROM charges WHERE ride_id = @ride_id) AS "
        "charge";
    const struct context *context = call->context;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_uuid("ride_id", ride->ride_id),
                          sql_text("kind", charge_kind_names[charge->kind]), sql_text("key", charge->key),
                          sql_integer("amount", charge->amount),
                          sql_boolean("goes_to_fleet", charge->goes_to_fleet),
                          sql_text("method", ride_payment_method_names[method_of(ride, charge)])),
               &rows));
    struct row row = rows_at(rows, 0);
    if (row_boolean(row, "differs")) {
        return charge->kind == CHARGE_TIP
                   ? FAIL(ERR_WRONG_STATE, "ALREADY_TIPPED", "the ride has another tip already")
                   : FAIL(ERR_INVALID, "IDEMPOTENCY_KEY_REUSED",
                          "idempotency_key was already used for another charge");
    }
    *out_id = row_copy(row, "charge_id", call->arena);
    if (**out_id != '\0') {
        return db_await_standby(context->db);
    }
    TRY(check_new(context, ride, charge, row_integer(row, "further_count")));
    return insert(call, ride, charge, row_integer(row, "count") + 1);
}

enum err charges_add(struct rpc_call *call, const struct ride *ride, const struct further_charge *charge,
                     struct bill **out) {
    const struct context *context = call->context;
    const char *charge_id = "";
    for (int attempt = 0; attempt < MAX_ATTEMPTS && *charge_id == '\0'; attempt++) {
        TRY(find_or_insert(call, ride, charge, &charge_id));
    }
    if (*charge_id == '\0') {
        return FAIL(ERR_STALE, "PAYMENT_CHANGED", "other charges kept coming first");
    }
    TRY(bill_load_for(context->db, &call->caller, ride->ride_id, charge_id, call->arena, out));
    if ((*out)->payment.step_count > 0 || (*out)->payment.method == PAY_CARD) {
        return ERR_OK;
    }
    /* It is only entries in the ledger. If the cashier makes them first, they are the same. */
    payment_advance(&(*out)->payment, clock_unix_ms());
    enum err err = bill_save(context->db, *out, 0);
    return err == ERR_STALE ? ERR_OK : err;
}

enum err handle_tip_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__TipRideRequest *request = call->request;
    Flagfall__V1__Tip *reply = call->reply;
    struct further_charge tip = {CHARGE_TIP, "", "", .method = (enum payment_method)request->payment_method};
    if ((unsigned)request->payment_method > PAY_ACCOUNT) {
        return INVALID_FIELD("payment_method must be cash, card or account");
    }
    struct ride ride;
    struct bill *bill = NULL;
    TRY(store_load_for(context->db, &call->caller, request->ride_id, call->arena, &ride));
    TRY(read_money("amount", request->amount, ride.fare.currency, 1, &tip.amount));
    TRY(charges_add(call, &ride, &tip, &bill));
    reply->amount = view_money(call->arena, ride.fare.currency, tip.amount);
    reply->state = (Flagfall__V1__PaymentState)payment_summarize(&bill->payment).state;
    return ERR_OK;
}
