/* Who is calling, and the deployment's own HS256 tokens that say so. verifier.h checks tokens. */
#pragma once

#include "common/base/err.h"
#include "common/base/id.h"
#include "common/runtime/settings.h"

#include <glib.h>
#include <stdint.h>

/* Bits, so that a method can allow several. */
enum role {
    ROLE_NONE = 0,
    ROLE_RIDER = 1 << 0,
    ROLE_DRIVER = 1 << 1,
    ROLE_OPERATOR = 1 << 2,
    ROLE_DISPATCHER = 1 << 3, /* Books and moves rides, and cannot touch money or people's records. */
    ROLE_GATEWAY = 1 << 4,    /* Flagfall's own services, which sign their tokens themselves. */
    ROLE_MATCHER = 1 << 5,
    ROLE_RIDE = 1 << 6,
};
enum {
    STAFF_ROLES = ROLE_OPERATOR | ROLE_DISPATCHER,
    USER_ROLES = ROLE_RIDER | ROLE_DRIVER | STAFF_ROLES,
    SERVICE_ROLES = ROLE_GATEWAY | ROLE_MATCHER | ROLE_RIDE,
};

static inline bool role_is_staff(enum role role) {
    return (role & STAFF_ROLES) != 0;
}

/* The `role` claim. ROLE_NONE is "", and so is any name that is not a role. */
const char *role_name(enum role role);
enum role role_parse(const char *name);

struct identity {
    enum role role;
    char subject[SUBJECT_SIZE];
    char session_id[UUID_SIZE]; /* "" unless the token is of one of Flagfall's own sessions. */
    int64_t expire_ms;
};

struct auth_settings {
    const char *secret, *issuer, *audience;
};
extern const struct setting auth_setting_rows[];

/* The names in `audience`, which has commas between them. The caller frees them. */
GStrv auth_audiences(const struct auth_settings *settings);

/* Refuses a secret that is short enough to guess, and an empty audience. */
MUST_USE enum err auth_check_settings(const struct auth_settings *settings);

/* The caller frees the token with g_free. */
char *auth_sign(const struct auth_settings *settings, enum role role, const char *subject,
                int64_t lifetime_s);
/* The same, for a token that stops working when that session ends. */
char *auth_sign_session(const struct auth_settings *settings, enum role role, const char *subject,
                        const char *session_id, int64_t lifetime_s);
/* Fails as a session that has ended does. */
enum err auth_session_ended(void);
