/* A simulated car, which follows the road to wherever it is sent. */
#pragma once

#include "cli/demo/world.h"

#include <flagfall/v1/location_service.pb-c.h>

enum motion { MOTION_PARKED, MOTION_ROUTING, MOTION_DRIVING };

struct vehicle {
    struct world *world;
    enum motion motion;
    struct point position;
    float heading_deg, speed_m_per_s;

    uint32_t leg; /* Rises with each new goal, so that a route that comes late is known. */
    GArray *path; /* Of struct waypoint, while driving. */
    size_t passed;
    int64_t departed_ms;
};

void vehicle_drive_to(struct vehicle *vehicle, struct point goal);
/* Brings the position up to date. A vehicle that reaches its goal parks. */
void vehicle_advance(struct vehicle *vehicle, int64_t now_ms);
/* Stops where it is, and frees its path. */
void vehicle_park(struct vehicle *vehicle);
/* Where it is and how it moves, with no time or sequence. */
Flagfall__V1__Ping *vehicle_ping(const struct vehicle *vehicle, struct arena *arena);
