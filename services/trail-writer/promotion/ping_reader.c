#include "services/trail-writer/promotion/ping_reader.h"

enum { TIMEOUT_MS = 5000 };

struct ping_reader {
    rd_kafka_t *client;
    rd_kafka_topic_t *topic;
};

static enum err outcome(rd_kafka_resp_err_t error) {
    return error == RD_KAFKA_RESP_ERR_NO_ERROR
               ? ERR_OK
               : FAIL(ERR_UNAVAILABLE, "KAFKA_UNAVAILABLE", "cannot read location.pings: %s",
                      rd_kafka_err2str(error));
}

enum err ping_reader_new(const struct kafka *kafka, struct ping_reader **out) {
    // clang-format off
    static const char *const properties[] = {
        "enable.auto.commit", "false",
        "auto.offset.reset", "error",
        "enable.partition.eof", "true",
        "queued.max.messages.kbytes", "16384",
        "fetch.queue.backoff.ms", "10",
        "fetch.wait.max.ms", "50",
        NULL,
    };
    // clang-format on
    rd_kafka_t *client = NULL;
    TRY(kafka_unlisted_client_new(RD_KAFKA_CONSUMER, kafka_conf(kafka, properties), &client));
    *out = g_new(struct ping_reader, 1);
    **out =
        (struct ping_reader){client, rd_kafka_topic_new(client, kafka_topic_name(kafka, TOPIC_PINGS), NULL)};
    return ERR_OK;
}

void ping_reader_free(struct ping_reader *reader) {
    if (reader != NULL) {
        rd_kafka_topic_destroy(reader->topic);
        rd_kafka_destroy(reader->client);
        g_free(reader);
    }
}

enum err ping_reader_retained(struct ping_reader *reader, int32_t partition, struct stretch *out) {
    return outcome(rd_kafka_query_watermark_offsets(reader->client, rd_kafka_topic_name(reader->topic),
                                                    partition, &out->first, &out->end, TIMEOUT_MS));
}

enum err ping_reader_offset_at(struct ping_reader *reader, int32_t partition, int64_t unix_ms,
                               int64_t otherwise, int64_t *offset) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, rd_kafka_topic_name(reader->topic), partition)->offset =
        MAX(unix_ms, 0);
    rd_kafka_resp_err_t error = rd_kafka_offsets_for_times(reader->client, list, TIMEOUT_MS);
    error = error != RD_KAFKA_RESP_ERR_NO_ERROR ? error : list->elems[0].err;
    *offset = list->elems[0].offset >= 0 ? list->elems[0].offset : otherwise;
    rd_kafka_topic_partition_list_destroy(list);
    return outcome(error);
}

enum err ping_reader_read(struct ping_reader *reader, int32_t partition, struct stretch *stretch,
                          bool (*on_record)(void *context, const rd_kafka_message_t *record), void *context) {
    if (stretch->first >= stretch->end) {
        return ERR_OK;
    }
    if (rd_kafka_consume_start(reader->topic, partition, stretch->first) != 0) {
        return outcome(rd_kafka_last_error());
    }
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (bool wanted = true;
         wanted && error == RD_KAFKA_RESP_ERR_NO_ERROR && stretch->first < stretch->end;) {
        rd_kafka_message_t *record = rd_kafka_consume(reader->topic, partition, TIMEOUT_MS);
        error = record != NULL ? record->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
        if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
            wanted = on_record(context, record);
            stretch->first = record->offset + 1;
        }
        g_clear_pointer(&record, rd_kafka_message_destroy);
    }
    rd_kafka_consume_stop(reader->topic, partition);
    if (error == RD_KAFKA_RESP_ERR__PARTITION_EOF) { /* The last offsets need not be records. */
        stretch->first = stretch->end;
        return ERR_OK;
    }
    return outcome(error);
}
