#include "services/ride/dispatching/ahead.h"

#include "common/base/clock.h"
#include "common/runtime/log.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/save.h"
#include "services/ride/watching/pickup_eta.h"

enum { SEARCH_RADIUS_M = 20000 };

G_STATIC_ASSERT((int)AHEAD_NO_CAR == (int)PICKUP_ETA_UNKNOWN);

struct wanted_car {
    const struct fare *fare;
    uint32_t vehicle_kind;
    int64_t now_ms;
};

static bool suits(const struct car *car, void *context) {
    const struct wanted_car *wanted = context;
    return car_is_available(car, wanted->now_ms) && car->vehicle_kind == wanted->vehicle_kind &&
           car->seats >= wanted->fare->passengers;
}

static int64_t nearest_eta_ms(const struct context *context, const struct ride *ride) {
    struct wanted_car wanted = {&ride->fare, car_vehicle_kind(ride->fare.vehicle_type), clock_unix_ms()};
    struct geoindex_query query = {ride->fare.pickup, SEARCH_RADIUS_M, .limit = 1, suits, &wanted};
    g_autoptr(GeoindexView) view = geoindex_view_new(context->index, wanted.now_ms);
    struct geoindex_hit hit;
    size_t count = 0;
    if (geoindex_nearest(view, &query, &hit, &count) != ERR_OK) {
        log_debug("cannot look for a car for a booking ahead", LOG_TEXT("ride_id", ride->ride_id), LOG_ERROR);
        return AHEAD_NO_CAR;
    }
    return count == 0 ? AHEAD_NO_CAR : pickup_eta_ms(context->router, hit.car->position, ride->fare.pickup);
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
