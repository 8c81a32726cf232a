/* Refuses what the fleet could never serve, while there is still someone to tell. */
#pragma once

#include "services/ride/context.h"
#include "services/ride/store/change.h"

/* That some car of the fare's type has all of its needs. */
MUST_USE enum err limits_check_needs(struct db *db, const struct fare *fare);

/* For a ride that is to be SCHEDULED with this fare: that its reserved driver suits it and is not kept for
 * another then, and that a rider has not made too many such bookings. */
MUST_USE enum err limits_check_ahead(const struct context *context, const struct identity *caller,
                                     const struct ride *ride, const struct fare *fare);
