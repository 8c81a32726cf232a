/* A matcher's claim on a driver. It only spares wasted offers: PostgreSQL is what prevents a double booking.
 */
#pragma once

#include "common/redis/redis.h"

/* Each adds one command to the batch. */
void lease_claim(struct redis_batch *batch, const char *driver_id, const char *offer_id);
/* Leaves alone a lease that another offer now holds. */
void lease_release(struct redis_batch *batch, const char *driver_id, const char *offer_id);
void lease_check(struct redis_batch *batch, const char *driver_id);

/* From the reply to a claim: whether it won. From the reply to a check: whether anyone holds the lease. */
bool lease_is_held(const redisReply *reply);
