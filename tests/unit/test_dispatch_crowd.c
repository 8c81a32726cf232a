/* Which rides a round weighs. */
#include "domain/dispatch/crowd.h"
#include "tests/unit/support/unit.h"

enum { MOST = 12000, START_MS = 1000000, DEADLINE_MS = 60000, TICK_MS = 250, LAST_CALL_MS = 1750 };

static const struct point stadium = {48.0025, 11.0025};

static struct request requests[MOST];
static size_t request_count;

static struct request *add_ride(struct point pickup, int64_t waited_ms) {
    int64_t booked_ms = START_MS - waited_ms;
    requests[request_count] = (struct request){.pickup = pickup,
                                               .passengers = 1,
                                               .booked_ms = booked_ms,
                                               .received_ms = booked_ms,
                                               .deadline_ms = booked_ms + DEADLINE_MS};
    return &requests[request_count++];
}

/* The oldest first, and none of them new. */
static void add_crowd(int64_t size, int64_t oldest_ms) {
    for (int64_t i = 0; i < size; i++) {
        add_ride(stadium, oldest_ms - oldest_ms * i / size)->weighed_ms = START_MS - 1;
    }
}

static size_t thin(int64_t now_ms) {
    static struct request *pointers[MOST];
    for (size_t i = 0; i < request_count; i++) {
        pointers[i] = &requests[i];
    }
    const struct dispatch_rules rules = {.tick_ms = TICK_MS};
    g_autoptr(GPtrArray) weighed = crowd_thin(&rules, pointers, request_count, now_ms, LAST_CALL_MS);
    return weighed->len;
}

static bool was_weighed(const struct request *request) {
    return request->weighed_ms >= START_MS;
}

static void set_up(void) {
    request_count = 0;
}

START_TEST(a_few_rides_are_all_planned_and_none_gives_way) {
    add_crowd(CROWD_FRONT, 55000);
    ck_assert_uint_eq(thin(START_MS), CROWD_FRONT);
    ck_assert_int_eq(request_seniority_ms(&requests[0], START_MS), 55000);
}

START_TEST(only_the_front_is_planned_however_large_the_crowd) {
    add_crowd(_i == 0 ? 100 : MOST, 30000);
    ck_assert_uint_eq(thin(START_MS), CROWD_FRONT);
    ck_assert(was_weighed(&requests[0]) && was_weighed(&requests[CROWD_FRONT - 1]));
}

START_TEST(a_ride_that_is_new_or_unlike_the_crowd_does_not_wait_behind_it) {
    add_crowd(1000, 30000);
    requests[900].pickup.lat_deg += 0.01;
    requests[901].vehicle_kind = 7;
    requests[902].passengers = 5;
    requests[903].weighed_ms = 0;
    requests[904].needs[requests[904].need_count++] = car_feature_code("wheelchair");
    requests[905].pickup_ms = START_MS + 600000;
    ck_assert_uint_eq(thin(START_MS), CROWD_FRONT + 6);
    for (size_t i = 900; i <= 905; i++) {
        ck_assert(was_weighed(&requests[i]));
    }
}

START_TEST(every_ride_behind_the_front_gets_a_turn) {
    add_crowd((int64_t)10 * CROWD_FRONT, 30000);
    ck_assert_uint_eq(thin(START_MS + 9 * TICK_MS), CROWD_FRONT);
    ck_assert_uint_eq(thin(START_MS + 10 * TICK_MS), request_count);
}

START_TEST(rides_that_are_running_out_give_way_but_get_a_last_call) {
    add_crowd(600, 60000); /* One every 100 ms. */
    const struct request *last_called = &requests[17], *running_out = &requests[149], *first = &requests[150];
    ck_assert_uint_eq(thin(START_MS), CROWD_FRONT + 18);
    ck_assert(was_weighed(last_called) && !was_weighed(running_out) && was_weighed(first));
    ck_assert(last_called->widened && !first->widened);
    ck_assert_int_lt(request_seniority_ms(last_called, START_MS), request_seniority_ms(first, START_MS));
}

START_TEST(a_round_has_a_bound_that_keeps_no_ride_out_for_long) {
    for (int i = 0; i < MOST; i++) {
        add_ride((struct point){i * 0.001, 11}, 0);
    }
    ck_assert_uint_eq(thin(START_MS), CROWD_MAX_WEIGHED);
    ck_assert(was_weighed(&requests[0]) && !was_weighed(&requests[MOST - 1]));
    ck_assert_uint_eq(thin(START_MS + TICK_MS), CROWD_MAX_WEIGHED);
    ck_assert(requests[0].weighed_ms > START_MS && was_weighed(&requests[MOST - 1]));
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_few_rides_are_all_planned_and_none_gives_way);
    tcase_add_loop_test(tests, only_the_front_is_planned_however_large_the_crowd, 0, 2);
    tcase_add_test(tests, a_ride_that_is_new_or_unlike_the_crowd_does_not_wait_behind_it);
    tcase_add_test(tests, every_ride_behind_the_front_gets_a_turn);
    tcase_add_test(tests, rides_that_are_running_out_give_way_but_get_a_last_call);
    tcase_add_test(tests, a_round_has_a_bound_that_keeps_no_ride_out_for_long);
}
