#pragma once

#include "services/ride/context.h"

#include <flagfall/v1/ride_service.pb-c.h>

/* Between deciding a step and saving it. If it completes the ride, or ends a metered leg, this prices that by
 * the fare's version of the tariff. `request` has what the driver adds, and is NULL for anyone else's step.
 */
MUST_USE enum err closing_finish_bill(const struct context *context,
                                      const Flagfall__V1__AdvanceRideRequest *request, struct arena *arena,
                                      struct ride_step *step);
