/* A ride at the end of a car's plan. An idle car is the empty plan. The matcher, the replay and the timer of
 * a booking ahead all ask this, and it agrees with plan_arrival_ms, which the ride service holds an ETA to.
 */
#pragma once

#include "domain/dispatch/outcome.h"
#include "domain/dispatch/request.h"
#include "domain/dispatch/roads.h"
#include "domain/tracking/car.h"

struct timing {
    const struct roads *roads;
    double scale; /* On every drive. */
    int64_t now_ms;
};

struct insertion {
    double free_in_s;     /* Until the plan is done. */
    double drive_s;       /* From there to the pickup. */
    enum outcome outcome; /* ELIGIBLE, NO_ROUTE or LATE_FOR_RESERVATION. */
};

/* It is the same for every ride, so ask once for a car. INFINITY if a leg has no route. */
double insertion_free_in_s(const struct timing *timing, const struct car *car);
struct insertion insertion_at_end(const struct timing *timing, const struct car *car, double free_in_s,
                                  const struct request *request);

/* Whether the ride would outlast the car's reservation even if no time went on reaching either. */
bool insertion_is_hopeless(const struct car *car, const struct request *request, int64_t now_ms);

/* Both steps in one: until the car could be at the pickup. INFINITY if it cannot take the ride. */
double insertion_eta_s(const struct timing *timing, const struct car *car, const struct request *request);
