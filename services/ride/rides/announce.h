/* Tells riders, gateways and the relay of stored changes. It is only for speed: whoever misses it reads the
 * truth from PostgreSQL soon after. */
#pragma once

#include "services/ride/context.h"
#include "services/ride/rides/transition.h"

void announce(struct context *context, const struct transition *const *transitions, size_t count);
