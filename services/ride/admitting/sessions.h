/* What links and sessions share. */
#pragma once

#include "common/flagfall/live/sign_outs.h"
#include "services/ride/context.h"

/* A session lapses when it has not been renewed for this long. */
#define SESSION_IDLE_SQL "interval '30 days'"
/* An ended session is refused for a token's life, and as long again for clocks that differ. */
#define SESSION_REFUSAL_SQL "interval '2 hours'"
enum { SESSION_TOKEN_LIFETIME_S = 3600 };

/* The column display_name, for a row that is called `sessions` and has a role and a subject. */
#define PERSON_NAME_SQL                                                                                      \
    "CASE sessions.role WHEN 'rider' THEN (SELECT display_name FROM riders WHERE rider_id = subject)"        \
    "  WHEN 'driver' THEN (SELECT display_name FROM drivers WHERE driver_id = subject)"                      \
    "  ELSE (SELECT display_name FROM staff WHERE staff_id = subject) END AS display_name"

MUST_USE enum err check_user_role(const char *role);
MUST_USE enum err hash_given_secret(const struct rpc_call *call, const char *field, const char *secret,
                                    const char **out);
/* Signs a token for the role, subject and session_id that the call's SessionToken has been filled with. */
void add_session_token(struct rpc_call *call);

/* A sign_out_source's function. Its context is the struct db. */
MUST_USE enum err sessions_read_ended(void *db, const char *digest, struct arena *arena, EndedSignIns **out);
