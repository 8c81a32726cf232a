/* Writes rides to PostgreSQL. The statement that changes a ride also changes its offer and its driver's
 * version, and adds its event and its Kafka records, so they all happen or none does. */
#pragma once

#include "services/ride/store/change.h"

/* Saves all of the changes, or none. They are a booking with the steps that follow it at once, or else one
 * step each of any number of rides. A step that changed nothing, or brings a new fare, must come by itself.
 *
 * Fails with ERR_STALE if a ride has changed since it was loaded, and with ERR_WRONG_STATE if PostgreSQL
 * refuses: a ride does not fit a driver or their plan, a rider has an open ride or no credit, or the
 * booking's key has been used. */
MUST_USE enum err store_save(struct db *db, const struct change *changes, size_t count);

/* Saves what ride_postpone changes, unless the ride is past that version. It makes no event. */
MUST_USE enum err store_postpone(struct db *db, const struct ride *ride);

/* Sends a waiting ride's request to the matchers again, unless the ride is past that version. */
MUST_USE enum err store_repeat_request(struct db *db, const struct ride *ride, struct arena *arena);
