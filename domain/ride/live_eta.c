#include "domain/ride/live_eta.h"

#include "domain/pricing/travel.h"

#include <math.h>

enum {
    MOVING_PERIOD_MS = 6000,
    STANDING_PERIOD_MS = 60000, /* The same place can get a new answer, say when the router is back. */
    STANDING_RADIUS_M = 20,
};

bool live_eta_wants_route(const struct live_eta *eta, struct point car, int64_t now_ms) {
    bool is_standing =
        eta->has_route && !eta->is_queued && point_distance_m(eta->routed_from, car) <= STANDING_RADIUS_M;
    return eta->asked_ms == 0 ||
           now_ms - eta->asked_ms >= (is_standing ? STANDING_PERIOD_MS : MOVING_PERIOD_MS);
}

static int64_t straight_ms(struct point from, struct point to, double correction) {
    return llround(travel_estimate(from, to).duration_s * correction * 1000);
}

int64_t live_eta_ms(const struct live_eta *eta, struct point car, struct point goal, double correction) {
    int64_t left_ms = straight_ms(car, goal, correction);
    if (eta->has_route) {
        left_ms += eta->routed_ms - straight_ms(eta->routed_from, goal, correction);
    }
    return left_ms > 0 ? left_ms : 0;
}
