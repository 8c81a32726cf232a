/* Companies' accounts, and the fleet's letterhead. store/credit.h holds their bookings to the limit. */
#include "services/ride/accounting/requests.h"
#include "services/ride/store/lists.h"

enum { MAX_ADDRESS_LINES = 8, MAX_BOOKERS = 1000, MAX_PAYMENT_DAYS = 365 };

static enum err check_letter(const char *prefix, const char *name, struct texts address, const char *tax_id,
                             struct arena *arena) {
    const char *lines = arena_printf(arena, "%saddress_lines", prefix);
    TRY(check_name(arena_printf(arena, "%sname", prefix), name));
    TRY(check_count(lines, address.count, MAX_ADDRESS_LINES));
    for (size_t i = 0; i < address.count; i++) {
        TRY(check_name(lines, address.items[i]));
    }
    return check_name(arena_printf(arena, "%stax_id", prefix), tax_id);
}

static enum err reply_with_account(struct rpc_call *call, const char *account_id) {
    return reply_with_row(
        call, "SELECT *, company_owes(account_id) AS credit_used FROM accounts WHERE account_id = @id",
        PARAMETERS(sql_text("id", account_id)), no_such_account);
}

static enum err check_account(const struct rpc_call *call, const Flagfall__V1__PutAccountRequest *request) {
    if (!g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\\z", request->account_id, 0, 0)) {
        return INVALID_FIELD(
            "account_id must be 1 to 64 letters, digits, hyphens, underscores and points, and "
            "begin with a letter or a digit");
    }
    if (*request->name == '\0') {
        return INVALID_FIELD("name is required");
    }
    TRY(check_letter("", request->name, (struct texts){request->address_lines, request->n_address_lines},
                     request->tax_id, call->arena));
    TRY(check_money(call, "credit_limit", request->credit_limit, 0));
    TRY(check_count("booker_ids", request->n_booker_ids, MAX_BOOKERS));
    for (size_t i = 0; i < request->n_booker_ids; i++) {
        TRY(check_subject("each of booker_ids", request->booker_ids[i]));
    }
    return check_range("payment_days", request->payment_days, 0, MAX_PAYMENT_DAYS);
}

enum err handle_put_account(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO accounts (account_id, currency, name, address_lines, tax_id, credit_limit, booker_ids,"
        "  needs_reference, payment_days, closed) "
        "VALUES (@id, @currency, @name, @address, @tax_id, @limit, @bookers, @needs_reference, @days, "
        "@closed) "
        "ON CONFLICT (account_id) DO UPDATE SET name = @name, address_lines = @address, tax_id = @tax_id,"
        "  credit_limit = @limit, booker_ids = @bookers, needs_reference = @needs_reference, payment_days = "
        "@days,"
        "  closed = @closed WHERE accounts.currency = @currency RETURNING 1";
    const struct context *context = call->context;
    const Flagfall__V1__PutAccountRequest *request = call->request;
    TRY(check_account(call, request));
    const struct parameter parameters[] = {
        sql_text("id", request->account_id),
        sql_text("currency", request->credit_limit->currency_code),
        sql_text("name", request->name),
        sql_texts(call->arena, "address", (struct texts){request->address_lines, request->n_address_lines}),
        sql_text("tax_id", request->tax_id),
        sql_integer("limit", request->credit_limit->minor_units),
        sql_texts(call->arena, "bookers", (struct texts){request->booker_ids, request->n_booker_ids}),
        sql_boolean("needs_reference", request->needs_reference),
        sql_integer("days", request->payment_days),
        sql_boolean("closed", request->closed),
        {0},
    };
    g_autoptr(Rows) saved = NULL;
    TRY(db_run(context->db, sql, parameters, &saved));
    if (rows_count(saved) == 0) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the account is in another currency: open a new one");
    }
    return reply_with_account(call, request->account_id);
}

enum err handle_get_account(struct rpc_call *call) {
    const Flagfall__V1__GetAccountRequest *request = call->request;
    TRY(check_subject("account_id", request->account_id));
    return reply_with_account(call, request->account_id);
}

#define LIST_ACCOUNTS(columns, condition)                                                                    \
    "SELECT account_id, name, needs_reference, account_id AS page_token" columns " FROM accounts "           \
    "WHERE account_id > @after AND " condition " ORDER BY account_id LIMIT @limit"

enum err handle_list_accounts(struct rpc_call *call) {
    const Flagfall__V1__ListAccountsRequest *request = call->request;
    int size = 0;
    TRY(page_read_size(request->page_size, USUAL_PAGE_SIZE, MAX_PAGE_SIZE, &size));
    const char *booker_id = call->caller.role == ROLE_RIDER ? call->caller.subject : request->booker_id;
    const char *sql = LIST_ACCOUNTS("", "NOT closed AND booker_ids ? @booker");
    if (call->caller.role == ROLE_OPERATOR) {
        sql = LIST_ACCOUNTS(", address_lines, tax_id, currency, credit_limit, payment_days, closed",
                            "(@booker = '' OR booker_ids ? @booker)");
    } else if (call->caller.role == ROLE_DISPATCHER) {
        sql = LIST_ACCOUNTS("", "NOT closed AND @booker = ''");
    }
    return reply_with_list(call, sql,
                           PARAMETERS(sql_text("after", request->page_token), sql_integer("limit", size + 1),
                                      sql_text("booker", booker_id)),
                           size);
}

enum err handle_put_letterhead(struct rpc_call *call) {
    static const char sql[] = "UPDATE letterhead SET fleet_name = @name, fleet_address_lines = @address,"
                              " fleet_tax_id = @tax_id, how_to_pay = @how_to_pay RETURNING *";
    const Flagfall__V1__Letterhead *request = call->request;
    struct texts address = {request->fleet_address_lines, request->n_fleet_address_lines};
    TRY(check_letter("fleet_", request->fleet_name, address, request->fleet_tax_id, call->arena));
    TRY(check_name("how_to_pay", request->how_to_pay));
    return reply_with_row(
        call, sql,
        PARAMETERS(sql_text("name", request->fleet_name), sql_texts(call->arena, "address", address),
                   sql_text("tax_id", request->fleet_tax_id), sql_text("how_to_pay", request->how_to_pay)),
        NULL);
}

enum err handle_get_letterhead(struct rpc_call *call) {
    return reply_with_row(call, "SELECT * FROM letterhead", NO_PARAMETERS, NULL);
}
