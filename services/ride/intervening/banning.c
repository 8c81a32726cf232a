/* PutBan, ListBans and LiftBan. */
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/replies.h"
#include "services/ride/store/snapshots.h"

#include <flagfall/v1/safety_service.pb-c.h>

enum { LEAST_PHONE_DIGITS = 5 };

static enum err check_ban(const Flagfall__V1__Ban *ban) {
    if (ban == NULL || (*ban->rider_id == '\0') == (*ban->phone == '\0')) {
        return INVALID_FIELD("one of ban.rider_id and ban.phone is required, and not both");
    }
    if (*ban->rider_id != '\0') {
        return check_subject("ban.rider_id", ban->rider_id);
    }
    int digits = 0;
    for (const char *each = ban->phone; *each != '\0'; each++) {
        digits += g_ascii_isdigit(*each);
    }
    return digits >= LEAST_PHONE_DIGITS
               ? check_name("ban.phone", ban->phone)
               : INVALID_FIELD("ban.phone must have at least %d of the digits 0 to 9", LEAST_PHONE_DIGITS);
}

enum err handle_put_ban(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO bans (rider_id, phone, driver_id, note, operator_id)"
        " SELECT @rider_id, @phone, @driver_id::text, @note, @operator_id"
        " WHERE @driver_id = '' OR EXISTS (SELECT FROM drivers WHERE driver_id = @driver_id)"
        " ON CONFLICT (subject, driver_id) DO UPDATE SET note = excluded.note RETURNING *";
    const Flagfall__V1__Ban *ban = ((const Flagfall__V1__PutBanRequest *)call->request)->ban;
    TRY(check_ban(ban));
    return reply_with_row(call, sql,
                          PARAMETERS(sql_text("rider_id", ban->rider_id), sql_text("phone", ban->phone),
                                     sql_text("driver_id", ban->driver_id), sql_text("note", ban->note),
                                     sql_text("operator_id", call->caller.subject)),
                          no_such_driver);
}

enum err handle_list_bans(struct rpc_call *call) {
    static const char sql[] =
        "SELECT *, ban_id::text AS page_token FROM bans"
        " WHERE ban_id < @before AND (@rider_id = '' OR subject IN ('rider ' || @rider_id,"
        "   'phone ' || (SELECT phone_key(phone) FROM riders WHERE rider_id = @rider_id)))"
        " ORDER BY ban_id DESC LIMIT @limit";
    const Flagfall__V1__ListBansRequest *request = call->request;
    int page_size = 0;
    int64_t before = 0;
    TRY(page_read_size(request->page_size, USUAL_PAGE_SIZE, MAX_PAGE_SIZE, &page_size));
    TRY(page_read_number(request->page_token, &before));
    return reply_with_list(call, sql,
                           PARAMETERS(sql_integer("before", before != 0 ? before : INT64_MAX),
                                      sql_text("rider_id", request->rider_id),
                                      sql_integer("limit", page_size + 1)),
                           page_size);
}

enum err handle_lift_ban(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__LiftBanRequest *request = call->request;
    if (request->ban_id <= 0) {
        return INVALID_FIELD("ban_id is required: ListBans has it");
    }
    return db_run(context->db, "DELETE FROM bans WHERE ban_id = @ban_id",
                  PARAMETERS(sql_integer("ban_id", request->ban_id)), NULL);
}
