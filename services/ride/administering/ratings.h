/* Rating a ride, for RateRide and for the rider's link. */
#pragma once

#include "common/auth/auth.h"
#include "services/ride/context.h"

/* The ride's rider rates its driver if `by` is ROLE_RIDER, and otherwise its driver rates the rider. Whoever
 * calls it has checked that the request is theirs. A low rating opens a case, and the comment of any other
 * becomes a note. A repeat with the same stars changes nothing. */
MUST_USE enum err ratings_give(const struct context *context, const struct ride *ride, enum role by,
                               int stars, const char *comment);
