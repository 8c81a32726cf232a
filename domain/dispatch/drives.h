/* How long each candidate's drive to the pickup takes. Routing is most of what dispatch costs, so as little
 * of it is done as can be. */
#pragma once

#include "domain/dispatch/round.h"

/* Sets the candidates' drive_s. It leaves NaN where a car is wanted by many rides with a better claim. */
void drives_time(struct round *round, const struct roads *roads);
