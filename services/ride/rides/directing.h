/* A booking whose first offer goes to a driver of the operator's choice. The ride and the offer are stored by
 * one statement, so no matcher ever sees the ride without its offer, and a refusal leaves nothing behind. */
#pragma once

#include "services/ride/context.h"
#include "services/ride/rides/transition.h"

/* Stores and announces the booking, which has not been inserted, and its offer. `out` is the ride afterwards.
 * Fails as transition_insert does, or with ERR_WRONG_STATE and the reason DRIVER_UNAVAILABLE. */
MUST_USE enum err directing_book(struct context *context, const struct transition *booking,
                                 const char *idempotency_key, const char *driver_id, struct arena *arena,
                                 struct ride_record *out);
