/* Rows are read from the start of the table and deleted once Kafka has them. A cursor would skip a row that
 * took its number early and committed late. */
#include "services/ride/store/relay.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/worker.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"

#include <inttypes.h>

METRIC(COUNTER, outbox_relayed_total, "Records that this replica moved from the outbox to Kafka.");
METRIC(GAUGE, outbox_age_seconds,
       "How long the outbox's oldest record has waited. 0 unless this replica relays.");
METRIC(GAUGE, payment_outbox_age_seconds, "The same for the records of payment.events.");

enum {
    BATCH_SIZE = 2000,
    /* A batch is a request for each partition, and costs Kafka as much as many hundred records do. So the
     * pause after it is a millisecond for each record, within these. */
    LEAST_SPACING_MS = 100,
    MOST_SPACING_MS = 250,
    VACUUM_AFTER_RECORDS = 20000,
    RETRY_MS = 300,
    DELIVERY_TIMEOUT_MS = 3000,
    SESSION_TIMEOUT_MS = 5000
};

struct outbox {
    const char *lock_sql, *oldest_sql, *delete_sql, *vacuum_sql;
    enum topic first_topic, last_topic;
    int64_t poll_ms;
    struct metric *age;
};

#define STATEMENTS(table)                                                                                    \
    "SELECT pg_try_advisory_lock(hashtext('flagfall " table "')) AS won",                                    \
        "SELECT number, topic, key, value, date_part('epoch', now() - create_time) AS age_s, " AWAIT_STANDBY \
        " FROM " table " ORDER BY number LIMIT @limit",                                                      \
        "DELETE FROM " table " WHERE number = ANY (@numbers)", "VACUUM (SKIP_LOCKED, TRUNCATE false) " table

const struct outbox ride_outbox = {STATEMENTS("outbox"), TOPIC_REQUESTS, TOPIC_EVENTS, 50,
                                   &outbox_age_seconds};
const struct outbox payment_outbox = {STATEMENTS("payment_outbox"), TOPIC_PAYMENTS, TOPIC_PAYMENTS, 500,
                                      &payment_outbox_age_seconds};

struct relay {
    const struct outbox *outbox;
    struct db *db;
    struct kafka *kafka;
    struct worker *worker;

    struct connection *session;
    bool has_lock;
    _Atomic int64_t next_ms; /* Wake-ups before this are ignored. */
    int64_t unvacuumed;
    rd_kafka_t *producer;
    int delivered;
};

static enum err hold_lock(struct relay *relay) {
    if (relay->session != NULL && !db_can_use(relay->db, relay->session)) {
        g_clear_pointer(&relay->session, connection_close);
    }
    if (relay->session == NULL) {
        relay->has_lock = false;
        TRY(db_connect(relay->db, &relay->session));
        /* So that a replica that is paused, or cut off, loses the lock. */
        TRY(connection_run_script(relay->session, "SET idle_session_timeout = '8s'", SESSION_TIMEOUT_MS));
    }
    if (!relay->has_lock) {
        g_autoptr(Rows) rows = NULL;
        TRY(connection_run(relay->session, relay->outbox->lock_sql, NO_PARAMETERS, &rows));
        relay->has_lock = row_boolean(rows_at(rows, 0), "won");
    }
    return relay->has_lock ? ERR_OK : FAIL(ERR_WRONG_STATE, "LOCKED", "another replica is relaying");
}

static void on_delivery(G_GNUC_UNUSED rd_kafka_t *producer, const rd_kafka_message_t *message,
                        void *context) {
    struct relay *relay = context;
    relay->delivered += message->err == RD_KAFKA_RESP_ERR_NO_ERROR;
}

static enum err ensure_producer(struct relay *relay) {
    if (relay->producer != NULL) {
        rd_kafka_poll(relay->producer, 0);
        return ERR_OK;
    }
    for (enum topic topic = relay->outbox->first_topic; topic <= relay->outbox->last_topic; topic++) {
        if (kafka_partition_count(relay->kafka, topic) == 0) {
            return FAIL(ERR_UNAVAILABLE, "KAFKA_UNAVAILABLE", "%s has not been seen yet", topic_name(topic));
        }
    }
    rd_kafka_conf_t *conf = kafka_conf(relay->kafka, (const char *[]){"enable.idempotence", "true", NULL});
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_conf_set_opaque(conf, relay);
    return kafka_client_new(RD_KAFKA_PRODUCER, conf, &relay->producer);
}

