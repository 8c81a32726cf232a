/* Checks bearer tokens.
 *
 * The services' own roles are believed only under HS256 with the deployment's secret, so an identity provider
 * can never vouch for them. Users' roles are believed only under the algorithms that the settings name,
 * or in the tokens of Flagfall's own sessions. */
#pragma once

#include "common/auth/auth.h"
#include "common/auth/keyring.h"

/* How users' tokens are signed, and read. */
struct verifier_settings {
    const char *algorithms; /* "" is RS256 and ES256 with a key set, and HS256 without. */
    struct keyring_settings key_set;
    const char *role_claim; /* NULL or "" is "role". */
};
extern const struct setting verifier_setting_rows[];

/* Whether a user may call with a token from auth_sign. Fails with a message that says what to change. */
MUST_USE enum err verifier_settings_allow_hs256(const struct verifier_settings *users);

struct verifier;

/* Borrows `auth`, and the texts in `users`. With `users` NULL, only services can call. */
MUST_USE enum err verifier_new(const struct auth_settings *auth, const struct verifier_settings *users,
                               struct verifier **out);
void verifier_free(struct verifier *verifier);

/* Checks the algorithm, signature, issuer, audience and times. From any thread, and never waits. Fails with
 * ERR_UNAUTHENTICATED, or with ERR_UNAVAILABLE while the key set has no keys. It checks the session too. */
MUST_USE enum err verifier_check(struct verifier *verifier, const char *token, struct identity *out);

/* These two are for any thread. The list is copied, and replaces the last. Until the first, sessions' tokens
 * are ERR_UNAVAILABLE, so that a restart brings none back. */
void verifier_set_ended_sessions(struct verifier *verifier, char *const *session_ids, size_t count);
MUST_USE enum err verifier_check_session(struct verifier *verifier, const char *session_id);
