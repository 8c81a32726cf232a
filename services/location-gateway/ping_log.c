#include "services/location-gateway/ping_log.h"

#include "common/base/clock.h"
#include "common/clients/kafka/key_hash.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"

#include <string.h>

METRIC(COUNTER, pings_logged_total, "Accepted pings that Kafka has confirmed.");
METRIC(
    COUNTER, pings_dropped_total,
    "Accepted pings that did not reach Kafka, by cause: idle_buffer_full, ride_buffer_full or undelivered.");
METRIC(GAUGE, ping_buffer_bytes, "Pings that wait for Kafka.");

enum {
    /* A flush is a request for each partition, and nothing that reads the log is in a hurry. */
    FLUSH_EVERY_MS = 1000,
    STAGED_SHARE = 32, /* Fixes that wait only for a flush may take one part in so many of the room. */
    MAX_RECORD_BYTES = 512 << 10,
    LAST_FLUSH_TIMEOUT_MS = 5000,
};

/* Each fix is staged as a PingBatch of its own, because protobuf reads such batches end to end as one. */
struct staged_fix {
    int32_t driver_hash;
    uint32_t size;
};

struct record {
    GByteArray *bytes;
    size_t fix_count;
};

struct ping_log {
    struct kafka *kafka;
    rd_kafka_t *producer;
    size_t limit_bytes, held_bytes;
    GArray *staged_fixes;
    GByteArray *staged_bytes;
    int64_t flush_due_ms;
};

static void count_dropped(const char *cause, size_t fix_count) {
    metric_add(metric_with(&pings_dropped_total, "cause", cause), (int64_t)fix_count);
}

static void settle_record(struct ping_log *log, size_t size, size_t fix_count, rd_kafka_resp_err_t err) {
    log->held_bytes -= size;
    if (err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        metric_add(&pings_logged_total, (int64_t)fix_count);
    } else {
        count_dropped("undelivered", fix_count);
    }
}

static void on_delivery(G_GNUC_UNUSED rd_kafka_t *producer, const rd_kafka_message_t *message, void *log) {
    settle_record(log, message->len, GPOINTER_TO_SIZE(message->_private), message->err);
}

enum err ping_log_new(struct kafka *kafka, size_t limit_bytes, struct ping_log **out) {
    /* One request at a time keeps a driver's fixes in order through retries. */
    static const char *const properties[] = {"max.in.flight", "1", NULL};
    g_autofree struct ping_log *log = g_new0(struct ping_log, 1);
    rd_kafka_conf_t *conf = kafka_conf(kafka, properties);
    rd_kafka_conf_set_opaque(conf, log);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    TRY(kafka_client_new(RD_KAFKA_PRODUCER, conf, &log->producer));

    log->kafka = kafka;
    log->limit_bytes = limit_bytes;
    log->staged_fixes = g_array_new(false, false, sizeof(struct staged_fix));
    log->staged_bytes = g_byte_array_new();
    *out = g_steal_pointer(&log);
    return ERR_OK;
}

void ping_log_add(struct ping_log *log, Flagfall__Events__V1__Fix *fix, bool matters_to_trail) {
    Flagfall__Events__V1__PingBatch batch = FLAGFALL__EVENTS__V1__PING_BATCH__INIT;
    batch.n_fixes = 1;
    batch.fixes = &fix;
    size_t size = protobuf_c_message_get_packed_size(&batch.base);
    if (log->held_bytes + size > (matters_to_trail ? log->limit_bytes : log->limit_bytes / 2)) {
        count_dropped(matters_to_trail ? "ride_buffer_full" : "idle_buffer_full", 1);
        return;
    }
    log->held_bytes += size;
    size_t start = log->staged_bytes->len;
    g_byte_array_set_size(log->staged_bytes, start + size);
    protobuf_c_message_pack(&batch.base, log->staged_bytes->data + start);
    struct staged_fix staged = {.driver_hash = kafka_key_hash(fix->driver_id), .size = size};
    g_array_append_val(log->staged_fixes, staged);
}

/* Leaves the record empty. */
static void produce(struct ping_log *log, int32_t partition, struct record *record) {
    g_autoptr(GByteArray) bytes = record->bytes;
    rd_kafka_resp_err_t err =
        rd_kafka_producev(log->producer, RD_KAFKA_V_TOPIC(kafka_topic_name(log->kafka, TOPIC_PINGS)),
                          RD_KAFKA_V_PARTITION(partition), RD_KAFKA_V_VALUE(bytes->data, bytes->len),
                          RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                          RD_KAFKA_V_OPAQUE(GSIZE_TO_POINTER(record->fix_count)), RD_KAFKA_V_END);
    if (err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        settle_record(log, bytes->len, record->fix_count, err);
    }
    *record = (struct record){0};
}

static void produce_staged(struct ping_log *log, int32_t partition_count) {
    struct record *records = g_new0(struct record, partition_count);
    const uint8_t *bytes = log->staged_bytes->data;
    for (size_t i = 0; i < log->staged_fixes->len; i++) {
        struct staged_fix fix = g_array_index(log->staged_fixes, struct staged_fix, i);
        int32_t partition = fix.driver_hash % partition_count;
        struct record *record = &records[partition];
        if (record->fix_count++ == 0) {
            record->bytes = g_byte_array_new();
        }
        g_byte_array_append(record->bytes, bytes, fix.size);
        bytes += fix.size;
        if (record->bytes->len >= MAX_RECORD_BYTES) {
            produce(log, partition, record);
        }
    }
    for (int32_t partition = 0; partition < partition_count; partition++) {
        if (records[partition].fix_count > 0) {
            produce(log, partition, &records[partition]);
        }
    }
    g_free(records);
    g_array_set_size(log->staged_fixes, 0);
    g_byte_array_set_size(log->staged_bytes, 0);
}

static void flush(struct ping_log *log) {
    int32_t partition_count = kafka_partition_count(log->kafka, TOPIC_PINGS);
    if (partition_count > 0) { /* Until Kafka has been seen, fixes stay staged. */
        produce_staged(log, partition_count);
        log->flush_due_ms = clock_steady_ms() + FLUSH_EVERY_MS;
    }
}

void ping_log_tick(struct ping_log *log) {
    bool is_due =
        clock_steady_ms() >= log->flush_due_ms || log->staged_bytes->len > log->limit_bytes / STAGED_SHARE;
    if (is_due && log->staged_fixes->len > 0) {
        flush(log);
    }
    rd_kafka_poll(log->producer, 0);
    metric_set(&ping_buffer_bytes, (int64_t)log->held_bytes);
}

void ping_log_free(struct ping_log *log) {
    if (log == NULL) {
        return;
    }
    flush(log);
    rd_kafka_flush(log->producer, LAST_FLUSH_TIMEOUT_MS);
    if (log->held_bytes > 0) {
        log_warn("Kafka did not take the last pings", LOG_NUMBER("bytes", log->held_bytes));
    }
    kafka_producer_free(log->producer);
    g_array_unref(log->staged_fixes);
    g_byte_array_unref(log->staged_bytes);
    g_free(log);
}
