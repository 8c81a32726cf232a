#include "common/clients/kafka/lag.h"

#include "common/base/worker.h"
#include "common/runtime/metrics.h"

#include <stdbool.h>

METRIC(GAUGE, kafka_consumer_lag,
       "Records in this replica's partitions that it has yet to read, by consumer group.");

/* The question can wait behind a long poll. */
enum { PERIOD_MS = 5000, DOZING_PERIOD_MS = 60000, ASK_TIMEOUT_MS = 1500 };

typedef rd_kafka_topic_partition_list_t Offsets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Offsets, rd_kafka_topic_partition_list_destroy)

struct kafka_lag {
    rd_kafka_t *consumer;
    struct metric *gauge;
    struct worker *worker;
};

/* NULL if the brokers do not say. */
static Offsets *find_ends(rd_kafka_t *consumer, const Offsets *share) {
    g_autoptr(Offsets) ends = rd_kafka_topic_partition_list_copy(share);
    for (int i = 0; i < ends->cnt; i++) {
        ends->elems[i].offset = RD_KAFKA_OFFSET_END;
    }
    bool is_known = ends->cnt == 0 ||
                    rd_kafka_offsets_for_times(consumer, ends, ASK_TIMEOUT_MS) == RD_KAFKA_RESP_ERR_NO_ERROR;
    return is_known ? g_steal_pointer(&ends) : NULL;
}

/* A partition has no position until one of its records has been read. */
static int64_t count_unread(const Offsets *positions, const Offsets *ends) {
    int64_t unread = 0;
    for (int i = 0; i < positions->cnt; i++) {
        const rd_kafka_topic_partition_t *position = &positions->elems[i];
        if (position->offset >= 0) {
            int64_t end =
                rd_kafka_topic_partition_list_find(ends, position->topic, position->partition)->offset;
            unread += MAX(end - position->offset, 0);
        }
    }
    return unread;
}

/* While Kafka is away, the gauge keeps its last value. */
static int64_t measure(void *context) {
    const struct kafka_lag *lag = context;
    g_autoptr(Offsets) share = NULL;
    if (rd_kafka_assignment(lag->consumer, &share) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        g_autoptr(Offsets) ends = find_ends(lag->consumer, share);
        if (ends != NULL && rd_kafka_position(lag->consumer, share) == RD_KAFKA_RESP_ERR_NO_ERROR) {
            metric_set(lag->gauge, count_unread(share, ends));
        }
    }
    return PERIOD_MS;
}

struct kafka_lag *kafka_lag_watch(rd_kafka_t *consumer, const char *group) {
    struct kafka_lag *lag = g_new(struct kafka_lag, 1);
    *lag = (struct kafka_lag){consumer, metric_with(&kafka_consumer_lag, "group", group), NULL};
    lag->worker = worker_start_dozing("kafka-lag", measure, lag, DOZING_PERIOD_MS);
    return lag;
}

void kafka_lag_stop(struct kafka_lag *lag) {
    worker_stop(lag->worker);
    g_free(lag);
}
