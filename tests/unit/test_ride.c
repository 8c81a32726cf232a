#include "domain/ride/ride.h"
#include "tests/unit/support/unit.h"

enum { START_MS = 1000000, PRICE = 1200, DURATION_MS = 600000 };

static const struct ride_rules rules = {
    .offer_window_ms = 15000,
    .receipt_window_ms = 4000,
    .dispatch_deadline_ms = 60000,
    .no_show_wait_ms = 300000,
    .driver_silence_ms = 120000,
    .ahead = {.wait_ms = 900000},
};

static const struct driver_news no_news;

/* Every place here is (0, 0), and the car has been there throughout. test_billing.c has cars that have not.
 */
static struct ride_event event_for(enum ride_move move) {
    static const struct car_sighting fixes[] = {{.seen_ms = START_MS}, {.seen_ms = START_MS + 300000}};
    return (struct ride_event){move, .driver_id = "d-1", .offer_id = "o-1", .needs_receipt = true,
                               .track = {fixes, G_N_ELEMENTS(fixes)}};
}

static struct ride_step step_at(const struct ride *ride, enum ride_move move, int64_t now_ms) {
    struct ride_event event = event_for(move);
    struct ride_step step;
    ck_assert_ok(ride_step(&rules, ride, &event, now_ms, &step));
    return step;
}

/* Taken there by the usual moves, all at START_MS. */
static struct ride ride_in(enum ride_state state) {
    static const enum ride_move usual[] = {MOVE_OFFER, MOVE_ACCEPT, MOVE_ARRIVE, MOVE_START, MOVE_COMPLETE};
    struct ride booking = {.fare = {.price = PRICE, .duration_ms = DURATION_MS, .expire_ms = START_MS + 1},
                           .pickup_code = "",
                           .reserved_driver_id = ""};
    struct ride_step booked;
    ck_assert_ok(ride_request(&rules, &booking, START_MS, &booked));
    struct ride ride = booked.ride;
    if (state == RIDE_CANCELLED || state == RIDE_UNMATCHED) {
        return step_at(&ride, state == RIDE_CANCELLED ? MOVE_CANCEL : MOVE_GIVE_UP, START_MS).ride;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(usual) && ride.state != state; i++) {
        ride = step_at(&ride, usual[i], START_MS).ride;
    }
    return ride;
}

static const struct {
    enum ride_state from;
    enum ride_move move;
    int64_t after_ms;
    enum ride_state to;
    enum offer_state offer;
    enum ride_end end;
    int64_t price;
} legal[] = {
    {RIDE_REQUESTED, MOVE_OFFER, 59999, RIDE_OFFERED, OFFER_OPEN, END_NONE, 0},
    {RIDE_REQUESTED, MOVE_GIVE_UP, 0, RIDE_UNMATCHED, OFFER_NONE, END_NO_CAR_IN_REACH, 0},
    {RIDE_REQUESTED, MOVE_MISS_DEADLINE, 60000, RIDE_UNMATCHED, OFFER_NONE, END_DISPATCH_UNAVAILABLE, 0},
    {RIDE_REQUESTED, MOVE_CANCEL, 0, RIDE_CANCELLED, OFFER_NONE, END_RIDER_CANCELLED, 0},
    {RIDE_OFFERED, MOVE_ACCEPT, 14999, RIDE_ACCEPTED, OFFER_ACCEPTED, END_NONE, 0},
    {RIDE_OFFERED, MOVE_DECLINE, 0, RIDE_REQUESTED, OFFER_DECLINED, END_NONE, 0},
    {RIDE_OFFERED, MOVE_CANCEL, 0, RIDE_CANCELLED, OFFER_WITHDRAWN, END_RIDER_CANCELLED, 0},
    {RIDE_OFFERED, MOVE_REDISPATCH, 0, RIDE_REQUESTED, OFFER_WITHDRAWN, END_NONE, 0},
    {RIDE_ACCEPTED, MOVE_ABANDON, 0, RIDE_REQUESTED, OFFER_ABANDONED, END_NONE, 0},
    {RIDE_ACCEPTED, MOVE_FORCE_COMPLETE, 0, RIDE_COMPLETED, OFFER_FINISHED, END_OPERATOR, PRICE},
    {RIDE_ARRIVED, MOVE_CANCEL, 0, RIDE_CANCELLED, OFFER_FINISHED, END_RIDER_CANCELLED, 0},
    {RIDE_ARRIVED, MOVE_NO_SHOW, 300000, RIDE_CANCELLED, OFFER_FINISHED, END_NO_SHOW, 0},
    {RIDE_IN_PROGRESS, MOVE_COMPLETE, 0, RIDE_COMPLETED, OFFER_FINISHED, END_DROPPED_OFF, PRICE},
    {RIDE_IN_PROGRESS, MOVE_FORCE_CANCEL, 0, RIDE_CANCELLED, OFFER_FINISHED, END_OPERATOR, 0},
    {RIDE_IN_PROGRESS, MOVE_REDISPATCH, 0, RIDE_REQUESTED, OFFER_TAKEN_AWAY, END_NONE, 0},
};

