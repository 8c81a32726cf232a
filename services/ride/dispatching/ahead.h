/* The timer of a booking ahead: it looks at the fleet, and sends the ride out when domain/ride/ahead.h says.
 */
#pragma once

#include "services/ride/context.h"

MUST_USE enum err ahead_fire(const struct context *context, const struct ride *ride, struct arena *arena);
