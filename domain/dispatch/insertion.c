#include "domain/dispatch/insertion.h"

#include "domain/plan/plan.h"

#include <math.h>

static double drive_s(const struct timing *timing, struct point from, bool driving, struct point to) {
    return timing->scale * roads_seconds(timing->roads, from, driving, to);
}

static double dwell_s(enum visit_kind kind) {
    return (double)visit_dwell_ms(kind) / 1000;
}

static double until_s(int64_t time_ms, int64_t now_ms) {
    return ((double)time_ms - (double)now_ms) / 1000;
}

double insertion_free_in_s(const struct timing *timing, const struct car *car) {
    const struct car_visit last = {car->dropoff, .kind = VISIT_DROP_OFF};
    struct point from = car->position;
    double time_s = 0;
    for (size_t i = 0; car->has_dropoff && i <= car->visit_count; i++) {
        const struct car_visit *visit = i < car->visit_count ? &car->visits[i] : &last;
        time_s += drive_s(timing, from, i == 0, visit->position);
        time_s = fmax(time_s, until_s(visit->not_before_ms, timing->now_ms)) + dwell_s(visit->kind);
        from = visit->position;
    }
    return time_s;
}

/* What would be left before the reservation when the ride was over. */
static double time_to_spare_s(const struct car *car, const struct request *request, double eta_s,
                              int64_t now_ms) {
    double start_s = fmax(eta_s, until_s(request->pickup_ms, now_ms)) + dwell_s(VISIT_PICKUP);
    return until_s(car->reserved_ms, now_ms) - start_s - (double)request->trip_ms / 1000 -
           dwell_s(VISIT_DROP_OFF);
}

bool insertion_is_hopeless(const struct car *car, const struct request *request, int64_t now_ms) {
    return car->reserved_ms != 0 && time_to_spare_s(car, request, 0, now_ms) < 0;
}

struct insertion insertion_at_end(const struct timing *timing, const struct car *car, double free_in_s,
                                  const struct request *request) {
    struct insertion insertion = {
        .free_in_s = free_in_s,
        .drive_s = drive_s(timing, car_plan_end(car), !car->has_dropoff, request->pickup),
    };
    double eta_s = free_in_s + insertion.drive_s;
    if (isinf(eta_s)) {
        insertion.outcome = OUTCOME_NO_ROUTE;
    } else if (car->reserved_ms != 0 && drive_s(timing, request->destination, false, car->reserved_pickup) >
                                            time_to_spare_s(car, request, eta_s, timing->now_ms)) {
        insertion.outcome = OUTCOME_LATE_FOR_RESERVATION;
    }
    return insertion;
}

double insertion_eta_s(const struct timing *timing, const struct car *car, const struct request *request) {
    struct insertion insertion = insertion_at_end(timing, car, insertion_free_in_s(timing, car), request);
    return insertion.outcome == OUTCOME_ELIGIBLE ? insertion.free_in_s + insertion.drive_s : INFINITY;
}
