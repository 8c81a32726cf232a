#include "tests/soak/crowd/events.h"

#include "common/base/clock.h"
#include "common/base/worker.h"
#include "common/flagfall/topics/topics.h"
#include "common/wire/wire.h"
#include "tests/soak/crowd/told.h"

#include <flagfall/events/v1/events.pb-c.h>

enum { START_LIMIT_MS = 60000, ASK_TIMEOUT_MS = 2000, READ_PERIOD_MS = 200 };

struct events {
    struct kafka *kafka;
    rd_kafka_t *consumer;
    _Atomic int64_t count;
};

static int64_t read_on(void *context) {
    struct events *events = context;
    for (rd_kafka_message_t *record; (record = rd_kafka_consumer_poll(events->consumer, 0)) != NULL;) {
        if (record->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
            g_auto(Arena) arena = {0};
            const Flagfall__Events__V1__RideEvent *event = wire_unpack(
                &arena, &flagfall__events__v1__ride_event__descriptor, record->payload, record->len);
            g_assert(event != NULL && event->price != NULL);
            tell((struct told){"published", .ride_id = event->ride_id, .version = event->ride_version,
                               .state = event->state, .driver_id = event->driver_id,
                               .price = event->price->minor_units},
                 NULL);
            events->count++;
        }
        rd_kafka_message_destroy(record);
    }
    return READ_PERIOD_MS;
}

static bool assign_ends(const struct events *events) {
    const char *topic = kafka_topic_name(events->kafka, TOPIC_EVENTS);
    int32_t count = kafka_partition_count(events->kafka, TOPIC_EVENTS);
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new(count);
    bool has_all = count > 0;
    for (int32_t i = 0; i < count && has_all; i++) {
        int64_t *end = &rd_kafka_topic_partition_list_add(ends, topic, i)->offset;
        has_all = rd_kafka_query_watermark_offsets(events->consumer, topic, i, &(int64_t){0}, end,
                                                   ASK_TIMEOUT_MS) == RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    has_all = has_all && rd_kafka_assign(events->consumer, ends) == RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_topic_partition_list_destroy(ends);
    return has_all;
}

struct events *events_follow(const struct kafka_settings *settings) {
    static const char *const properties[] = {
        "group.id", "soak", "enable.auto.commit", "false", "auto.offset.reset", "earliest", "fetch.min.bytes",
        "200000",   NULL};
    struct events *events = g_new0(struct events, 1);
    if (kafka_new(settings, flagfall_topics, TOPIC_COUNT, &events->kafka) != ERR_OK ||
        kafka_client_new(RD_KAFKA_CONSUMER, kafka_conf(events->kafka, properties), &events->consumer) !=
            ERR_OK) {
        g_error("%s", err_message());
    }
    rd_kafka_poll_set_consumer(events->consumer);
    for (int64_t limit_ms = clock_steady_ms() + START_LIMIT_MS; !assign_ends(events);) {
        if (clock_steady_ms() > limit_ms) {
            g_error("cannot find the end of ride.events");
        }
        g_usleep(READ_PERIOD_MS * G_TIME_SPAN_MILLISECOND);
    }
    worker_start("events", read_on, events);
    return events;
}

int64_t events_count(const struct events *events) {
    return events->count;
}

int events_fewest_in_sync(const struct events *events) {
    const rd_kafka_metadata_t *metadata = NULL;
    if (rd_kafka_metadata(events->consumer, true, NULL, &metadata, ASK_TIMEOUT_MS) !=
        RD_KAFKA_RESP_ERR_NO_ERROR) {
        return 0;
    }
    int fewest = metadata->broker_cnt;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        for (int j = 0; j < metadata->topics[i].partition_cnt; j++) {
            fewest = MIN(fewest, metadata->topics[i].partitions[j].isr_cnt);
        }
    }
    rd_kafka_metadata_destroy(metadata);
    return fewest;
}
