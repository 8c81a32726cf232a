#include "services/ride/dispatching/ahead.h"

#include "common/base/clock.h"
#include "common/runtime/log.h"
#include "domain/dispatch/outlook.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/save.h"
#include "services/ride/watching/pickup_eta.h"

G_STATIC_ASSERT((int)AHEAD_NO_CAR == (int)PICKUP_ETA_UNKNOWN);

static struct request request_of(const struct fare *fare) {
    struct request request = {fare->pickup,
                              fare->destination,
                              fare_trip_ms(fare),
                              fare->pickup_ms,
                              car_vehicle_kind(fare->vehicle_type),
                              .passengers = (uint32_t)fare->passengers};
    for (; request.need_count < MIN(fare->needs.count, REQUEST_MAX_NEEDS); request.need_count++) {
        request.needs[request.need_count] = car_feature_code(fare->needs.items[request.need_count]);
    }
    return request;
}

static enum err find_cars(void *view, const struct car_search *search, const struct car **cars,
                          size_t *count) {
    struct geoindex_query query = {search->center,  search->radius_m, search->limit,
                                   search->accepts, search->context,  .by_way = true};
    struct geoindex_hit hits[CAR_SEARCH_MAX_LIMIT];
    enum err err = geoindex_nearest(view, &query, hits, count);
    if (err != ERR_OK) {
        log_debug("cannot look for a car for a booking ahead", LOG_ERROR);
    }
    for (size_t i = 0; err == ERR_OK && i < *count; i++) {
        cars[i] = hits[i].car;
    }
    return err;
}

static double time_drive(void *router, struct point from, G_GNUC_UNUSED bool driving, struct point to) {
    return (double)pickup_eta_ms(router, from, to) / 1000;
}

static int64_t nearest_eta_ms(const struct context *context, const struct ride *ride) {
    int64_t now_ms = clock_unix_ms();
    g_autoptr(GeoindexView) view = geoindex_view_new(context->index, now_ms);
    struct request request = request_of(&ride->fare);
    return outlook_nearest_eta_ms(&(struct city){view, find_cars, {context->router, time_drive}}, 1, &request,
                                  now_ms);
}

static enum reserved_driver judge(const struct driver_standing *driver, const struct fare *fare) {
    if (directed_offer_check_duty(driver, fare) != ERR_OK) {
        return RESERVED_ABSENT;
    }
    return directed_offer_check(driver, fare) == ERR_OK ? RESERVED_FREE : RESERVED_BUSY;
}

enum err ahead_fire(const struct context *context, const struct ride *ride, struct arena *arena) {
    struct ahead_outlook outlook = {ride->fare.pickup_ms, .nearest_eta_ms = nearest_eta_ms(context, ride)};
    struct prospect reserved = {0};
    if (*ride->reserved_driver_id != '\0') {
        TRY(directing_look(context, ride->reserved_driver_id, ride, arena, &reserved));
        outlook.reserved = judge(&reserved.standing, &ride->fare);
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
