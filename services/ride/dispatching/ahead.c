#include "services/ride/dispatching/ahead.h"

#include "common/base/clock.h"
#include "common/runtime/log.h"
#include "domain/dispatch/insertion.h"
#include "domain/dispatch/rules.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/save.h"
#include "services/ride/watching/pickup_eta.h"

#include <math.h>

enum { CARS_TIMED = 4 };

G_STATIC_ASSERT((int)AHEAD_NO_CAR == (int)PICKUP_ETA_UNKNOWN);

struct wanted_car {
    struct request request;
    int64_t now_ms;
};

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

static bool suits(const struct car *car, void *context) {
    const struct wanted_car *wanted = context;
    return car->on_duty && car_can_take_ride(car) && car_is_fresh(car, wanted->now_ms) &&
           dispatch_screen_vehicle(&wanted->request, car) == OUTCOME_ELIGIBLE &&
           !insertion_is_hopeless(car, &wanted->request, wanted->now_ms);
}

static double time_drive(void *router, struct point from, G_GNUC_UNUSED bool driving, struct point to) {
    return (double)pickup_eta_ms(router, from, to) / 1000;
}

static int64_t nearest_eta_ms(const struct context *context, const struct ride *ride) {
    struct wanted_car wanted = {request_of(&ride->fare), clock_unix_ms()};
    struct geoindex_query query = {ride->fare.pickup, DISPATCH_AHEAD_RADIUS_M, CARS_TIMED, suits,
                                   &wanted,           .by_way = true};
    g_autoptr(GeoindexView) view = geoindex_view_new(context->index, wanted.now_ms);
    struct geoindex_hit hits[CARS_TIMED];
    size_t count = 0;
    if (geoindex_nearest(view, &query, hits, &count) != ERR_OK) {
        log_debug("cannot look for a car for a booking ahead", LOG_TEXT("ride_id", ride->ride_id), LOG_ERROR);
        return AHEAD_NO_CAR;
    }
    const struct timing timing = {&(struct roads){context->router, time_drive}, 1, wanted.now_ms};
    double soonest_s = INFINITY;
    for (size_t i = 0; i < count; i++) {
        soonest_s = fmin(soonest_s, insertion_eta_s(&timing, hits[i].car, &wanted.request));
    }
    return isinf(soonest_s) ? AHEAD_NO_CAR : llround(soonest_s * 1000);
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
