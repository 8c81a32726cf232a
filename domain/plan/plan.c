#include "domain/plan/plan.h"

#include <assert.h>
#include <glib.h>

enum { BOARDING_MS = 30000, ALIGHTING_MS = 15000 };

static double turn_of(const struct visit *visit) {
    return visit->kind == VISIT_PICKUP ? visit->ride->pickup_turn : visit->ride->drop_off_turn;
}

static int by_turn(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    return (turn_of(left) > turn_of(right)) - (turn_of(left) < turn_of(right));
}

static void add_visits(const struct ride *ride, struct plan *plan) {
    if (ride->start_ms == 0) {
        plan->visits[plan->count++] = (struct visit){ride, VISIT_PICKUP, .position = ride_pickup(ride)};
    }
    for (size_t i = ride->stops_reached.count; i < ride->fare.stops.count; i++) {
        plan->visits[plan->count++] = (struct visit){ride, VISIT_STOP, i, ride->fare.stops.items[i]};
    }
    plan->visits[plan->count++] = (struct visit){ride, VISIT_DROP_OFF, .position = ride->fare.destination};
}

void plan_of_rides(const struct ride *rides, size_t count, struct plan *out) {
    assert(count <= PLAN_MAX_RIDES);
    out->count = 0;
    out->version = 0;
    for (size_t i = 0; i < count; i++) {
        add_visits(&rides[i], out);
        out->version = MAX(out->version, rides[i].plan_version);
    }
    /* It is stable, so a ride's stops stay in their order, before its drop-off. */
    g_sort_array(out->visits, out->count, sizeof *out->visits, by_turn, NULL);
}

int64_t visit_dwell_ms(enum visit_kind kind) {
    static const int64_t dwells_ms[] = {[VISIT_PICKUP] = BOARDING_MS, RIDE_STOP_MS, ALIGHTING_MS};
    return dwells_ms[kind];
}

int64_t plan_arrival_ms(const struct plan *plan, size_t visit_count, struct point car, struct point place,
                        struct drive_timer timer, int64_t now_ms) {
    int64_t time_ms = now_ms;
    for (const struct visit *visit = plan->visits; visit < plan->visits + visit_count; visit++) {
        time_ms += timer.drive_ms(timer.context, car, visit->position);
        time_ms = MAX(time_ms, visit->kind == VISIT_PICKUP ? visit->ride->fare.pickup_ms : 0);
        time_ms += visit_dwell_ms(visit->kind);
        car = visit->position;
    }
    return time_ms + timer.drive_ms(timer.context, car, place);
}

size_t plan_visits_before(const struct plan *plan, const char *ride_id) {
    size_t count = 0;
    while (count < plan->count && strcmp(plan->visits[count].ride->ride_id, ride_id) != 0) {
        count++;
    }
    return count;
}
