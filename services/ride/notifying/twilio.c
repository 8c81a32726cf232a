#include "services/ride/notifying/twilio.h"

#include "common/clients/http/http.h"

#include <inttypes.h>
#include <jansson.h>

enum { MAX_REPLY_BYTES = 64 * 1024 };

struct twilio {
    char *url, *authorization, *sender;
    struct http_client *http;
};

static char *escape(const char *text) {
    return g_uri_escape_string(text, NULL, false);
}

enum err twilio_new(const struct notify_settings *settings, struct twilio **out) {
    if (!http_url_is_valid(settings->sms_url)) {
        return INVALID_SETTING("sms-url must be a URL that starts with https:// or http://");
    }
    g_autofree char *account = escape(settings->sms_account), *from = escape(settings->sms_from);
    g_autofree char *login = g_strconcat(settings->sms_account, ":", settings->sms_token, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    bool is_service = g_regex_match_simple("^MG[[:xdigit:]]{32}$", from, 0, 0);
    struct twilio *twilio = *out = g_new(struct twilio, 1);
    *twilio = (struct twilio){
        .url = g_strdup_printf("%s%s2010-04-01/Accounts/%s/Messages.json", settings->sms_url,
                               g_str_has_suffix(settings->sms_url, "/") ? "" : "/", account),
        .authorization = g_strconcat("authorization: Basic ", encoded, NULL),
        .sender = g_strconcat(is_service ? "MessagingServiceSid=" : "From=", from, NULL),
        .http =
            http_client_new((struct http_settings){TWILIO_TIMEOUT_MS, .max_reply_bytes = MAX_REPLY_BYTES}),
    };
    return ERR_OK;
}

void twilio_interrupt(struct twilio *twilio) {
    http_client_interrupt(twilio->http);
}

void twilio_free(struct twilio *twilio) {
    http_client_free(twilio->http);
    g_free(twilio->url);
    g_free(twilio->authorization);
    g_free(twilio->sender);
    g_free(twilio);
}

struct delivery_answer twilio_send(struct twilio *twilio, const char *to, const char *words,
                                   int64_t lifetime_ms) {
    g_autofree char *number = escape(to), *text = escape(words);
    g_autofree char *form = g_strdup_printf("%s&To=%s&Body=%s&ValidityPeriod=%" PRId64, twilio->sender,
                                            number, text, (lifetime_ms + 999) / 1000);
    const char *const headers[] = {twilio->authorization, NULL};
    g_auto(HttpReply) reply = {0};
    if (http_send(twilio->http, (struct http_request){.url = twilio->url, .headers = headers, .body = form},
                  &reply) != ERR_OK) {
        return (struct delivery_answer){0};
    }
    /* Only the code, because the message beside it quotes the phone number. */
    json_auto_t *body = json_loadb(reply.body->str, reply.body->len, 0, NULL);
    err_describe("SMS_REFUSED", "the carrier gave HTTP status %d, with its error %" JSON_INTEGER_FORMAT,
                 reply.status, json_integer_value(json_object_get(body, "code")));
    return (struct delivery_answer){.status = reply.status, .retry_after_ms = reply.retry_after_ms};
}
