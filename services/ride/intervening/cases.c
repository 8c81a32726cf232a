/* Notes on rides, and cases. A rating makes its own, in administering/ratings.c. */
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/replies.h"
#include "services/ride/store/rides.h"

#include <flagfall/v1/case_service.pb-c.h>

enum { MAX_NOTES = 200 };

#define KIND(name) FLAGFALL__V1__CASE_KIND__CASE_KIND_##name
#define STATE(name) FLAGFALL__V1__CASE_STATE__CASE_STATE_##name

/* clang-format off */

/* Of `chosen`, which are rows of `cases`. */
#define SHOW_CASES \
    "SELECT chosen.*, CASE WHEN close_time IS NULL THEN 'OPEN' ELSE 'CLOSED' END AS state, case_id::text AS page_token," \
    "  people.* FROM chosen, LATERAL (" \
    "  SELECT coalesce(nullif(passenger_name, ''), riders.display_name) AS passenger_name," \
    "    coalesce(nullif(passenger_phone, ''), riders.phone) AS passenger_phone," \
    "    drivers.display_name AS driver_name, call_sign AS driver_call_sign" \
    "  FROM rides LEFT JOIN ride_details USING (ride_id) LEFT JOIN riders USING (rider_id)" \
    "    LEFT JOIN drivers ON drivers.driver_id = rides.driver_id AND accept_time IS NOT NULL" \
    "  WHERE ride_id = chosen.ride_id LIMIT 1) AS people ORDER BY case_id DESC"

#define LIST_CASES(condition) \
    "WITH chosen AS (SELECT * FROM cases WHERE (@before = 0 OR case_id < @before) AND " condition \
    "  ORDER BY case_id DESC LIMIT @limit) " SHOW_CASES

/* A repeat changes nothing, but returns the row. */
#define UNLESS_REPEATED " ON CONFLICT (ride_id, idempotency_key) DO UPDATE SET idempotency_key = @key RETURNING *"

/* clang-format on */

static enum err check_ride(struct rpc_call *call, const char *ride_id) {
    const struct context *context = call->context;
    struct ride ride;
    return store_load(context->db, ride_id, call->arena, &ride);
}

static enum err read_text(struct rpc_call *call, const char *field, const char *given, const char **out) {
    *out = g_strstrip(arena_text(call->arena, given));
    return **out == '\0' ? INVALID_FIELD("%s is required", field) : ERR_OK;
}

/* What a note and a case both begin with. */
struct entry {
    const char *ride_id, *text, *key;
};

#define ENTRY_PARAMETERS(call, entry)                                                                        \
    sql_uuid("ride_id", (entry).ride_id), sql_text("key", (entry).key), sql_text("text", (entry).text),      \
        sql_text("role", role_name((call)->caller.role)), sql_text("author", (call)->caller.subject)

static enum err read_entry(struct rpc_call *call, struct entry given, struct entry *out) {
    out->ride_id = given.ride_id;
    TRY(read_text(call, "text", given.text, &out->text));
    TRY(read_idempotency_key(call, given.key, &out->key));
    return check_ride(call, given.ride_id);
}

static enum err too_many_notes(void) {
    return FAIL(ERR_WRONG_STATE, "TOO_MANY_NOTES", "the ride has %d notes, which is the limit", MAX_NOTES);
}

enum err handle_add_ride_note(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO office_notes (ride_id, idempotency_key, text, author_role, author_id)"
        " SELECT @ride_id, @key::text, @text, @role, @author WHERE @most > (SELECT count(*) FROM office_notes"
        "  WHERE ride_id = @ride_id AND idempotency_key IS DISTINCT FROM @key)" UNLESS_REPEATED;
    const Flagfall__V1__AddRideNoteRequest *request = call->request;
    struct entry entry = {0};
    TRY(read_entry(call, (struct entry){request->ride_id, request->text, request->idempotency_key}, &entry));
    return reply_with_row(
        call, sql, PARAMETERS(ENTRY_PARAMETERS(call, entry), sql_integer("most", MAX_NOTES)), too_many_notes);
}

