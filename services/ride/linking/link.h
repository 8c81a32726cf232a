/* A ride's link. Its code is the ride's id and a signature of that, so nothing is stored for it, and a ride
 * that is never linked to costs nothing. */
#pragma once

#include "services/ride/context.h"

#include <flagfall/v1/ride.pb-c.h>

char *link_code(const struct context *context, const char *ride_id, struct arena *arena);
char *link_url(const struct context *context, const char *ride_id, struct arena *arena);

/* These fail alike, so that a refusal tells nothing of the ride. */
enum err link_not_found(void);
MUST_USE enum err link_read(const struct context *context, const char *code, char ride_id[UUID_SIZE]);
MUST_USE enum err link_check_age(const struct context *context, int64_t end_ms);
/* Its age, and that its rider has not been erased. It blocks. */
MUST_USE enum err link_check(const struct context *context, const struct ride *ride);

/* True or NULL. An EXISTS that was planned while the table was small would go on reading all of it. */
#define RIDER_IS_ERASED(ride_id)                                                                             \
    "(SELECT true FROM ride_erasures WHERE role = 'rider' AND ride_id = " ride_id " LIMIT 1)"

/* A link gets forwarded, so it shows less than the rider is shown. Takes a ride that is fit for its rider. */
void link_trim(Flagfall__V1__Ride *ride);
