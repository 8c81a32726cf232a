/* Finds the nearest cars in the index. */
#pragma once

#include "common/flagfall/geoindex/view.h"

enum { GEOINDEX_MAX_RADIUS_M = 100000 };

struct geoindex_query {
    struct point center;
    double radius_m; /* More than GEOINDEX_MAX_RADIUS_M is ERR_INVALID. */
    size_t limit;
    /* Which cars count. NULL means all that have not been forgotten. It is asked in no order, now and then
     * twice, and at least about every car that is nearer than the last hit. */
    bool (*accepts)(const struct car *car, void *context);
    void *context;
    bool by_way; /* Distances, and so the radius and the order, are by car_way_m. */
    /* While a part of a cluster is away, a search fails if a car there could have been a hit. With this, it
     * fails only if its center is there, and otherwise gives the nearest of the rest. */
    bool takes_part;
};

struct geoindex_hit {
    const struct car *car; /* The view owns it. A driver has one address within a view. */
    double distance_m;
};

/* Fills up to query->limit hits, nearest first and then by driver id: the same as looking at every car on
 * earth would. Of a driver's records that have been within a search's reach, the view keeps the highest
 * epoch, so a later search can update the car of an earlier hit. */
MUST_USE enum err geoindex_nearest(struct geoindex_view *view, const struct geoindex_query *query,
                                   struct geoindex_hit *hits, size_t *count);
