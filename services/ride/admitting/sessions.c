/* Sessions: renewing, listing and ending them. To end one is to delete its row, which a trigger notes. */
#include "services/ride/admitting/sessions.h"

#include "common/auth/secret.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/replies.h"

#include <flagfall/v1/sign_in_service.pb-c.h>

enum err check_user_role(const char *role) {
    return (role_parse(role) & USER_ROLES) != 0
               ? ERR_OK
               : INVALID_FIELD("role must be rider, driver, dispatcher or operator");
}

enum err hash_given_secret(const struct rpc_call *call, const char *field, const char *secret,
                           const char **out) {
    *out = secret_hash(call->arena, secret);
    return *secret != '\0' ? ERR_OK : INVALID_FIELD("%s is required", field);
}

void add_session_token(struct rpc_call *call) {
    const struct context *context = call->context;
    Flagfall__V1__SessionToken *reply = call->reply;
    g_autofree char *token =
        auth_sign_session(context->auth, role_parse(reply->identity->role), reply->identity->subject,
                          reply->session_id, SESSION_TOKEN_LIFETIME_S);
    reply->token = arena_text(call->arena, token);
    reply->lifetime = wire_duration(call->arena, SESSION_TOKEN_LIFETIME_S * INT64_C(1000));
}

enum err handle_renew_session(struct rpc_call *call) {
    static const char sql[] =
        "UPDATE sessions SET last_use_time = now(), expire_time = now() + " SESSION_IDLE_SQL ","
        "  link_hash = NULL, redeemer_hash = NULL WHERE secret_hash = @hash AND expire_time > now() "
        "RETURNING session_id, role, subject, " PERSON_NAME_SQL;
    const Flagfall__V1__SessionSecret *request = call->request;
    const char *hash = NULL;
    TRY(hash_given_secret(call, "session_secret", request->session_secret, &hash));
    TRY(reply_with_row(call, sql, PARAMETERS(sql_text("hash", hash)), auth_session_ended));
    add_session_token(call);
    return ERR_OK;
}

enum err handle_get_identity(struct rpc_call *call) {
    static const char sql[] = "SELECT role, subject, " PERSON_NAME_SQL
                              " FROM (VALUES (@role::text, @subject::text)) AS sessions (role, subject)";
    return reply_with_row(
        call, sql,
        PARAMETERS(sql_text("role", role_name(call->caller.role)), sql_text("subject", call->caller.subject)),
        NULL);
}

enum err handle_list_sessions(struct rpc_call *call) {
    static const char sql[] =
        "SELECT *, session_id AS page_token, session_id::text = @current AS is_current FROM ("
        "  SELECT session_id, role, subject, inviter_id, invite_time, start_time, last_use_time, expire_time,"
        "    device, " PERSON_NAME_SQL " FROM sessions WHERE session_id < @before AND expire_time > now()"
        "    AND @role IN ('', role) AND @subject IN ('', subject)) AS listed "
        "WHERE strpos(lower(concat(display_name, ' ', subject)), lower(@query)) > 0 "
        "ORDER BY session_id DESC LIMIT @size + 1";
    const Flagfall__V1__ListSessionsRequest *request = call->request;
    struct page page;
    TRY(page_read(request->page_size, request->page_token, &page));
    TRY(*request->role == '\0' ? ERR_OK : check_user_role(request->role));
    return reply_with_list(call, sql,
                           PARAMETERS(sql_text("current", call->caller.session_id),
                                      sql_uuid("before", page.before), sql_text("role", request->role),
                                      sql_text("subject", request->subject),
                                      sql_text("query", request->query), sql_integer("size", page.size)),
                           page.size);
}

#define END_SESSIONS(condition)                                                                              \
    "WITH ended AS (DELETE FROM sessions WHERE " condition " RETURNING 1) SELECT count(*) FROM ended"

static enum err end_sessions(struct rpc_call *call, const char *sql, const struct parameter *parameters) {
    const struct context *context = call->context;
    const Flagfall__V1__EndedSessions *reply = call->reply;
    TRY(reply_with_row(call, sql, parameters, NULL));
    if (reply->count > 0) {
        sign_outs_announce(context->sign_outs, context->redis);
    }
    return ERR_OK;
}

enum err handle_sign_out(struct rpc_call *call) {
    const Flagfall__V1__SessionSecret *request = call->request;
    const char *hash = NULL;
    TRY(hash_given_secret(call, "session_secret", request->session_secret, &hash));
    return end_sessions(call, END_SESSIONS("secret_hash = @hash"), PARAMETERS(sql_text("hash", hash)));
}

enum err handle_end_sessions(struct rpc_call *call) {
    const Flagfall__V1__EndSessionsRequest *request = call->request;
    bool names_person = *request->role != '\0' || *request->subject != '\0';
    if (names_person == (*request->session_id != '\0')) {
        return INVALID_FIELD("give session_id, or role and subject, and not both");
    }
    if (names_person) {
        TRY(check_user_role(request->role));
        TRY(check_subject("subject", request->subject));
        return end_sessions(
            call, END_SESSIONS("subject = @subject AND role = @role"),
            PARAMETERS(sql_text("subject", request->subject), sql_text("role", request->role)));
    }
    if (!uuid_is_valid(request->session_id)) {
        return INVALID_FIELD("session_id must be one that ListSessions gave");
    }
    return end_sessions(call, END_SESSIONS("session_id = @id"),
                        PARAMETERS(sql_uuid("id", request->session_id)));
}

enum err sessions_read_ended(void *db, const char *digest, struct arena *arena, EndedSignIns **out) {
    static const char sql[] = "SELECT digest, CASE WHEN digest <> @digest THEN ids END AS session_ids FROM ("
                              "  SELECT jsonb_agg(session_id ORDER BY session_id) AS ids FROM ended_sessions"
                              "  WHERE end_time > now() - " SESSION_REFUSAL_SQL ") AS ended,"
                              "  encode(sha256(concat(ids)::bytea), 'hex') AS digest";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_text("digest", digest)), &rows));
    *out = wire_new(arena, &flagfall__internal__v1__ended_sign_ins__descriptor);
    fill_from_row(*out, rows_at(rows, 0), arena);
    return ERR_OK;
}

/* Never from this replica's memory, which may not have heard what the gateway just has. */
enum err handle_list_ended_sign_ins(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__Internal__V1__ListEndedSignInsRequest *request = call->request;
    EndedSignIns *ended = NULL;
    TRY(sessions_read_ended(context->db, request->digest, call->arena, &ended));
    call->reply = ended;
    return ERR_OK;
}
