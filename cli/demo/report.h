/* What the demo shows. */
#pragma once

#include "cli/demo/simulation.h"

/* The caller frees each text with g_free. */

/* Several lines, for a terminal and for the end. */
char *report_summary(const struct snapshot *snapshot);
/* One line, for a log. */
char *report_line(const struct snapshot *snapshot);

/* What --json prints. Scripts depend on every key. */
json_t *report_json(const struct snapshot *snapshot, const struct trip_list *file);

#define REPORT_JSON_HELP                                                                                     \
    "The keys of --json:\n"                                                                                  \
    "    requested: rides booked, the sum of completed, unmatched, cancelled and unfinished\n"               \
    "    booked_ahead, with_stops, changed, with_needs, with_code, next_jobs: completed rides of each "      \
    "kind\n"                                                                                                 \
    "    off_map, not_booked: trips that made no ride, being off the map, refused, or failing five times\n"  \
    "    first_offer_p50_s, first_offer_p99_s: time to the first offer, over the in_reach rides\n"           \
    "    first_offer_all_p50_s, first_offer_all_p99_s: the same, over all offered rides\n"                   \
    "    pings, pings_refused, positions_seen: positions sent, refused, and received by riders\n"            \
    "    straight_legs, failed_calls: drives for which OSRM had no route, and calls that failed even once\n" \
    "    demand_lag_s: the latest that a rider came. Over a second, the machine is not keeping up\n"         \
    "    drivers, speed, duration_s, demo_cpu_s: the run's size, and the demo's own CPU time\n"              \
    "    rows_read, rows_skipped, skipped: the rows of --trips, and those skipped for each reason"
