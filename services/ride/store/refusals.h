/* What a caller is told when one of PostgreSQL's rules refuses a change. */
#pragma once

#include "domain/ride/ride.h"

/* Raises the outcome, in the step's own terms if a rule was the cause. */
MUST_USE enum err refusal_of_step(const struct failure *outcome, const struct ride_step *step);
/* The same, for a change to a driver's record. */
MUST_USE enum err refusal_of_driver(const struct failure *outcome);
enum err refusal_for_open_ride(void);

/* The reason for a refused accept, which the driver is told is OFFER_CLOSED. */
#define OFFER_UNFIT "OFFER_UNFIT"
