/* The list of dispatchers and operators. A trigger ends the sessions that a change takes the right to. */
#include "services/ride/admitting/sessions.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/replies.h"

#include <flagfall/v1/sign_in_service.pb-c.h>

/* So that a slip of the hand cannot leave a fleet with no operator. */
static enum err check_not_caller(const struct rpc_call *call, const char *staff_id) {
    return strcmp(staff_id, call->caller.subject) != 0
               ? ERR_OK
               : FAIL(ERR_WRONG_STATE, "OWN_ROLE", "only another operator can demote or remove you");
}

enum err handle_put_staff_member(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO staff (staff_id, display_name, role) VALUES (@id, @name, @role) "
        "ON CONFLICT (staff_id) DO UPDATE SET display_name = @name, role = @role, removed = false "
        "RETURNING staff_id, display_name, role, removed";
    const struct context *context = call->context;
    const Flagfall__V1__PutStaffMemberRequest *request = call->request;
    enum role role = role_parse(request->role);
    TRY(check_subject("staff_id", request->staff_id));
    TRY(check_name("display_name", request->display_name));
    if (!role_is_staff(role)) {
        return INVALID_FIELD("role must be dispatcher or operator");
    }
    TRY(role == ROLE_OPERATOR ? ERR_OK : check_not_caller(call, request->staff_id));
    TRY(reply_with_row(call, sql,
                       PARAMETERS(sql_text("id", request->staff_id), sql_text("name", request->display_name),
                                  sql_text("role", request->role)),
                       NULL));
    sign_outs_announce(context->sign_outs, context->redis);
    return ERR_OK;
}

static enum err no_such_member(void) {
    return FAIL(ERR_NOT_FOUND, "STAFF_NOT_FOUND", "no member of staff has that staff_id");
}

enum err handle_remove_staff_member(struct rpc_call *call) {
    static const char sql[] =
        "UPDATE staff SET removed = true, display_name = CASE WHEN @erase THEN '' ELSE display_name END "
        "WHERE staff_id = @id RETURNING staff_id, display_name, role, removed";
    const struct context *context = call->context;
    const Flagfall__V1__RemoveStaffMemberRequest *request = call->request;
    TRY(check_subject("staff_id", request->staff_id));
    TRY(check_not_caller(call, request->staff_id));
    TRY(reply_with_row(
        call, sql, PARAMETERS(sql_boolean("erase", request->erase_name), sql_text("id", request->staff_id)),
        no_such_member));
    sign_outs_announce(context->sign_outs, context->redis);
    return ERR_OK;
}

enum err handle_list_staff(struct rpc_call *call) {
    static const char sql[] =
        "SELECT staff_id, display_name, role, removed, staff_id AS page_token FROM staff "
        "WHERE staff_id > @after AND (@with_removed OR NOT removed) ORDER BY staff_id LIMIT @size + 1";
    const Flagfall__V1__ListStaffRequest *request = call->request;
    int size = 0;
    TRY(page_read_size(request->page_size, MAX_PAGE_SIZE, MAX_PAGE_SIZE, &size));
    return reply_with_list(call, sql,
                           PARAMETERS(sql_text("after", request->page_token),
                                      sql_boolean("with_removed", request->include_removed),
                                      sql_integer("size", size)),
                           size);
}
