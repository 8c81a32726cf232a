/* librdkafka clients that log as Flagfall does.
 *
 * Kafka is the dependency "Kafka". It is checked every second or two, and missing topics are created. */
#pragma once

#include "common/base/err.h"
#include "common/clients/kafka/clients.h"
#include "common/runtime/settings.h"

#include <librdkafka/rdkafka.h>
#include <stdbool.h>

struct kafka_topic {
    const char *name, *retention_ms;
};

enum kafka_sasl { KAFKA_SASL_NONE, KAFKA_SASL_PLAIN, KAFKA_SASL_SCRAM_SHA_256, KAFKA_SASL_SCRAM_SHA_512 };

struct kafka_settings {
    const char *brokers, *prefix;
    int64_t partitions, replicas;
    enum kafka_sasl sasl;
    const char *user, *password;
    bool tls, long_polls;
    const char *ca_file, *cert_file, *key_file;
};
extern const struct setting kafka_setting_rows[];

struct kafka;

/* Borrows the topics. */
MUST_USE enum err kafka_new(const struct kafka_settings *settings, const struct kafka_topic *topics,
                            size_t topic_count, struct kafka **out);
void kafka_free(struct kafka *kafka);

/* Of the topic at that index, as last seen. 0 until the topic has been seen. From any thread. */
int32_t kafka_partition_count(const struct kafka *kafka, size_t topic);

/* What the brokers call the topic at that index: its name, after kafka-prefix. */
const char *kafka_topic_name(const struct kafka *kafka, size_t topic);
/* The same for any name. The caller frees it. */
char *kafka_prefixed(const struct kafka *kafka, const char *name);

/* The shared configuration, with TLS and SASL, then `properties`: a name, its value, and so on until NULL.
 * A group.id gets the prefix. Consumers get a session timeout of a few seconds, so that a dead one's
 * partitions move soon. Add callbacks to it, and hand it to kafka_client_new. */
rd_kafka_conf_t *kafka_conf(const struct kafka *kafka, const char *const *properties);

/* Joins the consumer's group, for one topic. */
bool kafka_subscribe(rd_kafka_t *consumer, const char *topic);
