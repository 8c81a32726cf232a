/* Riders', drivers' and companies' balances: GetBalance, RecordSettlement, AdjustDriver and
 * ReverseSettlement. */
#include "services/ride/paying/accounts.h"

#include "common/clients/postgres/batch.h"
#include "domain/money/ledger.h"
#include "domain/money/money.h"
#include "services/ride/accounting/requests.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"

#include <flagfall/v1/accounting_service.pb-c.h>
#include <inttypes.h>

G_STATIC_ASSERT((int)ACCOUNT_COMPANY == FLAGFALL__V1__LEDGER_ACCOUNT__LEDGER_ACCOUNT_COMPANY);

struct holder {
    const char *account, *id;
};

static enum err choose_holder(const struct rpc_call *call, Flagfall__V1__LedgerAccount named,
                              const char *named_id, struct holder *out) {
    enum account account = (enum account)named;
    if (call->caller.role != ROLE_OPERATOR) {
        account = call->caller.role == ROLE_RIDER ? ACCOUNT_RIDER : ACCOUNT_DRIVER;
        if (named != 0 && (enum account)named != account) {
            return FAIL(ERR_DENIED, "ROLE_NOT_ALLOWED", "only operators may set account");
        }
    }
    if (!account_has_holders(account)) {
        return INVALID_FIELD("account must be a rider's, a driver's or a company's");
    }
    out->account = account_names[account];
    return choose_subject(call, "holder_id", named_id, &out->id);
}

static enum err reply_with_balance(struct rpc_call *call, struct holder holder) {
    static const char sql[] =
        "SELECT currency AS currency_code, sum(amount)::bigint AS minor_units FROM ledger"
        " WHERE account = @account AND holder_id = @id GROUP BY currency ORDER BY currency";
    return reply_with_list(
        call, sql, PARAMETERS(sql_text("account", holder.account), sql_text("id", holder.id)), INT_MAX);
}

enum err handle_get_balance(struct rpc_call *call) {
    const Flagfall__V1__GetBalanceRequest *request = call->request;
    struct holder holder;
    TRY(choose_holder(call, request->account, request->holder_id, &holder));
    return reply_with_balance(call, holder);
}

/* So that a slip in the id or the currency is caught, rather than opening a new account. An advance can be
 * the first entry of a rider with a limit, a company or a driver. */
static enum err check_in_use(struct rpc_call *call, struct holder holder, const char *currency) {
    static const char sql[] =
        "SELECT FROM ledger WHERE account = @account AND holder_id = @id AND currency = @currency UNION ALL "
        "SELECT FROM riders WHERE @account = 'RIDER' AND rider_id = @id AND credit_currency = @currency "
        "UNION ALL "
        "SELECT FROM accounts WHERE @account = 'COMPANY' AND account_id = @id AND currency = @currency "
        "UNION ALL "
        "SELECT FROM drivers WHERE @account = 'DRIVER' AND driver_id = @id AND @currency = @tariffs LIMIT 1";
    const struct context *context = call->context;
    const char *tariffs = NULL;
    TRY(read_currency(call, "", &tariffs));
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_text("account", holder.account), sql_text("id", holder.id),
                          sql_text("currency", currency), sql_text("tariffs", tariffs)),
               &rows));
    return rows_count(rows) > 0 ? ERR_OK
                                : FAIL(ERR_NOT_FOUND, "ACCOUNT_NOT_FOUND",
                                       "that holder_id has no account in amount.currency_code");
}

/* clang-format off */

/* Adds the settlement that `source` selects, with its entries, unless it has been made already. */
#define SETTLE(source)                                                                                       \
    "settlement AS ("                                                                                        \
    "  INSERT INTO settlements (settlement_id, account, holder_id, operator_id, note,"                       \
    "    kind, invoice_number, idempotency_key, reverses, currency, amount)"                                 \
    "  SELECT @settlement_id, @account, @id, @operator_id, @note, " source                                   \
    "  ON CONFLICT DO NOTHING RETURNING *)," SETTLEMENT_ENTRIES

