/* GetPayment, ListPayments, GetReceipt and ListEarnings. */
#include "common/flagfall/wire/values.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/paying/views.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/payment_service.pb-c.h>

#define SELECT_PAGE(table, condition)                                                                        \
    "SELECT ride_id FROM " table " WHERE " condition                                                         \
    " AND ride_id < @before ORDER BY ride_id DESC LIMIT @limit"
#define PAGE_BOUNDS(page) sql_text("before", (page).before), sql_integer("limit", (page).size + 1)

enum err handle_get_payment(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetPaymentRequest *request = call->request;
    struct bill *bill = NULL;
    struct bills charges = {0};
    TRY(bill_load_for(context->db, &call->caller, request->ride_id, request->charge_id, call->arena, &bill));
    if (bill->charge.kind == CHARGE_NONE) {
        TRY(bills_load_charges(context->db, (struct bills){bill, 1}, call->arena, &charges));
    }
    Flagfall__V1__Payment *reply = view_payment(call->arena, bill);
    reply->further_charges = arena_array(call->arena, Flagfall__V1__Payment *, charges.count);
    for (size_t i = charges.count; i > 0; i--) {
        reply->further_charges[reply->n_further_charges++] = view_payment(call->arena, &charges.items[i - 1]);
    }
    call->reply = reply;
    return ERR_OK;
}

enum err handle_get_receipt(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetReceiptRequest *request = call->request;
    struct bill *bill = NULL;
    struct bills charges;
    TRY(bill_load_for(context->db, &call->caller, request->ride_id, "", call->arena, &bill));
    TRY(bills_load_charges(context->db, (struct bills){bill, 1}, call->arena, &charges));
    Flagfall__V1__Receipt *receipt = view_receipt(call->arena, bill, charges);
    if (receipt == NULL) {
        return FAIL(ERR_WRONG_STATE, "NO_RECEIPT", "the ride has not been paid: its payment is %s",
                    payment_state_names[bill->stored.summary.state]);
    }
    if (call->caller.role == ROLE_DRIVER) {
        const Flagfall__V1__Ride *shown = view_ride_for(call, &bill->ride);
        receipt->name = "";
        receipt->pickup = shown->fare->pickup;
        receipt->destination = shown->destination;
        receipt->stops = shown->stops;
        receipt->n_stops = shown->n_stops;
    }
    call->reply = receipt;
    return ERR_OK;
}

static enum err load_page(struct rpc_call *call, const char *sql, const struct parameter *parameters,
                          struct page page, struct bills *out, char **out_token) {
    const struct context *context = call->context;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql, parameters, &rows));
    *out_token = page_next_token(page, rows, call->arena);
    return bills_load(context->db, rows, MIN(rows_count(rows), page.size), call->arena, out);
}

enum err handle_list_payments(struct rpc_call *call) {
    const Flagfall__V1__ListPaymentsRequest *request = call->request;
    Flagfall__V1__ListPaymentsResponse *reply = call->reply;
    const char *sql = request->needs_attention ? SELECT_PAGE("payments", "needs_attention")
                                               : SELECT_PAGE("rides", "final_price > 0");
    struct page page;
    struct bills bills;
    TRY(page_read(request->page_size, request->page_token, &page));
    TRY(load_page(call, sql, PARAMETERS(PAGE_BOUNDS(page)), page, &bills, &reply->next_page_token));
    reply->payments = arena_array(call->arena, Flagfall__V1__Payment *, bills.count);
    for (size_t i = 0; i < bills.count; i++) {
        reply->payments[reply->n_payments++] = view_payment(call->arena, &bills.items[i]);
    }
    return ERR_OK;
}

enum err handle_list_earnings(struct rpc_call *call) {
    /* clang-format off */
    static const char sql[] =
        "(" SELECT_PAGE("rides", "driver_id = @subject AND accept_time IS NOT NULL AND final_price > 0"
                        " AND end_time >= @since") ") UNION "
        "(" SELECT_PAGE("(SELECT DISTINCT driver_id, ride_id FROM ride_legs) AS leg", "driver_id = @subject"
                        " AND (SELECT final_price > 0 AND end_time >= @since FROM rides WHERE ride_id = leg.ride_id)") ") "
        "ORDER BY ride_id DESC LIMIT @limit";
    /* clang-format on */
    const Flagfall__V1__ListEarningsRequest *request = call->request;
    Flagfall__V1__ListEarningsResponse *reply = call->reply;
    const char *driver_id = NULL;
    struct page page;
    struct bills bills, charges;
    TRY(choose_subject(call, "driver_id", request->driver_id, &driver_id));
    TRY(page_read(request->page_size, request->page_token, &page));
    TRY(load_page(call, sql,
                  PARAMETERS(PAGE_BOUNDS(page), sql_text("subject", driver_id),
                             sql_time("since", MAX(wire_timestamp_ms(request->start_time), 1))),
                  page, &bills, &reply->next_page_token));
    TRY(bills_load_charges(((const struct context *)call->context)->db, bills, call->arena, &charges));
    reply->earnings = arena_array(call->arena, Flagfall__V1__Earning *, bills.count);
    for (size_t i = 0; i < bills.count; i++) {
        reply->earnings[reply->n_earnings++] = view_earning(call->arena, &bills.items[i], charges, driver_id);
    }
    return ERR_OK;
}
