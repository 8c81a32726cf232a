/* Flagfall's Kafka topics. Every service hands all of them to kafka_new, so any can be the first to start. */
#pragma once

#include "common/clients/kafka/kafka.h"

enum topic { TOPIC_PINGS, TOPIC_REQUESTS, TOPIC_EVENTS, TOPIC_PAYMENTS, TOPIC_COUNT };
extern const struct kafka_topic flagfall_topics[TOPIC_COUNT];

/* As it is stored, without kafka-prefix. A Kafka client needs kafka_topic_name. */
const char *topic_name(enum topic topic);
