/* Each ride's dispatch rounds, as the matcher writes them and ExplainRide reads them: a capped, expiring list
 * in Redis, from which the ride service moves them to PostgreSQL once the search is over. */
#pragma once

#include "common/base/arena.h"
#include "common/clients/redis/redis.h"

#include <flagfall/v1/fleet_service.pb-c.h>

enum { EXPLAIN_MAX_ROUNDS = 64 }; /* The oldest give way. */

/* These two add commands to the batch. Retracting takes back a round that is equal to `round`. */
void explain_append(struct redis_batch *batch, const char *ride_id, const Flagfall__V1__DispatchRound *round,
                    int64_t ttl_s);
void explain_retract(struct redis_batch *batch, const char *ride_id,
                     const Flagfall__V1__DispatchRound *round);
/* Adds the command that removes all of a ride's rounds. */
void explain_forget(struct redis_batch *batch, const char *ride_id);

/* Adds the ride's rounds, which the arena owns, to `rounds`. A ride that is not known has none. */
MUST_USE enum err explain_read(struct redis *redis, const char *ride_id, struct arena *arena,
                               GPtrArray *rounds);
/* Adds one round from its stored bytes, unless they are damaged. */
void explain_unpack(ProtobufCBinaryData packed, struct arena *arena, GPtrArray *rounds);

/* For moving them. The first adds two commands, whose replies are the list of packed rounds and its
 * milliseconds left. The second takes one such round off the list. */
void explain_ask(struct redis_batch *batch, const char *ride_id);
void explain_remove(struct redis_batch *batch, const char *ride_id, ProtobufCBinaryData packed);
