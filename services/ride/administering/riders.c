/* Riders' profiles: PutRider, GetRider, ListRiders, SetRiderCard and SetRiderAccount. */
#include "domain/money/stripe_id.h"
#include "services/ride/accounting/requests.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"

#include <flagfall/v1/people_service.pb-c.h>

#define RIDER_COLUMNS                                                                                        \
    "rider_id, display_name, phone, nullif(stripe_customer_id, '') AS stripe_customer_id,"                   \
    " nullif(stripe_payment_method_id, '') AS stripe_payment_method_id,"                                     \
    " credit_currency AS currency_code, credit_limit AS minor_units, (SELECT rating FROM ratings"            \
    "   WHERE role = 'rider' AND subject = rider_id ORDER BY number DESC LIMIT 1) "

/* A rider who has no row has an empty profile. */
static enum err reply_with_rider(struct rpc_call *call, const char *rider_id) {
    static const char sql[] =
        "SELECT " RIDER_COLUMNS
        "FROM (VALUES (@rider_id::text)) AS wanted (rider_id) LEFT JOIN riders USING (rider_id)";
    return reply_with_row(call, sql, PARAMETERS(sql_text("rider_id", rider_id)), NULL);
}

enum err handle_get_rider(struct rpc_call *call) {
    const Flagfall__V1__GetRiderRequest *request = call->request;
    const char *rider_id = NULL;
    TRY(choose_subject(call, "rider_id", request->rider_id, &rider_id));
    return reply_with_rider(call, rider_id);
}

/* A page's token is its last id, and not the name that it is sorted by, since proxies log URLs. If that rider
 * has been erased meanwhile, the list starts again. */
enum err handle_list_riders(struct rpc_call *call) {
    static const char sql[] =
        "SELECT " RIDER_COLUMNS ", rider_id AS page_token FROM riders"
        " WHERE (lower(display_name), rider_id) >"
        "    (coalesce((SELECT lower(display_name) FROM riders WHERE rider_id = @after), ''), @after)"
        "  AND (@query = '' OR strpos(search_fold(concat_ws(chr(31), rider_id, display_name, phone)), "
        "search_fold(@query)) > 0"
        "    OR length(phone_key(@query)) = 8 AND phone_key(phone) = phone_key(@query))"
        " ORDER BY lower(display_name), rider_id LIMIT @limit";
    const Flagfall__V1__ListRidersRequest *request = call->request;
    int page_size = 0;
    TRY(page_read_size(request->page_size, USUAL_PAGE_SIZE, MAX_PAGE_SIZE, &page_size));
    return reply_with_list(call, sql,
                           PARAMETERS(sql_text("after", request->page_token),
                                      sql_text("query", request->query), sql_integer("limit", page_size + 1)),
                           page_size);
}

enum err handle_put_rider(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO riders (rider_id, display_name, phone, phone_is_vouched)"
        " VALUES (@rider_id, @name, @phone, @by_operator)"
        " ON CONFLICT (rider_id) DO UPDATE SET display_name = @name, phone = @phone, phone_is_vouched ="
        "  @by_operator OR riders.phone_is_vouched AND phone_key(riders.phone) = phone_key(@phone)";
    const struct context *context = call->context;
    const Flagfall__V1__PutRiderRequest *request = call->request;
    const char *rider_id = NULL;
    TRY(choose_subject(call, "rider_id", request->rider_id, &rider_id));
    TRY(check_name("display_name", request->display_name));
    TRY(check_name("phone", request->phone));
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_text("rider_id", rider_id), sql_text("name", request->display_name),
                          sql_text("phone", request->phone),
                          sql_boolean("by_operator", call->caller.role == ROLE_OPERATOR)),
               NULL));
    return reply_with_rider(call, rider_id);
}

/* The message never quotes what was given, which might be a card's number. */
static enum err check_card(const Flagfall__V1__Card *card) {
    if (!stripe_id_is_valid(card->stripe_customer_id, "cus")) {
        return INVALID_FIELD(
            "card.stripe_customer_id must be a Stripe customer's id, which starts with cus_");
    }
    if (!stripe_id_is_valid(card->stripe_payment_method_id, "pm|card|src")) {
        return INVALID_FIELD("card.stripe_payment_method_id must be a saved card's id, such as pm_...");
    }
    return ERR_OK;
}

enum err handle_set_rider_card(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO riders (rider_id, stripe_customer_id, stripe_payment_method_id)"
        " VALUES (@rider_id, @customer, @card) ON CONFLICT (rider_id)"
        " DO UPDATE SET stripe_customer_id = @customer, stripe_payment_method_id = @card";
    const struct context *context = call->context;
    const Flagfall__V1__SetRiderCardRequest *request = call->request;
    const Flagfall__V1__Card *card = request->card;
    TRY(check_subject("rider_id", request->rider_id));
    TRY(card == NULL ? ERR_OK : check_card(card));
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_text("rider_id", request->rider_id),
                          sql_text("customer", card == NULL ? "" : card->stripe_customer_id),
                          sql_text("card", card == NULL ? "" : card->stripe_payment_method_id)),
               NULL));
    return reply_with_rider(call, request->rider_id);
}

enum err handle_set_rider_account(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO riders (rider_id, credit_currency, credit_limit) VALUES (@rider_id, @currency, @limit)"
        " ON CONFLICT (rider_id) DO UPDATE SET credit_currency = @currency, credit_limit = @limit";
    const struct context *context = call->context;
    const Flagfall__V1__SetRiderAccountRequest *request = call->request;
    const Flagfall__V1__Money *limit = request->credit_limit;
    TRY(check_subject("rider_id", request->rider_id));
    TRY(limit == NULL ? ERR_OK : check_money(call, "credit_limit", limit, 0));
    TRY(db_run(
        context->db, sql,
        PARAMETERS(sql_text("rider_id", request->rider_id),
                   sql_text_or_null("currency", limit == NULL ? "" : limit->currency_code),
                   sql_if(limit != NULL, sql_integer("limit", limit == NULL ? 0 : limit->minor_units))),
        NULL));
    return reply_with_rider(call, request->rider_id);
}
