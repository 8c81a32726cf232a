/* How far and how long a drive is. */
#pragma once

#include "domain/tracking/point.h"

struct travel {
    double distance_m, duration_s;
};

/* For when no router answers: the straight line, lengthened by a typical detour, at a typical city speed. */
struct travel travel_estimate(struct point from, struct point to);
struct travel travel_of_line(double line_m);

/* Between a point and its road. A gap that could be an error of the fix costs nothing. */
struct travel travel_off_road(double gap_m);