START_TEST(a_legal_move_has_its_outcome) {
    struct ride ride = ride_in(legal[_i].from);
    struct ride_step step = step_at(&ride, legal[_i].move, START_MS + legal[_i].after_ms);
    ck_assert_int_eq(step.ride.state, legal[_i].to);
    ck_assert_int_eq(step.offer, legal[_i].offer);
    ck_assert_int_eq(step.ride.end, legal[_i].end);
    ck_assert_int_eq(step.ride.final_price, legal[_i].end != END_NONE ? legal[_i].price : NO_BILL);
}
END_TEST

static const struct {
    enum ride_state from;
    enum ride_move move;
    int64_t after_ms;
    const char *reason;
} illegal[] = {
    {RIDE_REQUESTED, MOVE_OFFER, 60000, "WRONG_STATE"},
    {RIDE_REQUESTED, MOVE_ACCEPT, 0, "OFFER_CLOSED"},
    {RIDE_OFFERED, MOVE_OFFER, 0, "WRONG_STATE"}, /* No second driver. */
    {RIDE_OFFERED, MOVE_ACCEPT, 15000, "OFFER_CLOSED"},
    {RIDE_OFFERED, MOVE_GIVE_UP, 0, "WRONG_STATE"},
    {RIDE_OFFERED, MOVE_FORCE_COMPLETE, 0, "WRONG_STATE"},
    {RIDE_ACCEPTED, MOVE_DECLINE, 0, "OFFER_CLOSED"},
    {RIDE_ACCEPTED, MOVE_START, 0, "WRONG_STATE"},
    {RIDE_ARRIVED, MOVE_NO_SHOW, 299999, "NO_SHOW_TOO_EARLY"},
    {RIDE_IN_PROGRESS, MOVE_CANCEL, 0, "WRONG_STATE"},
    {RIDE_IN_PROGRESS, MOVE_ABANDON, 0, "WRONG_STATE"},
    {RIDE_COMPLETED, MOVE_FORCE_CANCEL, 0, "WRONG_STATE"},
    {RIDE_CANCELLED, MOVE_ACCEPT, 0, "OFFER_CLOSED"},
    {RIDE_UNMATCHED, MOVE_REDISPATCH, 0, "WRONG_STATE"},
};

START_TEST(an_illegal_move_is_refused) {
    struct ride ride = ride_in(illegal[_i].from);
    struct ride_event event = event_for(illegal[_i].move);
    event.offer_id = "o-2"; /* Otherwise an offer would be a retry. */
    struct ride_step step;
    ck_assert_int_eq(ride_step(&rules, &ride, &event, START_MS + illegal[_i].after_ms, &step),
                     ERR_WRONG_STATE);
    ck_assert_str_eq(err_reason(), illegal[_i].reason);
}
END_TEST