/* For a statement of its own, which also sees what a concurrent retry has made. */
#define SELECT_SETTLEMENT(condition)                                                                         \
    "SELECT kind, invoice_number, currency, amount, (SELECT max(number) FROM ledger"                         \
    "    WHERE account = @account AND holder_id = @id AND source_id = settlement_id) AS entry "              \
    "FROM settlements WHERE " condition

static const char record_sql[] =
    "WITH before AS MATERIALIZED (SELECT CASE WHEN @invoice = 0 THEN lock_balance(@account, @id, @currency)"
    "  ELSE -lock_invoice(@id, @invoice) END AS balance),"
    SETTLE("@kind, nullif(@invoice, 0), @key, NULL, @currency, @amount FROM before"
           " WHERE @advance OR -@amount BETWEEN SYMMETRIC 0 AND balance")
    "SELECT balance FROM before";
static const char recorded_sql[] = SELECT_SETTLEMENT("account = @account AND holder_id = @id AND idempotency_key = @key");

static const char reverse_sql[] =
    "WITH mistake AS (SELECT * FROM settlements WHERE reverses IS NULL AND settlement_id ="
    "  (SELECT source_id FROM ledger WHERE number = @entry AND account = @account AND holder_id = @id)),"
    SETTLE("kind, invoice_number, NULL, settlement_id, currency, -amount FROM mistake")
    "SELECT settlement_id AS source_id FROM mistake";
static const char reversed_sql[] = SELECT_SETTLEMENT("reverses = @key");

/* clang-format on */

#define SETTLE_PARAMETERS(call, holder, settlement_id, note)                                                 \
    sql_uuid("settlement_id", settlement_id), sql_text("account", (holder).account),                         \
        sql_text("id", (holder).id), sql_text("operator_id", (call)->caller.subject), sql_text("note", note)

static enum err find_settlement(struct db *db, const char *sql, struct holder holder, const char *key,
                                Rows **out) {
    return db_run(
        db, sql,
        PARAMETERS(sql_text("account", holder.account), sql_text("id", holder.id), sql_text("key", key)),
        out);
}

static enum err reply_with_entry(struct rpc_call *call, struct holder holder, struct row settlement) {
    Flagfall__V1__Balance *reply = call->reply;
    reply->entry = row_integer(settlement, "entry");
    return reply_with_balance(call, holder);
}

struct order {
    struct holder holder;
    const char *kind, *key, *note, *currency;
    int64_t amount, invoice_number;
    bool is_unbounded; /* It may take the balance away from 0, or past it. */
};

static enum err too_large(const struct order *order, int64_t balance) {
    if (order->invoice_number != 0) {
        return FAIL(ERR_WRONG_STATE, "SETTLEMENT_TOO_LARGE",
                    "invoice %" PRId64 " has %" PRId64
                    " minor units unpaid, and amount must be from 0 to that",
                    order->invoice_number, -balance);
    }
    return FAIL(ERR_WRONG_STATE, "SETTLEMENT_TOO_LARGE",
                "the balance is %" PRId64 " minor units, and amount would make it %" PRId64
                ": set advance if that is meant",
                balance, balance + order->amount);
}

static enum err record(struct rpc_call *call, const struct order *order) {
    const struct context *context = call->context;
    TRY(check_in_use(call, order->holder, order->currency));
    char settlement_id[UUID_SIZE];
    uuid_make(settlement_id);
    g_autoptr(Rows) before = NULL;
    TRY(db_run(context->db, record_sql,
               PARAMETERS(SETTLE_PARAMETERS(call, order->holder, settlement_id, order->note),
                          sql_text("key", order->key), sql_text("kind", order->kind),
                          sql_integer("invoice", order->invoice_number),
                          sql_text("currency", order->currency), sql_integer("amount", order->amount),
                          sql_boolean("advance", order->is_unbounded)),
               &before));
    g_autoptr(Rows) found = NULL;
    TRY(find_settlement(context->db, recorded_sql, order->holder, order->key, &found));
    if (rows_count(found) == 0) {
        return too_large(order, row_integer(rows_at(before, 0), "balance"));
    }
    struct row settlement = rows_at(found, 0);
    if (row_integer(settlement, "amount") != order->amount ||
        row_integer(settlement, "invoice_number") != order->invoice_number ||
        strcmp(row_text(settlement, "kind"), order->kind) != 0 ||
        strcmp(row_text(settlement, "currency"), order->currency) != 0) {
        return FAIL(ERR_INVALID, "IDEMPOTENCY_KEY_REUSED",
                    "idempotency_key was already used with another amount, kind or invoice");
    }
    TRY(db_await_standby(context->db));
    return reply_with_entry(call, order->holder, settlement);
}

