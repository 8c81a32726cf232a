/* Sign-in links: making one, reading one, and using one up. */
#include "common/auth/secret.h"
#include "common/flagfall/wire/values.h"
#include "services/ride/admitting/sessions.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"

#include <flagfall/v1/sign_in_service.pb-c.h>

#define DAY_MS INT64_C(86400000)
enum { MIN_LIFETIME_MS = 1000, MAX_LIFETIME_DAYS = 30, MIN_KEY_BYTES = 16 };

static const char *page_of(enum role role) {
    return role == ROLE_RIDER ? "/ride/" : role == ROLE_DRIVER ? "/driver/" : "/console/";
}

/* Every row comes from an invitation, so tidying here keeps the tables from growing. */
static enum err forget_lapsed(struct db *db) {
    static const char sql[] =
        "WITH lapsed AS (DELETE FROM sessions WHERE session_id = ANY (ARRAY ("
        "  SELECT session_id FROM sessions WHERE expire_time < now() FOR UPDATE SKIP LOCKED))) "
        "DELETE FROM ended_sessions WHERE session_id = ANY (ARRAY (SELECT session_id FROM ended_sessions"
        "  WHERE end_time < now() - " SESSION_REFUSAL_SQL " FOR UPDATE SKIP LOCKED))";
    return db_run(db, sql, NO_PARAMETERS, NULL);
}

enum err handle_create_invitation(struct rpc_call *call) {
    /* The list of staff shows the most that anyone can do, so a link can raise a role but never lowers one.
     */
    static const char sql[] =
        "WITH member AS (INSERT INTO staff (staff_id, role)"
        "  SELECT @subject::text, @role::text WHERE @role IN ('dispatcher', 'operator')"
        "  ON CONFLICT (staff_id) DO UPDATE SET removed = false,"
        "    role = CASE WHEN staff.removed OR @role = 'operator' THEN @role ELSE staff.role END) "
        "INSERT INTO sessions (session_id, role, subject, inviter_id, link_hash, expire_time)"
        "  VALUES (@id, @role, @subject, @inviter, @hash, now() + @lifetime_ms * interval '1 ms') "
        "RETURNING session_id, role, subject, expire_time, " PERSON_NAME_SQL;
    const struct context *context = call->context;
    const Flagfall__V1__CreateInvitationRequest *request = call->request;
    TRY(check_user_role(request->role));
    TRY(check_subject("subject", request->subject));
    int64_t lifetime_ms = request->lifetime != NULL ? wire_duration_ms(request->lifetime) : DAY_MS;
    if (lifetime_ms < MIN_LIFETIME_MS || lifetime_ms > MAX_LIFETIME_DAYS * DAY_MS) {
        return INVALID_FIELD("lifetime must be from a second to %d days", MAX_LIFETIME_DAYS);
    }
    TRY(forget_lapsed(context->db));

    char session_id[UUID_SIZE];
    uuid_make(session_id);
    const char *secret = secret_make(call->arena);
    TRY(reply_with_row(call, sql,
                       PARAMETERS(sql_text("subject", request->subject), sql_text("role", request->role),
                                  sql_uuid("id", session_id), sql_text("inviter", call->caller.subject),
                                  sql_text("hash", secret_hash(call->arena, secret)),
                                  sql_integer("lifetime_ms", lifetime_ms)),
                       NULL));
    Flagfall__V1__Invitation *reply = call->reply;
    reply->url = arena_printf(call->arena, "%s%s#invite=%s", context->site.public_url,
                              page_of(role_parse(request->role)), secret);
    return ERR_OK;
}

static enum err invitation_gone(void) {
    return FAIL(ERR_NOT_FOUND, "INVITATION_GONE",
                "the link has been used, withdrawn or mistyped, or is out of date: ask for a new one");
}

enum err handle_read_invitation(struct rpc_call *call) {
    static const char sql[] = "SELECT role, subject, " PERSON_NAME_SQL " FROM sessions"
                              " WHERE link_hash = @hash AND start_time IS NULL AND expire_time > now()";
    const Flagfall__V1__ReadInvitationRequest *request = call->request;
    const char *hash = NULL;
    TRY(hash_given_secret(call, "secret", request->secret, &hash));
    return reply_with_row(call, sql, PARAMETERS(sql_text("hash", hash)), invitation_gone);
}

/* Without a key, its hash is "", and no repeat matches. */
static enum err hash_key(const struct rpc_call *call, const char *given, const char **out) {
    *out = "";
    if (*given == '\0' && *call->idempotency_key == '\0') {
        return ERR_OK;
    }
    const char *key = NULL;
    TRY(read_idempotency_key(call, given, &key));
    if (strlen(key) < MIN_KEY_BYTES) {
        return INVALID_FIELD("idempotency_key must be random, and at least %d bytes", MIN_KEY_BYTES);
    }
    *out = secret_hash(call->arena, key);
    return ERR_OK;
}

enum err handle_redeem_invitation(struct rpc_call *call) {
    static const char sql[] =
        "UPDATE sessions SET secret_hash = @secret_hash, redeemer_hash = @key_hash, device = @device,"
        "  start_time = coalesce(start_time, now()), last_use_time = now(),"
        "  expire_time = now() + " SESSION_IDLE_SQL " "
        "WHERE link_hash = @link_hash AND expire_time > now()"
        "  AND (start_time IS NULL OR redeemer_hash = @key_hash AND start_time > now() - interval '1 hour') "
        "RETURNING session_id, role, subject, " PERSON_NAME_SQL;
    const Flagfall__V1__RedeemInvitationRequest *request = call->request;
    const char *link_hash = NULL, *key_hash = NULL;
    TRY(hash_given_secret(call, "secret", request->secret, &link_hash));
    TRY(hash_key(call, request->idempotency_key, &key_hash));
    TRY(check_name("device", request->device));

    char *secret = secret_make(call->arena);
    TRY(reply_with_row(call, sql,
                       PARAMETERS(sql_text("secret_hash", secret_hash(call->arena, secret)),
                                  sql_text_or_null("key_hash", key_hash), sql_text("device", request->device),
                                  sql_text("link_hash", link_hash)),
                       invitation_gone));
    ((Flagfall__V1__SessionToken *)call->reply)->session_secret = secret;
    add_session_token(call);
    return ERR_OK;
}
