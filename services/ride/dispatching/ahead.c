#include "services/ride/dispatching/ahead.h"

#include "common/base/clock.h"
#include "common/runtime/log.h"
#include "domain/dispatch/outlook.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/store/bans.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/lists.h"
#include "services/ride/store/save.h"
#include "services/ride/watching/pickup_eta.h"

enum { MAX_RIVALS = 16 };

G_STATIC_ASSERT((int)AHEAD_NO_CAR == (int)PICKUP_ETA_UNKNOWN);

static struct request request_of(const struct fare *fare) {
    struct request request = {.pickup = fare->pickup,
                              .destination = fare->destination,
                              .trip_ms = fare_trip_ms(fare),
                              .pickup_ms = fare->pickup_ms,
                              .vehicle_kind = car_vehicle_kind(fare->vehicle_type),
                              .passengers = (uint32_t)fare->passengers};
    for (; request.need_count < MIN(fare->needs.count, REQUEST_MAX_NEEDS); request.need_count++) {
        request.needs[request.need_count] = car_feature_code(fare->needs.items[request.need_count]);
    }
    return request;
}

/* Other bookings that want the same cars at about the same place and time: three for one hotel, say. */
static enum err count_rivals(struct db *db, const struct ride *ride, struct arena *arena, size_t *out) {
    /* clang-format off */
    static const char sql[] =
        "SELECT count(*) FROM unnest('{SCHEDULED,REQUESTED}'::text[]) AS wanted, LATERAL ("
        "  SELECT ride_id, reserved_driver_id, vehicle_type, needs, pickup_latitude, pickup_longitude FROM rides"
        "  WHERE is_timed(pickup_time) AND (state, pickup_time) >= (wanted, @time::timestamptz - interval '5 min')"
        "    AND (state, pickup_time) <= (wanted, @time + interval '5 min')"
        "  ORDER BY state, pickup_time LIMIT 500) AS near_in_time "
        "WHERE ride_id <> @ride_id AND reserved_driver_id IS NULL AND vehicle_type = @vehicle_type"
        "  AND coalesce(needs, '[]') @> coalesce(@needs::jsonb, '[]')"
        "  AND abs(pickup_latitude - @latitude) < 0.003 AND abs(pickup_longitude - @longitude) < 0.004";
    /* clang-format on */
    const struct fare *fare = &ride->fare;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_time("time", fare->pickup_ms), sql_uuid("ride_id", ride->ride_id),
                          sql_text("vehicle_type", fare->vehicle_type),
                          sql_texts(arena, "needs", fare->needs), sql_real("latitude", fare->pickup.lat_deg),
                          sql_real("longitude", fare->pickup.lng_deg)),
               &rows));
    *out = (size_t)MIN(row_integer(rows_at(rows, 0), "count"), MAX_RIVALS);
    return ERR_OK;
}

struct fleet {
    GeoindexView *view;
    size_t rival_count; /* The nearest car is left out for each, but never the last. */
};

static enum err find_cars(void *context, const struct car_search *search, const struct car **cars,
                          size_t *count) {
    const struct fleet *fleet = context;
    struct geoindex_query query = {search->center,  search->radius_m, search->limit + fleet->rival_count,
                                   search->accepts, search->context,  .by_way = true};
    struct geoindex_hit hits[CAR_SEARCH_MAX_LIMIT + MAX_RIVALS];
    size_t hit_count = 0;
    enum err err = geoindex_nearest(fleet->view, &query, hits, &hit_count);
    if (err != ERR_OK) {
        log_debug("cannot look for a car for a booking ahead", LOG_ERROR);
    }
    *count = 0;
    for (size_t i = MIN(fleet->rival_count, hit_count - 1); err == ERR_OK && i < hit_count; i++) {
        cars[(*count)++] = hits[i].car;
    }
    return err;
}

static int64_t nearest_eta_ms(const struct context *context, const struct ride *ride, size_t rival_count) {
    int64_t now_ms = clock_unix_ms();
    g_autoptr(GeoindexView) view = geoindex_view_new(context->index, now_ms);
    struct request request = request_of(&ride->fare);
    struct fleet fleet = {view, rival_count};
    return outlook_nearest_eta_ms(&(struct city){&fleet, find_cars, pickup_eta_roads(context->router)}, 1,
                                  &request, now_ms);
}

/* A driver who has an earlier reservation is busy with that, or a far pickup could take them from it. */
static enum reserved_driver judge(const struct prospect *driver, struct bans bans, const struct ride *ride) {
    if (directed_offer_check_duty(&driver->standing, &ride->fare) != ERR_OK ||
        bans_check_driver(&bans, ride->reserved_driver_id) != ERR_OK) {
        return RESERVED_ABSENT;
    }
    bool is_next = driver->reserved_ms == 0 || driver->reserved_ms >= ride->fare.pickup_ms;
    return is_next && directed_offer_check(&driver->standing, &ride->fare) == ERR_OK ? RESERVED_FREE
                                                                                     : RESERVED_BUSY;
}

enum err ahead_fire(const struct context *context, const struct ride *ride, struct arena *arena) {
    size_t rival_count = 0;
    TRY(count_rivals(context->db, ride, arena, &rival_count));
    struct ahead_outlook outlook = {ride->fare.pickup_ms,
                                    .nearest_eta_ms = nearest_eta_ms(context, ride, rival_count)};
    struct prospect reserved = {0};
    if (*ride->reserved_driver_id != '\0') {
        struct bans bans;
        TRY(bans_load(context->db, ride, arena, &bans));
        TRY(directing_look(context, ride->reserved_driver_id, ride, arena, &reserved));
        outlook.reserved = judge(&reserved, bans, ride);
        outlook.reserved_eta_ms = reserved.offer.pickup_eta_ms;
    }
    struct ahead_decision decision = ahead_decide(&context->rules.ahead, outlook, clock_unix_ms());

    struct ride_event event = {.move = MOVE_SET_ATTENTION};
    if (decision.action != AHEAD_WAIT) {
        event =
            decision.action == AHEAD_DISPATCH ? (struct ride_event){.move = MOVE_FALL_DUE} : reserved.offer;
    }
    event.attention = decision.is_at_risk ? ATTENTION_PICKUP_AT_RISK : ATTENTION_NONE;
    if (decision.action != AHEAD_WAIT || event.attention != ride->attention) {
        return commit_change(context, ride, event, arena, &(struct change){0});
    }
    struct ride postponed = *ride;
    postponed.due_ms = decision.next_look_ms;
    return store_postpone(context->db, &postponed);
}
