#include "common/auth/verifier.h"

#include "common/auth/jwt.h"
#include "common/base/lock.h"

#define OWN_ROLE_CLAIM "role"

#define FIELD(name) .offset = offsetof(struct verifier_settings, name)
const struct setting verifier_setting_rows[] = {
    {"jwt-algorithms", SETTING_TEXT, FIELD(algorithms), .fallback = "",
     .help =
         "Which of HS256, RS256 and ES256 users' tokens may have, with commas. The default is RS256,ES256 "
         "with a key set, and HS256 without."},
    {"jwt-role-claim", SETTING_TEXT, FIELD(role_claim), .fallback = OWN_ROLE_CLAIM,
     .help = "The claim that has a user's role, as text or in a list: roles for Entra, cognito:groups for "
             "Cognito."},
    {"jwks-url", SETTING_TEXT, FIELD(key_set.url), .fallback = "",
     .help = "Where the identity provider publishes its key set, for RS256 and ES256."},
    {"jwks-ca-file", SETTING_FILE, FIELD(key_set.ca_file), .fallback = "", .needs = {"jwks-url"},
     .help = "The CA of jwks-url's certificate, as PEM, if it is not a public one."},
    {"jwks-file", SETTING_FILE, FIELD(key_set.file), .fallback = "",
     .help = "A file with the key set, in place of jwks-url."},
    {"jwks-refresh-ms", SETTING_INTEGER, FIELD(key_set.refresh_ms), .fallback = "60000",
     .min = KEYRING_READ_GAP_MS, .max = 86400000,
     .help = "How often the key set is read, and so how long a key works after its removal."},
    {0},
};

/* Bits, so that users can be allowed several. */
enum algorithm { ALGORITHM_UNKNOWN = 0, HS256 = 1 << 0, RS256 = 1 << 1, ES256 = 1 << 2 };
enum { KEY_SET_ALGORITHMS = RS256 | ES256 };

struct verifier {
    const struct auth_settings *auth;
    GStrv audiences;
    const char *role_claim;
    unsigned user_algorithms;
    struct keyring *keyring; /* If they include one of KEY_SET_ALGORITHMS. */

    pthread_mutex_t mutex;
    GHashTable *ended_sessions; /* Their ids. NULL until they are known. */
};

static enum algorithm algorithm_parse(const char *name) {
    return strcmp(name, "HS256") == 0   ? HS256
           : strcmp(name, "RS256") == 0 ? RS256
           : strcmp(name, "ES256") == 0 ? ES256
                                        : ALGORITHM_UNKNOWN;
}

static bool has_key_set(const struct verifier_settings *users) {
    return *users->key_set.url != '\0' || *users->key_set.file != '\0';
}

static enum err read_algorithms(const struct verifier_settings *users, unsigned *out) {
    if (*users->algorithms == '\0') {
        *out = has_key_set(users) ? KEY_SET_ALGORITHMS : HS256;
        return ERR_OK;
    }
    unsigned algorithms = 0;
    g_auto(GStrv) names = g_strsplit(users->algorithms, ",", -1);
    for (char **name = names; *name != NULL; name++) {
        enum algorithm algorithm = algorithm_parse(g_strstrip(*name));
        if (algorithm == ALGORITHM_UNKNOWN) {
            return INVALID_SETTING("jwt-algorithms has \"%s\", but can have only HS256, RS256 and ES256",
                                   *name);
        }
        algorithms |= algorithm;
    }
    *out = algorithms;
    return ERR_OK;
}

enum err verifier_settings_allow_hs256(const struct verifier_settings *users) {
    unsigned algorithms = 0;
    TRY(read_algorithms(users, &algorithms));
    if ((algorithms & HS256) == 0) {
        return INVALID_SETTING(
            "users' tokens must come from the identity provider. For tokens made here to work too, "
            "FLAGFALL_JWT_ALGORITHMS must include HS256");
    }
    return ERR_OK;
}

static enum err admit_users(struct verifier *verifier, const struct verifier_settings *users) {
    if (setting_has_text(users->role_claim)) {
        verifier->role_claim = users->role_claim;
    }
    TRY(read_algorithms(users, &verifier->user_algorithms));
    bool needs_key_set = (verifier->user_algorithms & KEY_SET_ALGORITHMS) != 0;
    if (needs_key_set && !has_key_set(users)) {
        return INVALID_SETTING("RS256 and ES256 in jwt-algorithms need jwks-url or jwks-file");
    }
    if (!needs_key_set && has_key_set(users)) {
        return INVALID_SETTING("a key set needs RS256 or ES256 in jwt-algorithms");
    }
    return needs_key_set ? keyring_new(&users->key_set, &verifier->keyring) : ERR_OK;
}

enum err verifier_new(const struct auth_settings *auth, const struct verifier_settings *users,
                      struct verifier **out) {
    struct verifier verifier = {.auth = auth, .role_claim = OWN_ROLE_CLAIM};
    if (users != NULL) {
        TRY(admit_users(&verifier, users));
    }
    verifier.audiences = auth_audiences(auth);
    *out = g_memdup2(&verifier, sizeof verifier);
    pthread_mutex_init(&(*out)->mutex, NULL);
    return ERR_OK;
}

void verifier_free(struct verifier *verifier) {
    if (verifier != NULL) {
        keyring_free(verifier->keyring);
        g_strfreev(verifier->audiences);
        g_clear_pointer(&verifier->ended_sessions, g_hash_table_unref);
        g_free(verifier);
    }
}

