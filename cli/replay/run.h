/* One policy and one fleet size, through the day in simulated time. */
#pragma once

#include "cli/replay/fleet.h"
#include "domain/ride/ahead.h"

struct run {
    struct dispatch_rules rules;
    struct ahead_rules ahead;
    int64_t deadline_ms;
    struct fleet_terms fleet;
    bool parties_fit; /* One that is larger than the cars counts as filling one. */

    _Atomic size_t booked; /* How many of the day's journeys so far. Any thread may watch it. */

    /* The results. All but `served` cover the requests that were served. */
    bool *served;           /* By journey. */
    GArray *waits_s;        /* From request to pickup, of rides for now. A sorted sample. */
    GArray *offer_delays_s; /* From request to offer, likewise. */
    size_t ahead_on_time;   /* Bookings ahead that were picked up within 3 minutes of their time. */
    size_t broken_promises; /* Pickups that came over 2 minutes after both their ETA and their booked time. */
    double empty_s, loaded_s; /* Driving to pickups, and with a rider. */
    double driven_m;
};

/* Sets the results. Dispatch goes by `roads`, and the cars drive by `truth`, so an error costs riders time.
 */
void run_simulate(struct run *run, const struct day *day, const struct roads *roads,
                  const struct truth *truth);
void run_clear(struct run *run);