static const struct {
    enum ride_state state;
    int64_t heard_after_ms, after_ms;
    enum ride_move move;
    enum ride_attention attention;
} timers[] = {
    {RIDE_REQUESTED, 0, 59999, MOVE_NONE, ATTENTION_NONE},
    {RIDE_REQUESTED, 0, 60000, MOVE_MISS_DEADLINE, ATTENTION_NONE},
    {RIDE_OFFERED, 0, 3999, MOVE_NONE, ATTENTION_NONE},
    {RIDE_OFFERED, 0, 4000, MOVE_MISS_RECEIPT, ATTENTION_NONE},
    {RIDE_ACCEPTED, 0, 120000, MOVE_LOSE_DRIVER, ATTENTION_NONE},
    {RIDE_ACCEPTED, -START_MS, 119999, MOVE_NONE, ATTENTION_NONE}, /* Accepting was a sign of life. */
    {RIDE_ARRIVED, 1, 120000, MOVE_NONE, ATTENTION_NONE},
    {RIDE_IN_PROGRESS, 0, 120000, MOVE_SET_ATTENTION, ATTENTION_DRIVER_SILENT},
    {RIDE_IN_PROGRESS, 2099999, 2099999, MOVE_NONE, ATTENTION_NONE},
    {RIDE_IN_PROGRESS, 2100000, 2100000, MOVE_SET_ATTENTION, ATTENTION_OVERDUE},
    {RIDE_COMPLETED, 0, 9000000, MOVE_NONE, ATTENTION_NONE},
};

START_TEST(the_timer_acts_on_time) {
    struct ride ride = ride_in(timers[_i].state);
    struct driver_news news = {.heard_ms = START_MS + timers[_i].heard_after_ms};
    struct ride_event event = ride_timer_event(&rules, &ride, news, START_MS + timers[_i].after_ms);
    ck_assert_int_eq(event.move, timers[_i].move);
    ck_assert_int_eq(event.attention, timers[_i].attention);
}
END_TEST

START_TEST(a_late_offer_is_clipped_to_the_deadline_and_then_counts_as_not_accepted) {
    struct ride ride = ride_in(RIDE_REQUESTED);
    ride = step_at(&ride, MOVE_OFFER, START_MS + 55000).ride;
    ck_assert_int_eq(ride.offer_expire_ms, START_MS + 60000);
    ride.receipt_due_ms = 0;
    ck_assert_int_eq(ride_timer_event(&rules, &ride, no_news, START_MS + 60000).move, MOVE_MISS_ANSWER);
    ride = step_at(&ride, MOVE_MISS_ANSWER, START_MS + 60000).ride;
    ck_assert_int_eq(ride.due_ms, START_MS + 60000);
    ck_assert_int_eq(step_at(&ride, MOVE_MISS_DEADLINE, START_MS + 60000).ride.end, END_NOT_ACCEPTED);
}
END_TEST

START_TEST(an_abandoned_ride_starts_afresh) {
    struct ride ride = ride_in(RIDE_ARRIVED);
    ride = step_at(&ride, MOVE_ABANDON, START_MS + 200000).ride;
    ck_assert_int_eq(ride.deadline_ms, START_MS + 260000);
    ck_assert(!ride_has_had(&ride, &(struct ride_event){.move = MOVE_ARRIVE}));
    ck_assert_int_eq(step_at(&ride, MOVE_GIVE_UP, START_MS + 259000).ride.end, END_NO_CAR_IN_REACH);
}
END_TEST

static void check_invariants(const struct ride *before, const struct ride *after) {
    bool needs_driver = after->state == RIDE_OFFERED || after->accept_ms != 0;
    ck_assert(!ride_has_ended(before->state) || after->state == before->state);
    ck_assert(before->final_price == NO_BILL || after->final_price == before->final_price);
    ck_assert_int_eq(after->version, before->version + 1);
    ck_assert_int_eq(after->driver_id[0] != '\0', needs_driver);
    ck_assert_int_eq(after->due_ms == 0, ride_has_ended(after->state));
    ck_assert_int_eq(after->end != END_NONE, ride_has_ended(after->state));
    ck_assert(after->offer_expire_ms <= after->deadline_ms);
}

