/* Finds the nearest cars in the index. */
#pragma once

#include "common/redis/redis.h"
#include "domain/car.h"

/* The index at one moment, for one thread. It keeps what it has read, so nearby searches share their reads.
 */
typedef struct geoindex_view GeoindexView;

struct geoindex_view *geoindex_view_new(struct redis *redis, int64_t now_ms);
void geoindex_view_free(struct geoindex_view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeoindexView, geoindex_view_free)

struct geoindex_query {
    struct point center;
    double radius_m;
    size_t limit;
    /* Which cars count. NULL means all that have not been forgotten. */
    bool (*accepts)(const struct car *car, void *context);
    void *context;
};

struct geoindex_hit {
    const struct car *car; /* The view owns it. A driver has one address within a view. */
    double distance_m;
};

/* Fills up to query->limit hits, nearest first: the same as looking at every car on earth would. */
MUST_USE enum err geoindex_nearest(struct geoindex_view *view, const struct geoindex_query *query,
                                   struct geoindex_hit *hits, size_t *count);

/* Since when gateways have fed this index without a break, or 0 if none is feeding it now. Until that is
 * longer ago than a ping interval, a driver's absence means nothing. */
MUST_USE enum err geoindex_fed_since(struct redis *redis, int64_t *since_ms);
