/* What a car's own fixes say about a ride. */
#pragma once

#include "domain/tracking/point.h"

#include <stddef.h>
#include <stdint.h>

struct car_sighting {
    struct point position;
    int64_t seen_ms; /* 0 if there is none. */
};

/* Good fixes of one driver, oldest first, from their acceptance on. It is empty if none can be had. */
struct track {
    const struct car_sighting *fixes;
    size_t count;
};

/* Whether a fix adds enough to the `last` one that was kept. */
bool track_wants(struct car_sighting last, struct car_sighting next);

struct car_sighting track_last(struct track track);

/* From the first fix within the radius to the last. Negative if there is none. */
int64_t track_stay_ms(struct track track, struct point place, double radius_m);
/* How far the car has driven since it was nearest to the place, of the fixes up to `until_ms`. */
double track_distance_since_m(struct track track, struct point place, int64_t until_ms);
/* How much nearer to the place the car is than at first. */
double track_approach_m(struct track track, struct point place);
