/* The demand that a replay serves: the trips that lie on the map, each with how long its drive takes. */
#pragma once

#include "cli/trips/list.h"
#include "common/base/err.h"
#include "domain/pricing/travel.h"

/* What a drive really takes. Its duration is INFINITY where there is no route. */
struct truth {
    void *context;
    struct travel (*drive)(void *context, struct point from, struct point to);
};

struct journey {
    int64_t request_ms; /* For a booking ahead, its pickup time. */
    struct point pickup, dropoff;
    double drive_s; /* Already scaled. */
    double distance_m;
    uint32_t passengers;
    bool is_ahead;
};

/* `g_auto(Day) day = {0};` is freed with its scope. */
typedef struct day {
    struct journey *journeys; /* Earliest first. At least one. */
    size_t count;
    size_t off_map; /* Trips left out for an end off the map, or no route between the ends. */
    /* The median of the file's durations, over the router's median for the same trips. 1 with no durations.
     */
    double travel_scale;
} Day;

/* `truth` is asked from several threads at once. */
MUST_USE enum err day_prepare(const struct trip_list *list, const struct truth *truth, struct day *out);
void day_clear(struct day *day);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Day, day_clear)

/* Makes each journey a booking ahead, with that chance. With one seed, a smaller share is part of a larger.
 */
void day_book_ahead(struct day *day, double share, uint32_t seed);

/* The most trips that would be under way at once if each started when it was requested. At least 1. */
size_t day_peak_trips(const struct day *day);