static enum err read_claims(struct verifier *verifier, const struct jwt_token *token,
                            enum algorithm algorithm, struct jwt_claims *out) {
    if ((algorithm & (verifier->user_algorithms | HS256)) == 0) {
        return FAIL(ERR_UNAUTHENTICATED, "TOKEN_INVALID",
                    "the token is not valid: it is not signed with an algorithm that this deployment takes");
    }
    g_autoptr(EVP_PKEY) public_key = NULL;
    if (algorithm != HS256) {
        TRY(keyring_find(verifier->keyring, jwt_algorithm(token), jwt_key_id(token), &public_key));
    }
    struct jwt_key key = {verifier->auth->secret, verifier->auth->issuer,
                          (const char *const *)verifier->audiences, public_key};
    return jwt_verify(&key, token, out);
}

/* As bits. Names that are not roles are passed over, since a provider's list has other uses too. */
static unsigned roles_in(const struct jwt_token *token, const char *claim) {
    unsigned roles = 0;
    g_auto(GStrv) names = jwt_texts(token, claim);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        roles |= role_parse(*name);
    }
    return roles;
}

/* What auth_sign makes is good whatever the setting, but a provider's other claims count for nothing: its
 * users may be able to write them. */
static unsigned granted_roles(const struct verifier *verifier, const struct jwt_token *token,
                              enum algorithm algorithm) {
    unsigned roles = roles_in(token, verifier->role_claim) & USER_ROLES;
    return roles == 0 && algorithm == HS256 ? roles_in(token, OWN_ROLE_CLAIM) : roles;
}

/* An operator can do all that a dispatcher can. Any other two roles make one call mean two things, such as
 * whose balance to show or whether a cancellation costs a fee, so none is guessed at. */
static enum err read_role(const struct verifier *verifier, const struct jwt_token *token,
                          enum algorithm algorithm, bool has_session, enum role *out) {
    unsigned roles = granted_roles(verifier, token, algorithm);
    roles = roles == STAFF_ROLES ? ROLE_OPERATOR : roles;
    if (roles == 0) {
        return FAIL(ERR_UNAUTHENTICATED, "TOKEN_INVALID",
                    "the token's %s claim must have one role: rider, driver, dispatcher or operator",
                    verifier->role_claim);
    }
    if ((roles & (roles - 1)) != 0) {
        return FAIL(
            ERR_UNAUTHENTICATED, "TOKEN_INVALID",
            "the token's %s claim has several roles, and must have only the one that this app acts in",
            verifier->role_claim);
    }
    bool is_service = (roles & SERVICE_ROLES) != 0;
    if (!is_service && !has_session && (algorithm & verifier->user_algorithms) == 0) {
        return FAIL(ERR_UNAUTHENTICATED, "TOKEN_INVALID",
                    "the token is not valid: this deployment does not take HS256 from users");
    }
    *out = (enum role)roles;
    return ERR_OK;
}

void verifier_set_ended_sessions(struct verifier *verifier, char *const *session_ids, size_t count) {
    GHashTable *ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        g_hash_table_add(ended, g_strdup(session_ids[i]));
    }
    pthread_mutex_lock(&verifier->mutex);
    g_autoptr(GHashTable) previous = verifier->ended_sessions;
    verifier->ended_sessions = ended;
    pthread_mutex_unlock(&verifier->mutex);
}

enum err verifier_check_session(struct verifier *verifier, const char *session_id) {
    if (*session_id == '\0') {
        return ERR_OK;
    }
    LOCKED(&verifier->mutex);
    if (verifier->ended_sessions == NULL) {
        return FAIL(ERR_UNAVAILABLE, "SESSIONS_UNKNOWN",
                    "this server has yet to learn which sessions have ended");
    }
    return g_hash_table_contains(verifier->ended_sessions, session_id) ? auth_session_ended() : ERR_OK;
}

/* Only Flagfall begins sessions, so the claim means nothing in a provider's token. */
static void read_session(const struct jwt_token *token, enum algorithm algorithm, char out[UUID_SIZE]) {
    g_auto(GStrv) ids = algorithm == HS256 ? jwt_texts(token, JWT_SESSION_CLAIM) : NULL;
    g_strlcpy(out, ids != NULL && *ids != NULL ? *ids : "", UUID_SIZE);
}

enum err verifier_check(struct verifier *verifier, const char *token, struct identity *out) {
    g_autoptr(JwtToken) decoded = NULL;
    TRY(jwt_decode(token, &decoded));
    enum algorithm algorithm = algorithm_parse(jwt_algorithm(decoded));
    struct jwt_claims claims;
    TRY(read_claims(verifier, decoded, algorithm, &claims));

    struct identity caller = {.expire_ms = claims.expire_s * 1000};
    read_session(decoded, algorithm, caller.session_id);
    bool has_session = verifier->user_algorithms != 0 && *caller.session_id != '\0';
    TRY(read_role(verifier, decoded, algorithm, has_session, &caller.role));
    if (claims.subject[0] == '\0' || !g_utf8_validate(claims.subject, -1, NULL)) {
        return FAIL(ERR_UNAUTHENTICATED, "TOKEN_INVALID",
                    "the token's sub claim must be UTF-8 and not empty");
    }
    TRY(verifier_check_session(verifier, caller.session_id));
    g_strlcpy(caller.subject, claims.subject, sizeof caller.subject);
    *out = caller;
    return ERR_OK;
}
