/* The parts of the demo that need no stack: when riders come, and how first offers are timed. */
#include "cli/demo/offers.h"
#include "cli/demo/schedule.h"
#include "tests/unit/support/unit.h"

#include <math.h>

static const struct point here = {48.0, 11.0}, far_away = {49.0, 11.0};

START_TEST(long_gaps_are_skipped) {
    enum { NINE_DAYS_MS = 9 * 24 * 3600 * 1000 };
    const struct trip trips[] = {{.request_ms = 5000},
                                 {.request_ms = 65000},
                                 {.request_ms = 65000 + NINE_DAYS_MS},
                                 {.request_ms = 65500 + NINE_DAYS_MS}};
    const int64_t due_ms[] = {0, 60000, 60000 + SKIPPED_GAP_MS, 60500 + SKIPPED_GAP_MS};
    struct trip_list list = {.trips = g_array_new(false, false, sizeof(struct trip))};
    g_array_append_vals(list.trips, trips, G_N_ELEMENTS(trips));
    g_auto(Schedule) schedule = schedule_of(&list);
    for (size_t i = 0; i < G_N_ELEMENTS(trips); i++) {
        ck_assert_int_eq(schedule.due_ms, due_ms[i]);
        ck_assert_int_eq(schedule_take(&schedule).request_ms, trips[i].request_ms);
    }
    ck_assert(schedule_is_over(&schedule));
}
END_TEST

/* 20 km square, with a place every 500 m or so. */
static GArray *grid_of_places(void) {
    GArray *places = g_array_new(false, false, sizeof(struct point));
    for (int row = 0; row < 40; row++) {
        for (int column = 0; column < 40; column++) {
            struct point place = {here.lat_deg + row * 0.0045, here.lng_deg + column * 0.0067};
            g_array_append_val(places, place);
        }
    }
    return places;
}

START_TEST(generated_demand_is_endless_steady_and_seeded) {
    enum { DRIVERS = 50, TRIPS = 1000 };
    g_autoptr(GArray) places = grid_of_places();
    g_auto(Schedule) schedule = schedule_generate(places, DRIVERS, 7);
    g_auto(Schedule) again = schedule_generate(places, DRIVERS, 7);
    g_auto(Schedule) other = schedule_generate(places, DRIVERS, 80);
    size_t differing = 0;
    double total_m = 0;
    for (size_t i = 0; i < TRIPS; i++) {
        int64_t due_ms = schedule.due_ms;
        struct trip trip = schedule_take(&schedule), twin = schedule_take(&again);
        ck_assert_int_ge(schedule.due_ms, due_ms);
        ck_assert_int_eq(trip.request_ms, twin.request_ms);
        ck_assert_double_eq(point_distance_m(trip.dropoff, twin.dropoff), 0);
        differing += point_distance_m(trip.pickup, schedule_take(&other).pickup) > 0;
        total_m += point_distance_m(trip.pickup, trip.dropoff);
    }
    ck_assert_uint_gt(differing, TRIPS * 9 / 10);
    ck_assert_double_lt(total_m / TRIPS, 3000); /* Between places at random, it would be 10 km. */
    double trips_an_hour_for_each_car = TRIPS / ((double)schedule.due_ms / 3600000) / DRIVERS;
    ck_assert_double_eq_tol(trips_an_hour_for_each_car, 8, 0.5);
}
END_TEST

START_TEST(percentiles_never_flatter) {
    struct delays *delays = &(struct delays){0};
    ck_assert(isnan(delays_percentile_s(delays, 99)));
    for (int i = 0; i < 99; i++) {
        delays_add(delays, 101);
    }
    delays_add(delays, 7000);
    ck_assert_double_eq(delays_percentile_s(delays, 99), 0.11);
    delays_add(delays, 7000);
    ck_assert_double_eq(delays_percentile_s(delays, 99), 7);
}
END_TEST

static struct tally tally;
static struct offer_timer timer;

static void start_timer(void) {
    tally = (struct tally){0};
    timer = offer_timer_make(&tally);
}

static void stop_timer(void) {
    offer_timer_clear(&timer);
}

START_TEST(only_the_first_offer_counts_even_if_it_overtakes_the_reply) {
    struct offer_wait wait;
    offer_wait_begin(&timer, &wait, here, 1, 1000);
    offer_timer_saw(&timer, "someone-else", 1100);
    offer_timer_saw(&timer, "ride", 1200);
    offer_timer_saw(&timer, "ride", 1700);
    offer_wait_name(&timer, &wait, "ride");
    offer_timer_saw(&timer, "ride", 5000);
    offer_wait_end(&timer, &wait, 9000);
    ck_assert_uint_eq(tally.first_offer_in_reach.total, 1);
    ck_assert_double_eq(delays_percentile_s(&tally.first_offer_in_reach, 99), 0.2);
    ck_assert_uint_eq(g_hash_table_size(timer.early), 0);
}
END_TEST

START_TEST(a_car_is_in_reach_of_one_rider_only) {
    struct offer_wait first, second, elsewhere;
    offer_wait_begin(&timer, &first, here, 1, 0);
    offer_wait_begin(&timer, &second, here, 1, 0);
    offer_wait_begin(&timer, &elsewhere, far_away, 1, 0);
    ck_assert(first.in_reach && !second.in_reach && elsewhere.in_reach);

    offer_wait_name(&timer, &second, "second");
    offer_timer_saw(&timer, "second", 30000);
    ck_assert_uint_eq(tally.first_offer_in_reach.total, 0);
    ck_assert_double_eq(delays_percentile_s(&tally.first_offer_all, 99), 30);
}
END_TEST

START_TEST(a_ride_in_reach_that_gets_no_offer_counts_against_dispatch) {
    struct offer_wait wait;
    offer_wait_begin(&timer, &wait, here, 1, 0);
    offer_wait_name(&timer, &wait, "ride");
    offer_wait_end(&timer, &wait, 60000);
    ck_assert_double_eq(delays_percentile_s(&tally.first_offer_in_reach, 99), 60);
    ck_assert_uint_eq(tally.first_offer_all.total, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start_timer, stop_timer);
    tcase_add_test(tests, long_gaps_are_skipped);
    tcase_add_test(tests, generated_demand_is_endless_steady_and_seeded);
    tcase_add_test(tests, percentiles_never_flatter);
    tcase_add_test(tests, only_the_first_offer_counts_even_if_it_overtakes_the_reply);
    tcase_add_test(tests, a_car_is_in_reach_of_one_rider_only);
    tcase_add_test(tests, a_ride_in_reach_that_gets_no_offer_counts_against_dispatch);
}