static enum err read_amount(const Flagfall__V1__Money *amount, int64_t least, struct order *out) {
    if (amount == NULL || amount->minor_units == 0) {
        return INVALID_FIELD("amount is required, and must not be 0");
    }
    out->amount = amount->minor_units;
    out->currency = amount->currency_code;
    return check_range("amount.minor_units", (double)amount->minor_units, (double)least, (double)MONEY_MAX);
}

static enum err check_invoice(struct db *db, const struct order *order) {
    if (order->is_unbounded) {
        return INVALID_FIELD("advance cannot be set with invoice_number");
    }
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db,
               "SELECT FROM invoices WHERE number = @number AND @account = 'COMPANY' AND account_id = @id",
               PARAMETERS(sql_integer("number", order->invoice_number),
                          sql_text("account", order->holder.account), sql_text("id", order->holder.id)),
               &rows));
    return rows_count(rows) > 0 ? ERR_OK
                                : FAIL(ERR_NOT_FOUND, "INVOICE_NOT_FOUND",
                                       "that holder_id has no invoice with that invoice_number");
}

enum err handle_record_settlement(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__RecordSettlementRequest *request = call->request;
    struct order order = {.kind = "SETTLEMENT",
                          .note = request->note,
                          .invoice_number = request->invoice_number,
                          .is_unbounded = request->advance};
    TRY(choose_holder(call, request->account, request->holder_id, &order.holder));
    TRY(read_idempotency_key(call, request->idempotency_key, &order.key));
    TRY(read_amount(request->amount, -MONEY_MAX, &order));
    TRY(order.invoice_number != 0 ? check_invoice(context->db, &order) : ERR_OK);
    return record(call, &order);
}

enum err handle_adjust_driver(struct rpc_call *call) {
    static const char *const kinds[] = {NULL, "RENT", "FINE", "BONUS"};
    const Flagfall__V1__AdjustDriverRequest *request = call->request;
    struct order order = {
        {account_names[ACCOUNT_DRIVER], request->driver_id}, .note = request->note, .is_unbounded = true};
    TRY(check_subject("driver_id", request->driver_id));
    if (request->kind == 0 || (unsigned)request->kind >= G_N_ELEMENTS(kinds)) {
        return INVALID_FIELD("kind must be rent, fine or bonus");
    }
    order.kind = kinds[request->kind];
    TRY(read_idempotency_key(call, request->idempotency_key, &order.key));
    TRY(read_amount(request->amount, 1, &order));
    order.amount *= request->kind == FLAGFALL__V1__ADJUSTMENT_KIND__ADJUSTMENT_KIND_BONUS ? 1 : -1;
    return record(call, &order);
}

enum err handle_reverse_settlement(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ReverseSettlementRequest *request = call->request;
    struct holder holder;
    TRY(choose_holder(call, request->account, request->holder_id, &holder));
    if (request->entry <= 0) {
        return INVALID_FIELD("entry is required: it is in the holder's statement");
    }
    char settlement_id[UUID_SIZE];
    uuid_make(settlement_id);
    g_autoptr(Rows) mistake = NULL;
    TRY(db_run(context->db, reverse_sql,
               PARAMETERS(SETTLE_PARAMETERS(call, holder, settlement_id, request->note),
                          sql_integer("entry", request->entry)),
               &mistake));
    if (rows_count(mistake) == 0) {
        return FAIL(ERR_NOT_FOUND, "SETTLEMENT_NOT_FOUND",
                    "entry %" PRId64
                    " is not a SETTLEMENT, RENT, FINE or BONUS in that holder_id's statement",
                    request->entry);
    }
    g_autoptr(Rows) found = NULL;
    TRY(find_settlement(context->db, reversed_sql, holder,
                        row_copy(rows_at(mistake, 0), "source_id", call->arena), &found));
    return reply_with_entry(call, holder, rows_at(found, 0));
}
