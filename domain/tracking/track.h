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

/* Adds the late fixes that fall where the live ones are silent, as in a tunnel. Anywhere else, the live ones
 * say where the car was. It sorts `late`, and `out` has room for both. */
struct track track_fill(struct track live, struct car_sighting *late, size_t late_count,
                        struct car_sighting *out);
/* Without the fixes after that time. */
struct track track_until(struct track track, int64_t until_ms);

struct car_sighting track_last(struct track track);

/* From the first fix within the radius to the last. Negative if there is none. */
int64_t track_stay_ms(struct track track, struct point place, double radius_m);
/* How far the car has driven since it was nearest to the place, of the fixes up to `until_ms`. */
double track_distance_since_m(struct track track, struct point place, int64_t until_ms);
/* How much nearer to the place the car is than at first. */
double track_approach_m(struct track track, struct point place);
