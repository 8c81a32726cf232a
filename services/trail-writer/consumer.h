/* Reads this replica's share of location.pings into trail files, on a thread of its own. */
#pragma once

#include "common/kafka/kafka.h"
#include "domain/downsample.h"

struct trail_settings {
    const char *folder;
    int64_t flush_ms;
    struct downsample_rules rules;
};
extern const struct setting trail_setting_rows[];

struct consumer;

/* Borrows `kafka`. */
MUST_USE enum err consumer_start(const struct trail_settings *settings, struct kafka *kafka,
                                 struct consumer **out);
/* Reads what is waiting, stores every point that it holds, and frees the consumer. Takes NULL. */
void consumer_stop(struct consumer *consumer);
