/* Each ride's track, in Redis, from the gateways to the ride service. A bill that needs a lost one is held
 * for an operator. */
#pragma once

#include "common/base/arena.h"
#include "common/clients/redis/redis.h"
#include "domain/tracking/good_fix.h"
#include "domain/tracking/track.h"

void tracks_append(struct redis_batch *batch, const char *ride_id, const char *driver_id,
                   struct car_sighting fix);
/* What to append for a fix that came in a backlog. */
struct car_sighting tracks_mark_late(struct car_sighting fix);
void tracks_forget(struct redis_batch *batch, const char *ride_id, const char *driver_id);

/* Adds one command, whose reply tracks_read copies into the arena. */
void tracks_ask(struct redis_batch *batch, const char *ride_id, const char *driver_id);
struct track tracks_read(const redisReply *reply, struct arena *arena);

/* A metered ride also has every good fix from the car's arrival on, late ones too, in no order. */
void tracks_append_to_meter(struct redis_batch *batch, const char *ride_id, const char *driver_id,
                            const struct good_fix *fix);
void tracks_forget_meter(struct redis_batch *batch, const char *ride_id, const char *driver_id);
/* Appends to an array of struct good_fix. */
MUST_USE enum err tracks_read_meter(struct redis *redis, const char *ride_id, const char *driver_id,
                                    GArray *fixes);
