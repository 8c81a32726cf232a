/* An offset is committed only once every point before it is in a file, and shards make reading twice
 * harmless. So there is one cure for any trouble: forget everything, leave the group, and join it again. */
#include "services/trail-writer/consumer.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/worker.h"
#include "common/clients/kafka/lag.h"
#include "common/runtime/health.h"
#include "common/runtime/log.h"
#include "services/trail-writer/store/trial.h"

#include <stdatomic.h>

#define FOLDER_DEPENDENCY "trail folder"
#define GROUP_DEPENDENCY "Kafka consumer group"
#define GROUP "flagfall-trail-writer"

enum {
    POLL_MS = 100,
    REJOIN_AFTER_MS = 2000,
    QUIET_MS = 250, /* With no record for this long, it has caught up. */
    DRAIN_LIMIT_MS = 2000,
    MAX_UNFLUSHED_BYTES = 256 * 1024 * 1024, /* Of records. Catching up must not wait for the timer. */
};

struct consumer {
    const struct trail_settings *settings;
    struct store *store;
    struct kafka *kafka;
    rd_kafka_t *client;
    struct kafka_lag *lag;
    struct worker *worker;
    atomic_bool leads;

    bool subscribed;
    bool assigned;      /* Records that come while this is false are from before a failure. */
    GHashTable *shards; /* By partition, each opened for its first record. */
    int64_t join_at_ms, flush_at_ms;
    size_t unflushed_bytes;
};

/* The group */

static void on_rebalance(rd_kafka_t *client, rd_kafka_resp_err_t event,
                         rd_kafka_topic_partition_list_t *partitions, void *context) {
    struct consumer *consumer = context;
    consumer->assigned = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    consumer->leads =
        consumer->assigned && rd_kafka_topic_partition_list_find(
                                  partitions, kafka_topic_name(consumer->kafka, TOPIC_PINGS), 0) != NULL;
    g_hash_table_remove_all(consumer->shards);
    rd_kafka_assign(client, consumer->assigned ? partitions : NULL);
    if (consumer->assigned) {
        log_info("took a share of location.pings", LOG_NUMBER("partitions", partitions->cnt));
        health_report(GROUP_DEPENDENCY, ERR_OK);
    }
}

bool consumer_leads(const struct consumer *consumer) {
    return consumer->leads;
}

/* A replica whose store has failed stays out, and the others take its share. */
static void join(struct consumer *consumer) {
    if (health_report(FOLDER_DEPENDENCY, store_try_out(consumer->store)) != ERR_OK) {
        consumer->join_at_ms = clock_steady_ms() + REJOIN_AFTER_MS;
        return;
    }
    consumer->subscribed = kafka_subscribe(consumer->client, kafka_topic_name(consumer->kafka, TOPIC_PINGS));
}

static void start_over(struct consumer *consumer, enum err err) {
    if (err == ERR_UNAVAILABLE) {
        health_report(FOLDER_DEPENDENCY, err);
    } else {
        log_warn("reading again from the last commit", LOG_ERROR);
    }
    g_hash_table_remove_all(consumer->shards);
    rd_kafka_unsubscribe(consumer->client);
    consumer->leads = consumer->subscribed = consumer->assigned = false;
    consumer->join_at_ms = clock_steady_ms() + REJOIN_AFTER_MS;
}

/* Records in, files out */

static enum err add_record(struct consumer *consumer, const rd_kafka_message_t *record) {
    struct shard *shard = g_hash_table_lookup(consumer->shards, GINT_TO_POINTER(record->partition));
    if (shard == NULL) {
        TRY(shard_open(consumer->store, record->partition, &consumer->settings->rules, clock_unix_ms(),
                       &shard));
        g_hash_table_insert(consumer->shards, GINT_TO_POINTER(record->partition), shard);
    }
    shard_add(shard, record->payload, record->len, record->offset, clock_unix_ms());
    consumer->unflushed_bytes += record->len;
    return ERR_OK;
}

