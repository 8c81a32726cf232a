#include "common/flagfall/routing/osrm.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/worker.h"
#include "common/clients/http/http.h"
#include "common/runtime/health.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"

METRIC(HISTOGRAM, osrm_request_seconds, "How long OSRM took to answer, by service.");

#define DEPENDENCY "OSRM"

enum { USUAL_TIMEOUT = 0, PROBE_EVERY_MS = 1000, MAX_REPLY_BYTES = 64 * 1024 * 1024 };

struct osrm {
    char *url;
    struct http_client *http;
    struct worker *prober;
    atomic_bool away;       /* Then only the prober calls, so that nobody else waits for a timeout. */
    atomic_bool complained; /* Since the last probe. */
};

static const char *text_of(const json_t *reply, const char *key) {
    const char *text = json_string_value(json_object_get(reply, key));
    return text != NULL ? text : "";
}

static enum err exchange(struct osrm *osrm, const char *url, int64_t timeout_ms, struct http_reply *out) {
    if (http_send(osrm->http, (struct http_request){.url = url, .timeout_ms = timeout_ms}, out) != ERR_OK) {
        return FAIL(ERR_UNAVAILABLE, "OSRM_UNAVAILABLE", "OSRM did not answer: %s", err_message());
    }
    return ERR_OK;
}

static enum err refuse_status(int status) {
    return FAIL(ERR_UNAVAILABLE, "OSRM_UNAVAILABLE", "OSRM's address gave HTTP status %d and no answer",
                status);
}

static enum err fetch(struct osrm *osrm, const char *url, int64_t timeout_ms, json_t **out) {
    g_auto(HttpReply) answer = {0};
    TRY(exchange(osrm, url, timeout_ms, &answer));
    json_auto_t *reply = json_loadb(answer.body->str, answer.body->len, 0, NULL);
    if (answer.status >= HTTP_SERVER_ERROR || *text_of(reply, "code") == '\0') {
        return refuse_status(answer.status);
    }
    *out = json_incref(reply);
    return ERR_OK;
}

/* NULL if OSRM is away. */
static json_t *get(struct osrm *osrm, const char *url) {
    json_t *reply = NULL;
    osrm->away = health_report(DEPENDENCY, fetch(osrm, url, USUAL_TIMEOUT, &reply)) != ERR_OK;
    return reply;
}

static int64_t probe(void *context) {
    struct osrm *osrm = context;
    g_autofree char *url = g_strconcat(osrm->url, "/nearest/v1/driving/0,0?generate_hints=false", NULL);
    json_decref(get(osrm, url));
    osrm->complained = false;
    return PROBE_EVERY_MS;
}

struct osrm *osrm_new(const char *url, int64_t timeout_ms) {
    struct osrm *osrm = g_new(struct osrm, 1);
    *osrm = (struct osrm){
        .url = g_strndup(url, strlen(url) - g_str_has_suffix(url, "/")),
        /* OSRM is part of the deployment, whatever http_proxy says. */
        .http = http_client_new((struct http_settings){timeout_ms, MAX_REPLY_BYTES, .ignores_proxy = true}),
    };
    health_expect(DEPENDENCY);
    osrm->prober = worker_start_dozing("osrm-probe", probe, osrm, DOZE_DEEP_MS);
    return osrm;
}

void osrm_free(struct osrm *osrm) {
    if (osrm == NULL) {
        return;
    }
    worker_stop(osrm->prober);
    http_client_free(osrm->http);
    g_free(osrm->url);
    g_free(osrm);
}

void osrm_complain(struct osrm *osrm, const char *trouble) {
    if (!atomic_exchange(&osrm->complained, true)) {
        log_warn("OSRM's answer is of no use; estimating", LOG_TEXT("error", trouble));
    }
}

/* OSRM names the point only in its message: "Could not find a matching segment for coordinate 7". */
static bool find_unsnapped(const json_t *reply, size_t count, size_t *out) {
    const char *last_word = strrchr(text_of(reply, "message"), ' ');
    guint64 index = 0;
    if (last_word == NULL || !g_ascii_string_to_unsigned(last_word + 1, 10, 0, count - 1, &index, NULL)) {
        return false;
    }
    *out = index;
    return true;
}

static struct osrm_reply classify(struct osrm *osrm, json_t *json, size_t count) {
    struct osrm_reply reply = {.outcome = OSRM_FAILED, .json = json};
    const char *code = text_of(json, "code");
    if (strcmp(code, "Ok") == 0) {
        reply.outcome = OSRM_OK;
    } else if (strcmp(code, "NoRoute") == 0) {
        reply.outcome = OSRM_NO_ROUTE;
    } else if (strcmp(code, "NoSegment") == 0 && find_unsnapped(json, count, &reply.unsnapped)) {
        reply.outcome = OSRM_NO_SEGMENT;
    } else if (json != NULL) {
        osrm_complain(osrm, code);
    }
    return reply;
}

static char *make_url(const struct osrm *osrm, const char *service, const struct point *points, size_t count,
                      const char *options) {
    GString *url = g_string_new(osrm->url);
    g_string_append_printf(url, "/%s/v1/driving/", service);
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(url, "%s%.6f,%.6f", i > 0 ? ";" : "", points[i].lng_deg, points[i].lat_deg);
    }
    g_string_append_printf(url, "?generate_hints=false&%s", options);
    return g_string_free(url, false);
}

static void note_time(const char *service, int64_t began_us) {
    metric_observe(metric_with(&osrm_request_seconds, "service", service),
                   (double)(g_get_monotonic_time() - began_us) / G_USEC_PER_SEC);
}

struct osrm_reply osrm_ask(struct osrm *osrm, const char *service, const struct point *points, size_t count,
                           const char *options) {
    if (osrm == NULL || osrm->away) {
        return (struct osrm_reply){.outcome = OSRM_FAILED};
    }
    g_autofree char *url = make_url(osrm, service, points, count, options);
    int64_t began_us = g_get_monotonic_time();
    json_t *json = get(osrm, url);
    note_time(service, began_us);
    return classify(osrm, json, count);
}

static enum err check_is_there(const struct osrm *osrm) {
    return osrm->away ? FAIL(ERR_UNAVAILABLE, "OSRM_UNAVAILABLE", "OSRM is not answering") : ERR_OK;
}

enum err osrm_ask_until(struct osrm *osrm, const char *service, const struct point *points, size_t count,
                        const char *options, int64_t deadline_ms, json_t **out) {
    TRY(check_is_there(osrm));
    g_autofree char *url = make_url(osrm, service, points, count, options);
    int64_t began_us = g_get_monotonic_time();
    int64_t left_ms = deadline_ms - clock_steady_ms();
    enum err err = fetch(osrm, url, MAX(left_ms, 1), out);
    note_time(service, began_us);
    return err;
}

enum err osrm_download(struct osrm *osrm, const char *service, const char *path, int64_t timeout_ms,
                       GString **out) {
    TRY(check_is_there(osrm));
    g_autofree char *url = g_strconcat(osrm->url, path, NULL);
    g_auto(HttpReply) answer = {0};
    int64_t began_us = g_get_monotonic_time();
    TRY(exchange(osrm, url, timeout_ms, &answer));
    note_time(service, began_us);
    if (answer.status != HTTP_OK) {
        return refuse_status(answer.status);
    }
    *out = g_steal_pointer(&answer.body);
    return ERR_OK;
}

void osrm_reply_clear(struct osrm_reply *reply) {
    json_decref(reply->json);
    reply->json = NULL;
}

double osrm_number(const json_t *value, double otherwise) {
    return json_is_number(value) ? json_number_value(value) : otherwise;
}
