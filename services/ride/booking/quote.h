#pragma once

#include "services/ride/context.h"

#include <flagfall/v1/ride_service.pb-c.h>

/* Checks and prices a trip, and saves nothing. `pickup_ms` stands in for the request's time, and is 0 for
 * now. The fare borrows the request's text. */
MUST_USE enum err quote_make(struct context *context, const Flagfall__V1__QuoteFareRequest *request,
                             int64_t pickup_ms, struct arena *arena, struct fare *out);
