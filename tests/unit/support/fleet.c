#include "tests/unit/support/fleet.h"

#include <math.h>
#include <stdio.h>

struct point point_toward(struct point from, double bearing_rad, double distance_m) {
    double lat = from.lat_deg * M_PI / 180, arc = distance_m / EARTH_RADIUS_M;
    double north = sin(arc) * cos(bearing_rad), east = sin(arc) * sin(bearing_rad);
    /* In a frame whose x axis meets the equator on the meridian of `from`. */
    double x = cos(arc) * cos(lat) - north * sin(lat), z = cos(arc) * sin(lat) + north * cos(lat);
    return (struct point){.lat_deg = atan2(z, hypot(x, east)) * 180 / M_PI,
                          .lng_deg = remainder(from.lng_deg + atan2(east, x) * 180 / M_PI, 360)};
}

struct point point_within(GRand *random, struct point center, double radius_m) {
    double bearing_rad = g_rand_double_range(random, 0, 2 * M_PI);
    return point_toward(center, bearing_rad, radius_m * sqrt(g_rand_double(random)));
}

struct point point_as_indexed(struct point point) {
    return (struct point){rint(point.lat_deg * 1e7) / 1e7, rint(point.lng_deg * 1e7) / 1e7};
}

struct car car_at(int number, struct point position, int64_t now_ms) {
    struct car car = {
        .epoch = 1,
        .position = point_as_indexed(position),
        .heading_deg = NAN,
        .seen_ms = now_ms,
        .ping_interval_ms = 4000,
        .on_duty = true,
        .vehicle_kind = car_vehicle_kind("standard"),
        .seats = 4,
    };
    snprintf(car.driver_id, sizeof car.driver_id, "driver-%d", number);
    return car;
}
