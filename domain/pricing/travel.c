#include "domain/pricing/travel.h"

static const double typical_detour = 1.3;
static const double typical_speed_m_per_s = 30 / 3.6;
static const double gps_error_m = 50;
static const double off_road_speed_m_per_s = 4; /* A car park, or a private drive. */

struct travel travel_estimate(struct point from, struct point to) {
    return travel_of_line(point_distance_m(from, to));
}

struct travel travel_of_line(double line_m) {
    double distance_m = line_m * typical_detour;
    return (struct travel){.distance_m = distance_m, .duration_s = distance_m / typical_speed_m_per_s};
}

struct travel travel_off_road(double gap_m) {
    double distance_m = gap_m > gps_error_m ? gap_m - gps_error_m : 0;
    return (struct travel){.distance_m = distance_m, .duration_s = distance_m / off_road_speed_m_per_s};
}
