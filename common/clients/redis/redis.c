/* This folder routes commands over a cluster by itself, on top of hiredis. libvalkey (as of d366730,
 * after 0.5.0) does not serve in its place. Nearly all of Flagfall's commands go in pipelines, where
 * libvalkey hands a MOVED or an ASK back to the caller. It does not move a sharded subscription when its
 * slot moves, its contexts cannot be shared between threads, and its TLS does not check the host name.
 * Those jobs are most of our code, and conda-forge does not package it.
 *
 * A single Redis is kept as a cluster of one node. A thread checks the nodes and the slot map every
 * second. A batch is split by slot, and is written to all its nodes before any reply is read. Redirects
 * are followed up to 12 times. After a broken connection or 2 s of silence, the batch fails and nothing
 * is sent again, since it may have run. It also fails if following a redirect would swap two commands on
 * one key. When a slot moves, its channels are subscribed again, and their streams read their state
 * afresh. */
#include "common/clients/redis/redis.h"

#include "common/base/clock.h"
#include "common/clients/redis/needs.h"
#include "common/clients/redis/scatter.h"
#include "common/runtime/health.h"

#include <stdatomic.h>

#define DEPENDENCY "Redis"

enum { NEEDS_CHECK_PERIOD_MS = 10000 };

struct redis {
    struct redis_settings settings;
    _Atomic int64_t needs_due_ms;
    struct cluster *cluster;
    struct node *single; /* NULL for a Redis Cluster. */
};

/* Its needs are checked at first, after any failure, and from time to time, since an ACL can change and
 * another server can take the address. What it lacks makes the service unready, and stops no other command.
 */
static void report_health(void *context, enum err err) {
    struct redis *redis = context;
    int64_t now_ms = clock_steady_ms();
    if (err == ERR_OK && now_ms >= redis->needs_due_ms) {
        redis->needs_due_ms = now_ms + NEEDS_CHECK_PERIOD_MS;
        err = needs_check(cluster_map(redis->cluster), &redis->settings);
    }
    if (err != ERR_OK) {
        redis->needs_due_ms = 0;
    }
    health_report(DEPENDENCY, err);
}

/* A single Redis takes the batch as it lies. To scatter it would parse and hash each command for nothing. */
static enum err run_whole(struct redis *redis, struct redis_batch *batch) {
    TRY(node_outage(redis->single));
    enum err err = node_exchange(redis->single, batch);
    if (err != ERR_OK) {
        cluster_report_away(redis->cluster, redis->single, err);
    }
    for (size_t i = 0, count = redis_batch_size(batch); err == ERR_OK && i < count; i++) {
        err = node_check_reply(redis->single, redis_batch_reply(batch, i));
    }
    return err;
}

enum err redis_run(struct redis *redis, struct redis_batch *batch) {
    if (redis_batch_size(batch) == 0) {
        return ERR_OK;
    }
    enum err err = redis->single != NULL ? run_whole(redis, batch) : scatter_run(redis->cluster, batch);
    if (err != ERR_OK) {
        redis->needs_due_ms = 0;
    }
    return err;
}

bool redis_is_sharded(const struct redis *redis) {
    return redis->single == NULL;
}

GStrv redis_shard_tags(struct redis *redis) {
    bool mapped = cluster_await_map(redis->cluster) == ERR_OK;
    return mapped ? slot_map_tags(cluster_map(redis->cluster)) : g_strdupv((char *[]){"", NULL});
}

struct redis *redis_new(const struct redis_settings *settings) {
    struct redis *redis = g_new(struct redis, 1);
    *redis = (struct redis){.settings = *settings, .cluster = cluster_new(settings)};
    redis->single = slot_map_owner(cluster_map(redis->cluster), 0); /* A cluster's map is still empty. */
    health_expect(DEPENDENCY);
    cluster_watch(redis->cluster, redis, report_health);
    return redis;
}

void redis_free(struct redis *redis) {
    if (redis != NULL) {
        cluster_free(redis->cluster);
        node_release(redis->single);
        g_free(redis);
    }
}
