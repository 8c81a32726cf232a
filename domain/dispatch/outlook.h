/* How soon a car could be at the pickup of a booking ahead, which decides when it enters dispatch. The ride
 * service's timer and the replay both ask this. */
#pragma once

#include "domain/dispatch/decide.h"

/* Of the nearest few cars that suit the ride and could be offered it. AHEAD_NO_CAR if there is none, or the
 * search fails. */
int64_t outlook_nearest_eta_ms(const struct city *city, double travel_scale, const struct request *request,
                               int64_t now_ms);
