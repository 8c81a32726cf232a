#pragma once

#include "services/ride/context.h"

/* What the present driver has been seen to drive, if the move ends their part in a metered trip. Otherwise it
 * is unread. While Redis is away, it is incomplete. */
struct meter_reading metering_read(const struct context *context, const struct ride *ride,
                                   enum ride_move move);
/* The same, for a trip that ended at this time. */
struct meter_reading metering_read_until(const struct context *context, const struct ride *ride,
                                         enum ride_move move, int64_t end_ms);
