/* Finds the road nearest to a point, as OSRM does. */
#pragma once

#include "common/flagfall/travel/network.h"
#include "domain/tracking/point.h"

enum { SNAP_MAX_LANES = 16 };

struct snap_rule {
    double within_m;
    bool needs_kerb, needs_mainland;
};

struct snap {
    double distance_m;
    uint32_t island;
    /* Each node that passes through the nearest spot, with the cost from its start. A junction has several.
     */
    struct link lanes[SNAP_MAX_LANES];
    size_t lane_count;
};

/* False if no road meets the rule. */
bool snap_to_road(const struct network *network, struct point point, struct snap_rule rule, struct snap *out);
