/* One policy and one fleet size, through the day in simulated time. */
#pragma once

#include "cli/replay/day.h"
#include "domain/dispatch/rules.h"

struct run {
    struct dispatch_rules rules;
    int64_t deadline_ms;
    size_t drivers;
    uint32_t seed;

    _Atomic size_t booked; /* How many of the day's journeys so far. Any thread may watch it. */

    /* The results. All but `served` cover the requests that were served. */
    bool *served;             /* By journey. */
    GArray *waits_s;          /* From request to pickup. A sorted sample. */
    GArray *offer_delays_s;   /* From request to offer. A sorted sample. */
    double empty_s, loaded_s; /* Driving to pickups, and with a rider. */
};

/* Sets the results. Dispatch goes by `roads`, and the cars drive by `truth`, so an error costs riders time.
 */
void run_simulate(struct run *run, const struct day *day, const struct roads *roads,
                  const struct roads *truth);
void run_clear(struct run *run);

/* Shares are from 0 to 1. With nobody served, all but the first two are NaN. */
struct run_figures {
    size_t served;
    double served_share;
    double mean_wait_s, median_wait_s, p90_wait_s;
    double mean_offer_delay_s;
    double empty_share; /* Of all time spent driving. */
};

struct run_figures run_figures(const struct run *run, const struct day *day);
