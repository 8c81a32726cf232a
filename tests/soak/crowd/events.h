/* Follows ride.events from its present end, on a thread of its own, and tells each record as "published". */
#pragma once

#include "common/clients/kafka/kafka.h"

struct events;

/* It lasts as long as the process, which it ends if Kafka cannot be read within a minute. */
struct events *events_follow(const struct kafka_settings *settings);
int64_t events_count(const struct events *events);
/* Of any partition of any topic, or 0 if Kafka does not say. */
int events_fewest_in_sync(const struct events *events);
