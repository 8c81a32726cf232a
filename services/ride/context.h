/* What every handler of the ride service is given. main.c owns it all. */
#pragma once

#include "common/clients/postgres/db.h"
#include "common/clients/redis/redis.h"
#include "common/flagfall/geoindex/search.h"
#include "common/flagfall/routing/router.h"
#include "domain/ride/ride.h"
#include "domain/zones/rank.h"
#include "services/ride/administering/map_settings.h"
#include "services/ride/administering/site_settings.h"

struct context {
    struct db *db;
    struct redis *redis;
    struct geoindex_reader *index;
    struct router *router;
    struct relay *relay;
    struct round_mover *round_mover;
    struct areas *areas;
    /* For zoning/calling.h. The store calls it by this pointer, since it calls the store. */
    void (*notice_ride)(const struct context *context, const struct ride *ride);
    struct pool *callers;
    struct mirror *zones; /* For zoning/zones.h. */
    struct mirror *market;
    const struct auth_settings *auth;
    struct stripe *stripe; /* NULL if it is not set up. */
    struct trail_writer *trail_writer;
    struct texts_queue *texts; /* NULL if they are not set up. */
    struct sign_outs *sign_outs;

    GTimeZone *zone; /* The fleet's. */
    struct tariffs *tariffs;
    struct ride_rules rules;
    struct rank_rules rank_rules;
    double max_speed_kmh;
    double travel_scale;
    int64_t fare_lifetime_ms, max_bookings_ahead;
    struct map_settings map;
    struct site_settings site;
    const char *health_file;
};
