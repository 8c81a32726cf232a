/* A car's time to a pickup, kept up to date from a route that is renewed only now and then. */
#pragma once

#include "domain/tracking/point.h"

#include <stdint.h>

/* Zeroed, it has had no route. */
struct live_eta {
    int64_t asked_ms; /* When a route was last asked for, on any one clock. */
    bool has_route;
    bool is_queued; /* The route is by way of another ride, which can end or change while the car stands. */
    struct point routed_from;
    int64_t routed_ms; /* The drive from there. */
};

bool live_eta_wants_route(const struct live_eta *eta, struct point car, int64_t now_ms);
/* The route's time, less what the car has gained in a straight line since, towards the first place on its
 * way. With no route, it is all a straight line. `correction` multiplies the straight parts, as it has the
 * route. */
int64_t live_eta_ms(const struct live_eta *eta, struct point car, struct point goal, double correction);
