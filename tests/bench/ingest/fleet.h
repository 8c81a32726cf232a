/* Cars that drive in straight lines, and take turns to ping at even steps of time. */
#pragma once

#include "tests/bench/ingest/link.h"
#include "tests/bench/ingest/lookout.h"

struct fleet {
    struct link_target target;
    struct lookout *lookout;
    GArray *phones;

    struct event *timer;
    size_t turn;
    double step_us, turn_due_us;
    int64_t start_us, watch_due_us, watch_until_us;

    int64_t sent, refused, broken; /* Pings, pings and streams. */
    int64_t ready;                 /* Streams that are open and have had their state. */
    int64_t watched;               /* Pings given to the lookout. */
};

/* Follows the filling in of `target`'s destination, and of `lookout`. A line is a driver's id and a token. */
void fleet_init(struct fleet *fleet, char **lines, uint64_t first_sequence);
/* How many pings a second, which may be 0. A phone without a stream opens one when its turn comes. */
void fleet_set_rate(struct fleet *fleet, double pings_per_second);
/* Hands the lookout about a hundred pings a second, for that long. */
void fleet_watch(struct fleet *fleet, double seconds);
/* Every phone loses its connection, and all call again at once. */
void fleet_reconnect(struct fleet *fleet);
