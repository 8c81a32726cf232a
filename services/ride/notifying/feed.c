#include "services/ride/notifying/feed.h"

#include "common/base/id.h"
#include "common/base/worker.h"
#include "common/clients/kafka/lag.h"
#include "common/runtime/log.h"
#include "common/wire/wire.h"

enum { BATCH_SIZE = 500, POLL_MS = 100, RETRY_MS = 200 };
#define LATEST_UNIX_MS INT64_C(253402300799999) /* The end of the year 9999. */

struct event_feed {
    struct event_reader reader;
    struct kafka *kafka;
    rd_kafka_t *client;
    struct kafka_lag *lag;
    struct worker *worker;
    bool subscribed;

    /* What has been received, and not yet stored. */
    GPtrArray *records;
    GArray *events;
    struct arena arena;
};

static bool subscribe(const struct event_feed *feed) {
    const enum topic topics[] = {TOPIC_EVENTS, TOPIC_PAYMENTS};
    int count = feed->reader.wants_payments ? 2 : 1;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(count);
    bool all_exist = true;
    for (int i = 0; i < count; i++) {
        rd_kafka_topic_partition_list_add(list, kafka_topic_name(feed->kafka, topics[i]),
                                          RD_KAFKA_PARTITION_UA);
        all_exist = all_exist && kafka_partition_count(feed->kafka, topics[i]) > 0;
    }
    bool subscribed = all_exist && rd_kafka_subscribe(feed->client, list) == RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_topic_partition_list_destroy(list);
    return subscribed;
}

static bool is_sound(const char *ride_id, int64_t unix_ms) {
    return uuid_is_valid(ride_id) && unix_ms > 0 && unix_ms <= LATEST_UNIX_MS;
}

/* A record that PostgreSQL would never take must not stop its partition for good. */
static bool read_event(const rd_kafka_message_t *record, struct arena *arena, struct event *out) {
    bool is_ride = g_str_has_suffix(rd_kafka_topic_name(record->rkt), topic_name(TOPIC_EVENTS));
    const ProtobufCMessageDescriptor *type = is_ride ? &flagfall__events__v1__ride_event__descriptor
                                                     : &flagfall__events__v1__payment_event__descriptor;
    void *message = NULL;
    if (wire_unpack_request(arena, type, (ProtobufCBinaryData){record->len, record->payload}, &message) !=
        ERR_OK) {
        return false;
    }
    *out = is_ride ? (struct event){.ride = message} : (struct event){.payment = message};
    return is_ride ? is_sound(out->ride->ride_id, out->ride->unix_ms)
                   : is_sound(out->payment->ride_id, out->payment->unix_ms);
}

static void receive(struct event_feed *feed) {
    for (int wait_ms = POLL_MS; feed->records->len < BATCH_SIZE; wait_ms = 0) {
        rd_kafka_message_t *record = rd_kafka_consumer_poll(feed->client, wait_ms);
        if (record == NULL) {
            return;
        }
        if (record->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
            log_warn("cannot read events", LOG_TEXT("group", feed->reader.group),
                     LOG_TEXT("error", rd_kafka_message_errstr(record)));
            rd_kafka_message_destroy(record);
            return;
        }
        g_ptr_array_add(feed->records, record);
        struct event event;
        if (read_event(record, &feed->arena, &event)) {
            g_array_append_val(feed->events, event);
        } else {
            log_warn("a record is not an event, and is skipped",
                     LOG_TEXT("topic", rd_kafka_topic_name(record->rkt)),
                     LOG_NUMBER("partition", record->partition), LOG_NUMBER("offset", record->offset));
        }
    }
}

/* librdkafka commits them within a second. It refuses those of a partition that has moved, whose new owner
 * reads them again. */
static void finish_batch(struct event_feed *feed) {
    for (size_t i = 0; i < feed->records->len; i++) {
        rd_kafka_error_destroy(rd_kafka_offset_store_message(feed->records->pdata[i]));
    }
    g_ptr_array_set_size(feed->records, 0);
    g_array_set_size(feed->events, 0);
    arena_clear(&feed->arena);
}

static int64_t step(void *context) {
    struct event_feed *feed = context;
    feed->subscribed = feed->subscribed || subscribe(feed);
    if (feed->records->len == 0) {
        receive(feed);
    }
    const struct event *events = (const struct event *)feed->events->data;
    enum err err =
        feed->events->len == 0 ? ERR_OK : feed->reader.store(feed->reader.context, events, feed->events->len);
    if (err != ERR_OK) {
        log_at(err == ERR_INTERNAL ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "cannot store events",
               LOG_TEXT("group", feed->reader.group), LOG_ERROR);
        return RETRY_MS;
    }
    finish_batch(feed);
    return 0;
}

static void free_record(void *record) {
    rd_kafka_message_destroy(record);
}

enum err event_feed_start(struct kafka *kafka, struct event_reader reader, struct event_feed **out) {
    // clang-format off
    const char *const properties[] = {
        "group.id", reader.group,
        "auto.offset.reset", "earliest", /* With "latest", a partition that has had no commit could lose events. */
        "enable.auto.offset.store", "false",
        "auto.commit.interval.ms", "1000",
        "max.poll.interval.ms", "15000", /* A replica that cannot store leaves its share to the others. */
        "queued.max.messages.kbytes", "4096",
        "fetch.queue.backoff.ms", "10",
        NULL,
    };
    // clang-format on
    rd_kafka_t *client = NULL;
    TRY(kafka_client_new(RD_KAFKA_CONSUMER, kafka_conf(kafka, properties), &client));
    rd_kafka_poll_set_consumer(client);

    struct event_feed *feed = g_new(struct event_feed, 1);
    *feed = (struct event_feed){
        .reader = reader,
        .kafka = kafka,
        .client = client,
        .lag = kafka_lag_watch(client, reader.group),
        .records = g_ptr_array_new_with_free_func(free_record),
        .events = g_array_new(false, false, sizeof(struct event)),
    };
    feed->worker = worker_start("event-feed", step, feed);
    *out = feed;
    return ERR_OK;
}

void event_feed_stop(struct event_feed *feed) {
    worker_stop(feed->worker);
    g_ptr_array_unref(feed->records);
    g_array_unref(feed->events);
    arena_clear(&feed->arena);
    kafka_lag_stop(feed->lag);
    kafka_consumer_free(feed->client);
    g_free(feed);
}