enum err handle_list_ride_notes(struct rpc_call *call) {
    const Flagfall__V1__ListRideNotesRequest *request = call->request;
    TRY(check_ride(call, request->ride_id));
    return reply_with_list(call, "SELECT * FROM office_notes WHERE ride_id = @ride_id ORDER BY note_id",
                           PARAMETERS(sql_uuid("ride_id", request->ride_id)), INT_MAX);
}

enum err handle_open_case(struct rpc_call *call) {
    static const char sql[] =
        "WITH chosen AS (INSERT INTO cases (ride_id, idempotency_key, text, author_role, author_id, kind)"
        " VALUES (@ride_id, @key, @text, @role, @author, @kind)" UNLESS_REPEATED ") " SHOW_CASES;
    const Flagfall__V1__OpenCaseRequest *request = call->request;
    if (request->kind != KIND(COMPLAINT) && request->kind != KIND(LOST_PROPERTY)) {
        return INVALID_FIELD("kind must be a complaint or lost property");
    }
    struct entry entry = {0};
    TRY(read_entry(call, (struct entry){request->ride_id, request->text, request->idempotency_key}, &entry));
    const char *kind = request->kind == KIND(COMPLAINT) ? "COMPLAINT" : "LOST_PROPERTY";
    return reply_with_row(call, sql, PARAMETERS(ENTRY_PARAMETERS(call, entry), sql_text("kind", kind)), NULL);
}

static enum err no_such_case(void) {
    return FAIL(ERR_NOT_FOUND, "CASE_NOT_FOUND", "there is no case with that case_id");
}

enum err handle_close_case(struct rpc_call *call) {
    static const char sql[] =
        "WITH chosen AS (UPDATE cases SET outcome = coalesce(outcome, @outcome), closer_id = "
        "coalesce(closer_id, @closer),"
        " close_time = coalesce(close_time, now()) WHERE case_id = @case_id RETURNING *) " SHOW_CASES;
    const Flagfall__V1__CloseCaseRequest *request = call->request;
    const Flagfall__V1__Case *closed = call->reply;
    const char *outcome = NULL;
    TRY(read_text(call, "outcome", request->outcome, &outcome));
    TRY(reply_with_row(call, sql,
                       PARAMETERS(sql_integer("case_id", request->case_id), sql_text("outcome", outcome),
                                  sql_text("closer", call->caller.subject)),
                       no_such_case));
    bool is_own =
        strcmp(closed->closer_id, call->caller.subject) == 0 && strcmp(closed->outcome, outcome) == 0;
    return is_own ? ERR_OK
                  : FAIL(ERR_WRONG_STATE, "CASE_CLOSED", "%s has closed the case already", closed->closer_id);
}

/* One for each index. */
static const char *statement_for(const Flagfall__V1__ListCasesRequest *request) {
    if (*request->ride_id != '\0') {
        return LIST_CASES("ride_id = @ride_id AND (@is_open AND close_time IS NULL OR @is_closed AND "
                          "close_time IS NOT NULL)");
    }
    return request->state == STATE(OPEN) ? LIST_CASES("close_time IS NULL")
                                         : LIST_CASES("(@is_open OR close_time IS NOT NULL)");
}

enum err handle_list_cases(struct rpc_call *call) {
    const Flagfall__V1__ListCasesRequest *request = call->request;
    int page_size = 0;
    int64_t before = 0;
    TRY(check_range("state", request->state, STATE(UNSPECIFIED), STATE(CLOSED)));
    TRY(page_read_size(request->page_size, USUAL_PAGE_SIZE, MAX_PAGE_SIZE, &page_size));
    TRY(page_read_number(request->page_token, &before));
    TRY(*request->ride_id == '\0' ? ERR_OK : check_ride(call, request->ride_id));
    TRY(reply_with_list(call, statement_for(request),
                        PARAMETERS(sql_integer("before", before), sql_uuid("ride_id", request->ride_id),
                                   sql_boolean("is_open", request->state != STATE(CLOSED)),
                                   sql_boolean("is_closed", request->state != STATE(OPEN)),
                                   sql_integer("limit", page_size + 1)),
                        page_size));
    return reply_with_row(call, "SELECT count(*) AS open_count FROM cases WHERE close_time IS NULL",
                          NO_PARAMETERS, NULL);
}
