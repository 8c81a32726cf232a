#include "common/auth/auth.h"

#include "common/auth/jwt.h"

enum { MIN_SECRET_BYTES = 32 }; /* RFC 7518 asks for a key as long as the hash. */

#define FIELD(name) .offset = offsetof(struct auth_settings, name)
const struct setting auth_setting_rows[] = {
    {"jwt-secret", SETTING_SECRET, FIELD(secret),
     .help = "The HS256 key, of at least 32 bytes. The services sign their own tokens with it."},
    {"jwt-issuer", SETTING_TEXT, FIELD(issuer), .fallback = "flagfall",
     .help = "The iss claim that tokens must have."},
    {"jwt-audience", SETTING_TEXT, FIELD(audience), .fallback = "flagfall",
     .help = "The audiences, with commas, of which a token must name one. The services sign for the first."},
    {0},
};

static const struct {
    enum role role;
    const char *name;
} roles[] = {
    {ROLE_RIDER, "rider"},           {ROLE_DRIVER, "driver"},   {ROLE_OPERATOR, "operator"},
    {ROLE_GATEWAY, "gateway"},       {ROLE_MATCHER, "matcher"}, {ROLE_RIDE, "ride"},
    {ROLE_DISPATCHER, "dispatcher"},
};

const char *role_name(enum role role) {
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (roles[i].role == role) {
            return roles[i].name;
        }
    }
    return "";
}

enum role role_parse(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (strcmp(roles[i].name, name) == 0) {
            return roles[i].role;
        }
    }
    return ROLE_NONE;
}

GStrv auth_audiences(const struct auth_settings *settings) {
    GStrv audiences = g_strsplit(settings->audience, ",", -1);
    for (char **audience = audiences; *audience != NULL; audience++) {
        g_strstrip(*audience);
    }
    return audiences;
}

enum err auth_check_settings(const struct auth_settings *settings) {
    if (strlen(settings->secret) < MIN_SECRET_BYTES) {
        return INVALID_SETTING("FLAGFALL_JWT_SECRET must be at least %d bytes", MIN_SECRET_BYTES);
    }
    g_auto(GStrv) audiences = auth_audiences(settings);
    if (*audiences == NULL || g_strv_contains((const char *const *)audiences, "")) {
        return INVALID_SETTING("jwt-audience must be one name, or several with a comma between each two");
    }
    return ERR_OK;
}

char *auth_sign_session(const struct auth_settings *settings, enum role role, const char *subject,
                        const char *session_id, int64_t lifetime_s) {
    g_auto(GStrv) audiences = auth_audiences(settings);
    struct jwt_key key = {settings->secret, settings->issuer, (const char *const *)audiences, NULL};
    struct jwt_claims claims = {.expire_s = g_get_real_time() / G_USEC_PER_SEC + lifetime_s};
    g_strlcpy(claims.subject, subject, sizeof claims.subject);
    return jwt_sign(&key, &claims, role_name(role), session_id);
}

char *auth_sign(const struct auth_settings *settings, enum role role, const char *subject,
                int64_t lifetime_s) {
    return auth_sign_session(settings, role, subject, "", lifetime_s);
}

enum err auth_session_ended(void) {
    return FAIL(ERR_UNAUTHENTICATED, "SESSION_ENDED", "the session has ended: sign in again");
}