/* Whatever people do and then stop doing, the timer ends the ride, unless the rider is in the car. */
START_TEST(no_ride_is_left_open) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int round = 0; round < 200; round++) {
        int64_t now_ms = START_MS;
        struct ride ride = ride_in(g_rand_int_range(random, RIDE_REQUESTED, RIDE_COMPLETED));
        struct ride_step step;
        for (int moves = g_rand_int_range(random, 0, 12); moves > 0; moves--) {
            now_ms += g_rand_int_range(random, 0, 8000);
            struct ride_event event = event_for(g_rand_int_range(random, MOVE_OFFER, MOVE_MISS_RECEIPT));
            struct fare later = ride.fare;
            later.pickup_ms = now_ms + g_rand_int_range(random, 0, 7200000);
            event.fare = event.move == MOVE_CHANGE_AND_SCHEDULE ? &later : NULL;
            if (ride_step(&rules, &ride, &event, now_ms, &step) == ERR_OK && step.event.move != MOVE_NONE) {
                check_invariants(&ride, &step.ride);
                ride = step.ride;
            }
        }
        bool in_car = ride.state == RIDE_IN_PROGRESS;
        /* A booking ahead also falls due, and is flagged before it ends. */
        int most_firings = ride.fare.pickup_ms != 0 ? 5 : 2;
        for (int i = 0; i < most_firings && ride.due_ms != 0 && !(in_car && ride.attention != ATTENTION_NONE);
             i++) {
            now_ms =
                MAX(now_ms, ride.attention == ATTENTION_NONE ? ride.due_ms
                                                             : ride.deadline_ms + rules.driver_silence_ms);
            struct ride_event event = ride.state == RIDE_SCHEDULED
                                          ? event_for(MOVE_FALL_DUE)
                                          : ride_timer_event(&rules, &ride, no_news, now_ms);
            ck_assert_ok(ride_step(&rules, &ride, &event, now_ms, &step));
            check_invariants(&ride, &step.ride);
            ride = step.ride;
        }
        ck_assert(in_car ? ride.attention == ATTENTION_DRIVER_SILENT : ride_has_ended(ride.state));
    }
}
END_TEST

static const struct {
    enum ride_state from;
    enum ride_move move;
    int64_t after_ms, bill;
} fees[] = {
    {RIDE_REQUESTED, MOVE_CANCEL, 120000, 0},     {RIDE_OFFERED, MOVE_CANCEL, 120000, 0},
    {RIDE_ACCEPTED, MOVE_CANCEL, 119999, 0},      {RIDE_ACCEPTED, MOVE_CANCEL, 120000, 400},
    {RIDE_ARRIVED, MOVE_CANCEL, 0, 400},          {RIDE_ARRIVED, MOVE_NO_SHOW, 300000, 600},
    {RIDE_ARRIVED, MOVE_FORCE_CANCEL, 300000, 0}, {RIDE_IN_PROGRESS, MOVE_COMPLETE, 0, PRICE},
};

START_TEST(a_fee_is_due_only_when_the_rider_has_cost_a_driver_time) {
    struct ride ride = ride_in(fees[_i].from);
    ride.fare = (struct fare){
        .price = PRICE, .cancellation_fee = 400, .free_cancellation_ms = 120000, .no_show_fee = 600};
    ck_assert_int_eq(step_at(&ride, fees[_i].move, START_MS + fees[_i].after_ms).ride.final_price,
                     fees[_i].bill);
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_fee_is_due_only_when_the_rider_has_cost_a_driver_time, fees);
    add_row_test(tests, a_legal_move_has_its_outcome, legal);
    add_row_test(tests, an_illegal_move_is_refused, illegal);
    add_row_test(tests, the_timer_acts_on_time, timers);
    tcase_add_test(tests, a_late_offer_is_clipped_to_the_deadline_and_then_counts_as_not_accepted);
    tcase_add_test(tests, an_abandoned_ride_starts_afresh);
    tcase_add_loop_test(tests, no_ride_is_left_open, 0, 5);
}
