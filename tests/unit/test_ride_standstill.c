/* ATTENTION_NOT_MOVING, with the timer firing whenever it is due. */
#include "domain/ride/ride.h"
#include "tests/unit/support/unit.h"

enum { START_MS = 1000000, MINUTE_MS = 60000, PING_AGE_MS = 1500 };

static const struct ride_rules usual_rules = {
    .offer_window_ms = 15000,
    .dispatch_deadline_ms = MINUTE_MS,
    .driver_silence_ms = 120000,
    .not_moving_ms = 300000,
};

struct trip {
    struct ride_rules rules;
    struct ride ride;
    int64_t now_ms;
    struct driver_news news;
    int firings;
};

static void take(struct trip *trip, struct ride_event event) {
    struct ride_step step;
    ck_assert_ok(ride_step(&trip->rules, &trip->ride, &event, trip->now_ms, &step));
    ck_assert(event.move != MOVE_SET_ATTENTION || step.offer == OFFER_NONE);
    trip->ride = step.ride;
}

static void advance_to(struct trip *trip, enum ride_state state) {
    static const enum ride_move usual[] = {MOVE_OFFER, MOVE_ACCEPT, MOVE_ARRIVE, MOVE_START};
    for (enum ride_state at = trip->ride.state; at < state; at++) {
        take(trip, (struct ride_event){usual[at - RIDE_REQUESTED], .driver_id = "d-1", .offer_id = "o-1"});
    }
}

static struct trip trip_in(enum ride_state state) {
    struct ride booking = {.fare = {.price = 1200, .duration_ms = 3600000, .expire_ms = START_MS + 1},
                           .pickup_code = "",
                           .reserved_driver_id = ""};
    struct ride_step booked;
    ck_assert_ok(ride_request(&usual_rules, &booking, START_MS, &booked));
    struct trip trip = {usual_rules, booked.ride, .now_ms = START_MS};
    advance_to(&trip, state);
    return trip;
}

enum phone { PINGING, SILENT, UNKNOWN /* As when Redis is away. */ };

/* The car is `north_m` from one spot all the while. */
static void pass_time(struct trip *trip, int64_t duration_ms, enum phone phone, double north_m) {
    int64_t until_ms = trip->now_ms + duration_ms;
    for (; trip->ride.due_ms <= until_ms && trip->ride.state != RIDE_REQUESTED; trip->firings++) {
        ck_assert_int_gt(trip->ride.due_ms, trip->now_ms);
        trip->now_ms = trip->ride.due_ms;
        int64_t seen_ms = trip->now_ms - PING_AGE_MS;
        if (phone == PINGING) {
            trip->news = (struct driver_news){seen_ms, .car = {{40 + north_m / 111195, -74}, seen_ms}};
        } else if (phone == UNKNOWN) {
            trip->news = (struct driver_news){.heard_ms = trip->now_ms};
        }
        struct ride_event event = ride_timer_event(&trip->rules, &trip->ride, trip->news, trip->now_ms);
        if (event.move == MOVE_NONE) {
            trip->ride = ride_postpone(&trip->rules, &trip->ride, trip->news, trip->now_ms);
        } else {
            take(trip, event);
        }
    }
    trip->now_ms = until_ms;
}

static const enum ride_state driving[] = {RIDE_ACCEPTED, RIDE_IN_PROGRESS};

START_TEST(a_standing_car_is_flagged_once_and_cleared_when_it_moves) {
    struct trip trip = trip_in(driving[_i]);
    struct ride before = trip.ride;
    pass_time(&trip, 300000, PINGING, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
    pass_time(&trip, 120000, PINGING, 49);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NOT_MOVING);
    pass_time(&trip, 600000, PINGING, -49);
    ck_assert_int_eq(trip.ride.version, before.version + 1);

    pass_time(&trip, 5000, PINGING, 51);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
    ck_assert_int_eq(trip.ride.state, before.state);
    ck_assert_int_eq(trip.ride.accept_ms, before.accept_ms);
    ck_assert_int_eq(trip.ride.start_ms, before.start_ms);
}
END_TEST

START_TEST(a_crawling_car_is_not_flagged_and_costs_few_looks) {
    struct trip trip = trip_in(driving[_i]);
    for (int minute = 0; minute < 60; minute++) {
        pass_time(&trip, MINUTE_MS, PINGING, minute * 20);
        ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
    }
    ck_assert_int_le(trip.firings, 36);
}
END_TEST

START_TEST(the_wait_at_the_pickup_has_a_flag_of_its_own) {
    struct trip trip = trip_in(RIDE_ACCEPTED);
    pass_time(&trip, 420000, PINGING, 0);
    advance_to(&trip, RIDE_ARRIVED);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
    trip.rules.no_show_wait_ms = 180000;
    pass_time(&trip, 479999, PINGING, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
    pass_time(&trip, 1, PINGING, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NOT_STARTED);
    advance_to(&trip, RIDE_IN_PROGRESS);
    pass_time(&trip, 300000, PINGING, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
}
END_TEST

START_TEST(silence_is_not_standing_still) {
    struct trip trip = trip_in(RIDE_IN_PROGRESS);
    trip.rules.driver_silence_ms = 900000;
    pass_time(&trip, 120000, PINGING, 0);
    pass_time(&trip, 600000, SILENT, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
    pass_time(&trip, 300000, SILENT, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_DRIVER_SILENT);
}
END_TEST

START_TEST(a_flagged_driver_who_falls_silent_still_loses_the_ride) {
    struct trip trip = trip_in(RIDE_ACCEPTED);
    pass_time(&trip, 420000, PINGING, 0);
    pass_time(&trip, 120000, SILENT, 0);
    ck_assert_int_eq(trip.ride.state, RIDE_REQUESTED);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
}
END_TEST

START_TEST(an_outage_neither_sets_nor_clears_the_flag) {
    struct trip trip = trip_in(driving[_i]);
    pass_time(&trip, 120000, PINGING, 0);
    pass_time(&trip, 600000, UNKNOWN, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
    pass_time(&trip, 120000, PINGING, 0);
    pass_time(&trip, 600000, UNKNOWN, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NOT_MOVING);
}
END_TEST

START_TEST(the_rule_can_be_turned_off) {
    struct trip trip = trip_in(driving[_i]);
    trip.rules.not_moving_ms = 0;
    pass_time(&trip, 1800000, PINGING, 0);
    ck_assert_int_eq(trip.ride.attention, ATTENTION_NONE);
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_standing_car_is_flagged_once_and_cleared_when_it_moves, driving);
    add_row_test(tests, a_crawling_car_is_not_flagged_and_costs_few_looks, driving);
    tcase_add_test(tests, the_wait_at_the_pickup_has_a_flag_of_its_own);
    tcase_add_test(tests, silence_is_not_standing_still);
    tcase_add_test(tests, a_flagged_driver_who_falls_silent_still_loses_the_ride);
    add_row_test(tests, an_outage_neither_sets_nor_clears_the_flag, driving);
    add_row_test(tests, the_rule_can_be_turned_off, driving);
}
