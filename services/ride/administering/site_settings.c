#include "services/ride/administering/site_settings.h"

#include <glib.h>

#define FIELD(name) .offset = offsetof(struct site_settings, name)
const struct setting site_setting_rows[] = {
    {"fleet-name", SETTING_TEXT, FIELD(name), .fallback = "",
     .help = "The name on the pages, and in text messages."},
    {"fleet-phone", SETTING_TEXT, FIELD(phone), .fallback = "",
     .help = "The desk's number, which riders and drivers are offered to call."},
    {"locale", SETTING_TEXT, FIELD(locale), .fallback = "en",
     .help =
         "A language and a country, such as fr-MC, for words, dates, money, distances and phone numbers."},
    {"public-url", SETTING_TEXT, FIELD(public_url), .fallback = "",
     .help = "Where people reach flagfall-http, such as https://taxi.example.com. Links start with it."},
    {"link-lifetime-ms", SETTING_INTEGER, FIELD(link_lifetime_ms), .fallback = "86400000", .min = 0,
     .max = 2592000000, .help = "How long after a ride's end its link still shows it."},
    {"oidc-issuer", SETTING_TEXT, FIELD(oidc_issuer), .fallback = "", .needs = {"oidc-client-id"},
     .help =
         "The OpenID Connect provider that the pages offer. flagfall-http needs it too. Its access tokens "
         "are checked by the jwks- and jwt- settings."},
    {"oidc-client-id", SETTING_TEXT, FIELD(oidc_client_id), .fallback = "", .needs = {"oidc-issuer"},
     .help = "A client with no secret, whose redirect URIs are the pages: /console/, /driver/ and /ride/."},
    {"oidc-scope", SETTING_TEXT, FIELD(oidc_scope), .fallback = "openid offline_access",
     .help = "What the pages ask for. Without a refresh token, people sign in again when a token expires."},
    {"oidc-resource", SETTING_TEXT, FIELD(oidc_resource), .fallback = "",
     .help = "The API's name, for a provider that wants it as the resource parameter."},
    {0},
};

enum err site_settings_check(const struct site_settings *settings) {
    if (!g_utf8_validate(settings->name, -1, NULL) || !g_utf8_validate(settings->phone, -1, NULL)) {
        return INVALID_SETTING("fleet-name and fleet-phone must be UTF-8");
    }
    if (!g_regex_match_simple("^[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2})?\\z", settings->locale, G_REGEX_RAW,
                              0)) {
        return INVALID_SETTING("locale must be like en, en-GB or fr-MC");
    }
    if (!g_regex_match_simple("^(https?://[!-~]+(?<!/))?\\z", settings->public_url, G_REGEX_RAW, 0)) {
        return INVALID_SETTING("public-url must be like https://taxi.example.com, with no final slash");
    }
    if (!g_regex_match_simple("^(https://[!-~]+|http://(127\\.0\\.0\\.1|localhost)(:\\d+)?(/[!-~]*)?)?\\z",
                              settings->oidc_issuer, G_REGEX_RAW, 0)) {
        return INVALID_SETTING("oidc-issuer must be an https URL, or http on 127.0.0.1 or localhost");
    }
    g_autofree char *asked =
        g_strconcat(settings->oidc_client_id, settings->oidc_scope, settings->oidc_resource, NULL);
    if (!g_str_is_ascii(asked) ||
        !g_regex_match_simple("(^| )openid( |$)", settings->oidc_scope, G_REGEX_RAW, 0)) {
        return INVALID_SETTING("the oidc- settings must be ASCII, and oidc-scope must have openid");
    }
    return ERR_OK;
}
