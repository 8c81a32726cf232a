/* Moves the rounds of searches that are over from Redis's memory to PostgreSQL's disk. Whatever goes wrong,
 * a round that has not been moved stays in Redis until it expires. */
#pragma once

#include "common/clients/postgres/db.h"
#include "common/clients/redis/redis.h"

struct round_mover;

/* It waits `settle_ms` with each ride, for the matcher's last word on it. */
struct round_mover *round_mover_start(struct db *db, struct redis *redis, int64_t settle_ms);
void round_mover_stop(struct round_mover *mover);
/* From any thread. */
void round_mover_add(struct round_mover *mover, const char *ride_id);

/* Adds the ride's rounds from both places, each once and in no order. The arena owns them. */
MUST_USE enum err rounds_read(struct db *db, struct redis *redis, const char *ride_id, struct arena *arena,
                              GPtrArray *rounds);
