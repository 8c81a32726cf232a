#include "services/ride/notifying/webhooks.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/worker.h"
#include "common/clients/http/http.h"
#include "common/clients/postgres/batch.h"
#include "common/runtime/log.h"
#include "services/ride/notifying/courier.h"
#include "services/ride/notifying/dead_letters.h"
#include "services/ride/notifying/letter.h"

#include <inttypes.h>

METRIC(COUNTER, webhook_attempts_total, "Attempts to send a webhook, by endpoint and outcome.");

enum { SWEEP_PERIOD_MS = 1000, RETRY_MS = 200 };

/* The way to one endpoint. */
struct line {
    const struct webhooks *webhooks;
    const struct endpoint *endpoint;
    struct courier *courier;
    int64_t since_ms; /* When any replica first had the endpoint. */
};

struct webhooks {
    const struct notify_settings *settings;
    struct db *db;
    struct http_client *http;
    struct endpoints endpoints;
    struct line lines[MAX_ENDPOINTS];
    struct worker *keeper;
    struct event_feed *feed;
    int64_t start_ms;
    atomic_bool enrolled; /* From then on each line has its since_ms. */
};

static const char queue_sql[] = "INSERT INTO webhooks (endpoint, webhook_id, payload, queue_time, due_time)"
                                " SELECT endpoint, webhook_id, payload, now, now FROM (@given) AS given"
                                " ON CONFLICT DO NOTHING";

/* clang-format off */
static const char claim_sql[] =
    CLAIM_DUE_ROWS("webhooks", "number", "endpoint = @queue AND give_up_time IS NULL"
        " AND (SELECT NOT is_gone AND (resume_time > @due) IS NOT TRUE FROM webhook_endpoints WHERE endpoint = @queue)")
    "RETURNING number, webhook_id, payload, attempts";
/* clang-format on */

static const char settle_sql[] =
    "WITH given AS MATERIALIZED (@given),"
    "sent AS ("
    "  DELETE FROM webhooks WHERE number = ANY (ARRAY (SELECT number FROM given WHERE outcome = 'sent'))),"
    "unsent AS ("
    "  UPDATE webhooks SET attempts = attempts + 1,"
    "    (due_time, error) = (SELECT retry_time, error FROM given WHERE number = webhooks.number LIMIT 1)"
    "  WHERE number = ANY (ARRAY (SELECT number FROM given WHERE outcome <> 'sent'))) "
    "UPDATE webhook_endpoints SET resume_time = greatest(resume_time, (SELECT max(resume_time) FROM given)),"
    "  is_gone = is_gone OR 'gone' IN (SELECT outcome FROM given) "
    "WHERE endpoint = (SELECT queue FROM given WHERE outcome = 'gone' OR resume_time IS NOT NULL LIMIT 1)";

static void queue_event(const struct webhooks *webhooks, struct event event, struct db_batch *batch,
                        struct failure *outcome) {
    int64_t event_ms = event.ride != NULL ? event.ride->unix_ms : event.payment->unix_ms;
    struct letter letter = {0}; /* A first start passes over a week of events without writing one. */
    for (size_t i = 0; i < webhooks->endpoints.count; i++) {
        const struct line *line = &webhooks->lines[i];
        if (event_ms < line->since_ms) {
            continue;
        }
        letter = letter.id != NULL ? letter : letter_write(&batch->arena, event);
        if (endpoint_wants(line->endpoint, letter.type)) {
            db_batch_add(batch, queue_sql,
                         PARAMETERS(sql_text("endpoint", line->endpoint->name),
                                    sql_text("webhook_id", letter.id), sql_text("payload", letter.payload),
                                    sql_time("now", clock_unix_ms())),
                         (struct db_answer){.outcome = outcome});
        }
    }
}

static enum err queue_events(void *context, const struct event *events, size_t count) {
    const struct webhooks *webhooks = context;
    if (!webhooks->enrolled) {
        return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE", "the endpoints have not been stored yet");
    }
    g_auto(DbBatch) batch = {0};
    struct failure outcome = {0};
    for (size_t i = 0; i < count; i++) {
        queue_event(webhooks, events[i], &batch, &outcome);
    }
    db_batch_run(webhooks->db, &batch);
    for (size_t i = 0; i < webhooks->endpoints.count && batch.sql != NULL; i++) {
        courier_wake(webhooks->lines[i].courier);
    }
    return failure_raise(&outcome);
}

