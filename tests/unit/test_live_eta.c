#include "domain/ride/live_eta.h"
#include "tests/unit/support/unit.h"

enum { ASKED_MS = 100000, MS_PER_100_M = 15600 /* By travel_estimate. */ };

static const struct point pickup = {40, -74};

static struct point north_by(double distance_m) {
    return (struct point){pickup.lat_deg + distance_m / 111195.1, pickup.lng_deg};
}

static struct live_eta routed(double distance_m, int64_t duration_ms) {
    return (struct live_eta){ASKED_MS, true, .routed_from = north_by(distance_m), .routed_ms = duration_ms};
}

static const struct {
    double car_m, correction;
    int64_t routed_ms, eta_ms;
} drives[] = {
    {1000, 1, 600000, 600000}, /* A standing car comes no nearer. */
    {1000, 2, 600000, 600000},
    {900, 1, 600000, 600000 - MS_PER_100_M},
    {900, 2, 600000, 600000 - 2 * MS_PER_100_M},
    {1100, 1, 600000, 600000 + MS_PER_100_M},
    {0, 1, 60000, 0},
};

START_TEST(a_route_is_carried_forward_by_the_cars_progress) {
    struct live_eta eta = routed(1000, drives[_i].routed_ms);
    int64_t eta_ms = live_eta_ms(&eta, north_by(drives[_i].car_m), pickup, drives[_i].correction);
    ck_assert_double_eq_tol((double)eta_ms, (double)drives[_i].eta_ms, 5);
}
END_TEST

START_TEST(without_a_route_it_is_the_corrected_straight_line) {
    int64_t eta_ms = live_eta_ms(&(struct live_eta){0}, north_by(100), pickup, 3);
    ck_assert_double_eq_tol((double)eta_ms, 3 * MS_PER_100_M, 5);
}
END_TEST

START_TEST(routes_are_rationed) {
    ck_assert(live_eta_wants_route(&(struct live_eta){0}, pickup, 1));
    ck_assert(!live_eta_wants_route(&(struct live_eta){.asked_ms = ASKED_MS}, pickup, ASKED_MS + 5999));
    ck_assert(live_eta_wants_route(&(struct live_eta){.asked_ms = ASKED_MS}, pickup, ASKED_MS + 6000));

    struct live_eta eta = routed(1000, 600000);
    ck_assert(!live_eta_wants_route(&eta, north_by(500), ASKED_MS + 5999));
    ck_assert(live_eta_wants_route(&eta, north_by(979), ASKED_MS + 6000));
    ck_assert(!live_eta_wants_route(&eta, north_by(981), ASKED_MS + 59999));
    ck_assert(live_eta_wants_route(&eta, north_by(1000), ASKED_MS + 60000));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_route_is_carried_forward_by_the_cars_progress, drives);
    tcase_add_test(tests, without_a_route_it_is_the_corrected_straight_line);
    tcase_add_test(tests, routes_are_rationed);
}
