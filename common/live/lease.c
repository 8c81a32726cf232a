#include "common/live/lease.h"

#define LEASE_KEY "lock:driver:%s"

enum { LEASE_MS = 30000 };

/* A script rather than DELEX, which Valkey and Redis before 8.4 lack. */
static const char delete_if_equal[] =
    "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1])";

void lease_claim(struct redis_batch *batch, const char *driver_id, const char *offer_id) {
    redis_batch_add(batch, "SET " LEASE_KEY " %s NX PX %d", driver_id, offer_id, LEASE_MS);
}

void lease_release(struct redis_batch *batch, const char *driver_id, const char *offer_id) {
    redis_batch_add(batch, "EVAL %s 1 " LEASE_KEY " %s", delete_if_equal, driver_id, offer_id);
}

void lease_check(struct redis_batch *batch, const char *driver_id) {
    redis_batch_add(batch, "GET " LEASE_KEY, driver_id);
}

bool lease_is_held(const redisReply *reply) {
    return reply->type != REDIS_REPLY_NIL;
}