static struct delivery_verdict send_webhook(void *context, struct row row) {
    const struct line *line = context;
    g_auto(Arena) arena = {0};
    struct letter letter = {.id = row_text(row, "webhook_id"), .payload = row_text(row, "payload")};
    int64_t now_s = clock_unix_ms() / 1000;
    const char *const headers[] = {
        "content-type: application/json",
        arena_printf(&arena, "webhook-id: %s", letter.id),
        arena_printf(&arena, "webhook-timestamp: %" PRId64, now_s),
        arena_printf(&arena, "webhook-signature: %s", letter_sign(&arena, letter, line->endpoint, now_s)),
        NULL,
    };
    struct http_request request = {.url = line->endpoint->url, .headers = headers, .body = letter.payload};
    g_auto(HttpReply) reply = {0};
    if (http_send(line->webhooks->http, request, &reply) == ERR_OK) {
        err_describe("WEBHOOK_REFUSED", "HTTP status %d", reply.status);
    }
    if (reply.status == HTTP_GONE) {
        log_error("an endpoint answered 410, and gets nothing until RetryDeadLetters is called",
                  LOG_TEXT("endpoint", line->endpoint->name));
    }
    return delivery_judge_webhook(
        (struct delivery_answer){.status = reply.status, .retry_after_ms = reply.retry_after_ms},
        line->webhooks->settings->webhook_retry_ms, row_integer(row, "attempts") + 1, g_random_double());
}

static enum err enrol(struct webhooks *webhooks) {
    static const char sql[] =
        "INSERT INTO webhook_endpoints AS old (endpoint, create_time) VALUES (@endpoint, @start)"
        " ON CONFLICT (endpoint) DO UPDATE SET create_time = old.create_time RETURNING create_time";
    for (size_t i = 0; i < webhooks->endpoints.count; i++) {
        struct line *line = &webhooks->lines[i];
        g_autoptr(Rows) rows = NULL;
        TRY(db_run(
            webhooks->db, sql,
            PARAMETERS(sql_text("endpoint", line->endpoint->name), sql_time("start", webhooks->start_ms)),
            &rows));
        line->since_ms = row_unix_ms(rows_at(rows, 0), "create_time");
    }
    webhooks->enrolled = true;
    return ERR_OK;
}

static int64_t keep_tables(void *context) {
    struct webhooks *webhooks = context;
    bool has_more = false;
    enum err err = webhooks->enrolled
                       ? dead_letters_sweep(webhooks->db, webhooks->settings->webhook_give_up_ms, &has_more)
                       : enrol(webhooks);
    if (err != ERR_OK) {
        log_at(err == ERR_INTERNAL ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "cannot keep the webhooks' tables",
               LOG_ERROR);
        return RETRY_MS;
    }
    return has_more ? 0 : SWEEP_PERIOD_MS;
}

static void open_line(struct webhooks *webhooks, const struct endpoint *endpoint, struct line *line) {
    *line = (struct line){.webhooks = webhooks, .endpoint = endpoint};
    struct courier_route route = {
        .queue = endpoint->name,
        .claim_sql = claim_sql,
        .settle_sql = settle_sql,
        .send = send_webhook,
        .context = line,
        .threads = webhooks->settings->threads,
        .timeout_ms = webhooks->settings->webhook_timeout_ms,
        .attempts = metric_with(&webhook_attempts_total, "endpoint", endpoint->name),
    };
    line->courier = courier_start(webhooks->db, route);
}

enum err webhooks_start(const struct notify_settings *settings, struct db *db, struct kafka *kafka,
                        struct webhooks **out) {
    if (!setting_has_text(settings->webhooks_file)) {
        return ERR_OK;
    }
    struct webhooks *webhooks = *out = g_new0(struct webhooks, 1);
    webhooks->settings = settings;
    webhooks->db = db;
    webhooks->start_ms = clock_unix_ms();
    webhooks->http = http_client_new((struct http_settings){.timeout_ms = settings->webhook_timeout_ms,
                                                            .ca_file = settings->webhook_ca_file});
    TRY(endpoints_read(settings->webhooks_file, &webhooks->endpoints));

    for (size_t i = 0; i < webhooks->endpoints.count; i++) {
        open_line(webhooks, &webhooks->endpoints.items[i], &webhooks->lines[i]);
    }
    webhooks->keeper = worker_start_dozing("webhook-keeper", keep_tables, webhooks, DOZE_DEEP_MS);
    struct event_reader reader = {"flagfall-webhooks", .wants_payments = true, queue_events, webhooks};
    return event_feed_start(kafka, reader, &webhooks->feed);
}

void webhooks_stop(struct webhooks *webhooks) {
    if (webhooks == NULL) {
        return;
    }
    g_clear_pointer(&webhooks->feed, event_feed_stop);
    worker_stop(webhooks->keeper);
    http_client_interrupt(webhooks->http);
    for (size_t i = 0; i < webhooks->endpoints.count; i++) {
        g_clear_pointer(&webhooks->lines[i].courier, courier_stop);
    }
    http_client_free(webhooks->http);
    arena_clear(&webhooks->endpoints.arena);
    g_free(webhooks);
}
