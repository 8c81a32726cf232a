/* Blocking, pipelined Redis commands, from any thread. Connections are pooled and remade as needed.
 *
 * Redis is the dependency "Redis", and is checked once a second. While it is away, most calls fail at once
 * instead of waiting for a timeout. On a cluster, that holds for each primary by itself.
 *
 * It counts as up only if it takes every command in needs.c, so list a new one there. */
#pragma once

#include "common/clients/redis/batch.h"
#include "common/clients/redis/settings.h"

struct redis;

struct redis *redis_new(const struct redis_settings *settings);
void redis_free(struct redis *redis);

/* Whether it is a cluster, of which a part can be away. */
bool redis_is_sharded(const struct redis *redis);
/* An ending for a key's name, for each primary, that puts the key there: "{0}", "{1}", "{3}". A single Redis
 * has just "". They can change when slots move. There is at least one. Free them with g_strfreev. */
GStrv redis_shard_tags(struct redis *redis);

/* Once a batch. Fails with ERR_UNAVAILABLE if Redis is away or answers any command with an error; some of
 * the commands may have run all the same. */
MUST_USE enum err redis_run(struct redis *redis, struct redis_batch *batch);