/* False if nothing came. */
static bool receive(struct consumer *consumer, int wait_ms) {
    rd_kafka_message_t *record = rd_kafka_consumer_poll(consumer->client, wait_ms);
    if (record == NULL) {
        return false;
    }
    doze_stir();
    enum err err = ERR_OK;
    if (record->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        log_warn("cannot read location.pings", LOG_TEXT("error", rd_kafka_message_errstr(record)));
    } else if (consumer->subscribed && consumer->assigned) {
        err = add_record(consumer, record);
    }
    rd_kafka_message_destroy(record);
    if (err != ERR_OK) {
        start_over(consumer, err);
    }
    return true;
}

/* librdkafka commits it within a second, and before it gives the partition up. */
static void store_offset(struct consumer *consumer, int32_t partition, int64_t offset) {
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(offsets, kafka_topic_name(consumer->kafka, TOPIC_PINGS), partition)
        ->offset = offset;
    rd_kafka_offsets_store(consumer->client, offsets);
    rd_kafka_topic_partition_list_destroy(offsets);
}

static void flush(struct consumer *consumer, int64_t due_by_ms) {
    consumer->unflushed_bytes = 0;
    GHashTableIter shards;
    g_hash_table_iter_init(&shards, consumer->shards);
    for (void *partition, *shard; g_hash_table_iter_next(&shards, &partition, &shard);) {
        int64_t resume_offset = 0;
        enum err err = shard_flush(shard, due_by_ms, &resume_offset);
        if (err != ERR_OK) {
            start_over(consumer, err);
            return;
        }
        store_offset(consumer, GPOINTER_TO_INT(partition), resume_offset);
    }
}

static int64_t step(void *context) {
    struct consumer *consumer = context;
    if (!consumer->subscribed && clock_steady_ms() >= consumer->join_at_ms &&
        kafka_partition_count(consumer->kafka, TOPIC_PINGS) > 0) {
        join(consumer);
    }
    receive(consumer, POLL_MS);
    if (clock_steady_ms() >= consumer->flush_at_ms || consumer->unflushed_bytes >= MAX_UNFLUSHED_BYTES) {
        int64_t began_ms = clock_steady_ms(), flush_ms = consumer->settings->flush_ms;
        flush(consumer, clock_unix_ms());
        /* However slow the store is, some time is left for reading. */
        consumer->flush_at_ms = MAX(began_ms + flush_ms, clock_steady_ms() + flush_ms / 2);
    }
    return 0;
}

static void free_shard(void *shard) {
    shard_free(shard);
}

enum err consumer_start(const struct trail_settings *settings, struct store *store, struct kafka *kafka,
                        struct consumer **out) {
    // clang-format off
    static const char *const properties[] = {
        "group.id", GROUP,
        "auto.offset.reset", "earliest",
        "enable.auto.offset.store", "false",
        "auto.commit.interval.ms", "1000",
        "queued.max.messages.kbytes", "16384",
        "fetch.queue.backoff.ms", "10", /* At the default of a second, catching up is mostly waiting. */
        NULL,
    };
    // clang-format on
    g_autofree struct consumer *consumer = g_new(struct consumer, 1);
    *consumer = (struct consumer){.settings = settings, .store = store, .kafka = kafka};
    rd_kafka_conf_t *conf = kafka_conf(kafka, properties);
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    rd_kafka_conf_set_opaque(conf, consumer);
    TRY(kafka_client_new(RD_KAFKA_CONSUMER, conf, &consumer->client));
    rd_kafka_poll_set_consumer(consumer->client);

    health_expect(FOLDER_DEPENDENCY);
    health_expect(GROUP_DEPENDENCY);
    consumer->shards = g_hash_table_new_full(NULL, NULL, NULL, free_shard);
    consumer->lag = kafka_lag_watch(consumer->client, GROUP);
    consumer->worker = worker_start("trails", step, consumer);
    *out = g_steal_pointer(&consumer);
    return ERR_OK;
}

void consumer_stop(struct consumer *consumer) {
    if (consumer == NULL) {
        return;
    }
    worker_stop(consumer->worker);
    int64_t until_ms = clock_steady_ms() + DRAIN_LIMIT_MS;
    while (receive(consumer, QUIET_MS) && clock_steady_ms() < until_ms) {
    }
    flush(consumer, TAKE_EVERYTHING);
    kafka_lag_stop(consumer->lag);
    kafka_consumer_free(consumer->client);
    g_hash_table_unref(consumer->shards);
    g_free(consumer);
}