static bool produce(const struct relay *relay, struct row row) {
    g_autofree char *topic = kafka_prefixed(relay->kafka, row_text(row, "topic"));
    const char *key = row_text(row, "key");
    ProtobufCBinaryData value = row_bytes(row, "value");
    return rd_kafka_producev(relay->producer, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_KEY(key, strlen(key)),
                             RD_KAFKA_V_VALUE(value.data, value.len),
                             RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                             RD_KAFKA_V_END) == RD_KAFKA_RESP_ERR_NO_ERROR;
}

static enum err deliver(struct relay *relay, const Rows *rows) {
    relay->delivered = 0;
    for (int i = 0; i < rows_count(rows) && produce(relay, rows_at(rows, i)); i++) {
    }
    rd_kafka_flush(relay->producer, DELIVERY_TIMEOUT_MS);
    if (relay->delivered < rows_count(rows)) {
        /* The whole batch goes again, so what this producer still holds must never be sent. */
        g_clear_pointer(&relay->producer, kafka_producer_free);
        return FAIL(ERR_UNAVAILABLE, "KAFKA_UNAVAILABLE", "Kafka took %d of %d records", relay->delivered,
                    rows_count(rows));
    }
    metric_add(&outbox_relayed_total, rows_count(rows));
    return ERR_OK;
}

static enum err delete_rows(struct relay *relay, const Rows *rows) {
    g_auto(Arena) arena = {0};
    char **numbers = arena_array(&arena, char *, rows_count(rows));
    for (int i = 0; i < rows_count(rows); i++) {
        numbers[i] = arena_printf(&arena, "%" PRId64, row_integer(rows_at(rows, i), "number"));
    }
    return connection_run(relay->session, relay->outbox->delete_sql,
                          PARAMETERS(sql_array(&arena, "numbers", numbers, rows_count(rows))), NULL);
}

static enum err relay_batch(struct relay *relay, int *out_count) {
    g_autoptr(Rows) rows = NULL;
    TRY(hold_lock(relay));
    TRY(connection_run(relay->session, relay->outbox->oldest_sql,
                       PARAMETERS(sql_integer("limit", BATCH_SIZE)), &rows));
    *out_count = rows_count(rows);
    metric_set(relay->outbox->age, *out_count == 0 ? 0 : (int64_t)row_real(rows_at(rows, 0), "age_s"));
    TRY(ensure_producer(relay));
    if (*out_count == 0) {
        return ERR_OK;
    }
    TRY(deliver(relay, rows));
    return delete_rows(relay, rows);
}

/* Each read steps over the deleted rows, and autovacuum comes only once a minute. */
static enum err vacuum_if_due(struct relay *relay, int deleted) {
    relay->unvacuumed += deleted;
    if (relay->unvacuumed < VACUUM_AFTER_RECORDS) {
        return ERR_OK;
    }
    relay->unvacuumed = 0;
    return connection_run_script(relay->session, relay->outbox->vacuum_sql, SESSION_TIMEOUT_MS);
}

static int64_t hold_off(struct relay *relay, int64_t wait_ms) {
    relay->next_ms = clock_steady_ms() + wait_ms;
    return wait_ms;
}

static int64_t step(void *context) {
    struct relay *relay = context;
    int64_t early_ms = relay->next_ms - clock_steady_ms();
    if (early_ms > 0) {
        return early_ms;
    }
    int count = 0;
    enum err err = relay_batch(relay, &count);
    err = err == ERR_OK ? vacuum_if_due(relay, count) : err;
    if (!relay->has_lock) {
        metric_set(relay->outbox->age, 0);
    }
    if (err != ERR_OK) {
        log_at(err == ERR_INTERNAL ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "not relaying the outbox", LOG_ERROR);
        return hold_off(relay, RETRY_MS);
    }
    if (count == 0) {
        return relay->outbox->poll_ms;
    }
    return count == BATCH_SIZE ? 0 : hold_off(relay, CLAMP(count, LEAST_SPACING_MS, MOST_SPACING_MS));
}

struct relay *relay_start(const struct outbox *outbox, struct db *db, struct kafka *kafka) {
    struct relay *relay = g_new(struct relay, 1);
    *relay = (struct relay){.outbox = outbox, .db = db, .kafka = kafka};
    /* A doze is short of the idle_session_timeout which would cost it the lock. */
    relay->worker = worker_start_dozing("outbox-relay", step, relay, DOZE_DEEP_MS);
    return relay;
}

void relay_wake(struct relay *relay) {
    doze_stir();
    if (clock_steady_ms() >= relay->next_ms) {
        worker_wake(relay->worker);
    }
}

void relay_stop(struct relay *relay) {
    worker_stop(relay->worker);
    g_clear_pointer(&relay->producer, kafka_producer_free);
    connection_close(relay->session);
    g_free(relay);
}
