#include "domain/ride/ahead.h"
#include "tests/unit/support/unit.h"

enum { MINUTE_MS = 60000, PICKUP_MS = 1000 * MINUTE_MS, NONE = AHEAD_NO_CAR };

static const struct ahead_rules rules = {.margin_ms = 180000, .warning_ms = 900000, .wait_ms = 900000};

static const struct {
    const char *what;
    int64_t left_min, nearest_min;
    enum reserved_driver reserved;
    int reserved_min, action;
    bool is_at_risk;
} looks[] = {
    /* clang-format off */
    {"time to spare",            9,    5,    RESERVED_NOBODY, NONE, AHEAD_WAIT,         false},
    {"the drive and the margin", 8,    5,    RESERVED_NOBODY, NONE, AHEAD_DISPATCH,     false},
    {"a car far away",           50,   47,   RESERVED_NOBODY, NONE, AHEAD_DISPATCH,     false},
    {"a car too far away",       20,   24,   RESERVED_NOBODY, NONE, AHEAD_DISPATCH,     true},
    {"no car, early",            16,   NONE, RESERVED_NOBODY, NONE, AHEAD_WAIT,         false},
    {"no car, in time to act",   15,   NONE, RESERVED_NOBODY, NONE, AHEAD_WAIT,         true},
    {"no car, and time to look", 13,   NONE, RESERVED_NOBODY, NONE, AHEAD_DISPATCH,     true},
    {"after an outage",          -120, 5,    RESERVED_NOBODY, NONE, AHEAD_DISPATCH,     true},
    {"reserved, and further",    13,   1,    RESERVED_FREE,   10,   AHEAD_ASK_RESERVED, false},
    {"reserved, and nearer",     13,   10,   RESERVED_FREE,   1,    AHEAD_WAIT,         false},
    {"reserved, and unseen",     13,   1,    RESERVED_FREE,   NONE, AHEAD_ASK_RESERVED, true},
    {"free, and a little late",  5,    1,    RESERVED_FREE,   8,    AHEAD_ASK_RESERVED, false},
    {"free, and far too late",   4,    1,    RESERVED_FREE,   40,   AHEAD_DISPATCH,     true},
    {"late, but the only car",   4,    NONE, RESERVED_FREE,   40,   AHEAD_ASK_RESERVED, true},
    {"busy, but will make it",   6,    5,    RESERVED_BUSY,   6,    AHEAD_WAIT,         false},
    {"busy, and will not",       6,    5,    RESERVED_BUSY,   7,    AHEAD_DISPATCH,     true},
    {"busy, and unseen",         6,    5,    RESERVED_BUSY,   NONE, AHEAD_DISPATCH,     true},
    {"absent, early",            16,   5,    RESERVED_ABSENT, 1,    AHEAD_WAIT,         false},
    {"absent, in time to act",   15,   5,    RESERVED_ABSENT, 1,    AHEAD_WAIT,         true},
    {"absent to the last",       8,    5,    RESERVED_ABSENT, 1,    AHEAD_DISPATCH,     true},
    /* clang-format on */
};

static int64_t eta_ms(int64_t minutes) {
    return minutes == NONE ? NONE : minutes * MINUTE_MS;
}

START_TEST(a_look_has_its_outcome) {
    struct ahead_outlook outlook = {PICKUP_MS, eta_ms(looks[_i].nearest_min), looks[_i].reserved,
                                    eta_ms(looks[_i].reserved_min)};
    struct ahead_decision decision =
        ahead_decide(&rules, outlook, PICKUP_MS - looks[_i].left_min * MINUTE_MS);
    ck_assert_msg((int)decision.action == looks[_i].action && decision.is_at_risk == looks[_i].is_at_risk,
                  "%s: action %d, risk %d", looks[_i].what, decision.action, decision.is_at_risk);
}
END_TEST

/* Returns when it goes out. The fleet is drawn again for each look if there is a `random`. */
static int64_t follow(struct ahead_outlook outlook, GRand *random, int64_t *out_warned_ms) {
    int64_t now_ms = ahead_first_look_ms(&rules, PICKUP_MS);
    *out_warned_ms = 0;
    for (int look = 0; look < 200; look++) {
        if (random != NULL) {
            outlook.nearest_eta_ms = eta_ms(g_rand_int_range(random, NONE, 4));
            outlook.reserved = g_rand_int_range(random, RESERVED_NOBODY, RESERVED_FREE + 1);
            outlook.reserved_eta_ms = eta_ms(g_rand_int_range(random, NONE, 4));
        }
        struct ahead_decision decision = ahead_decide(&rules, outlook, now_ms);
        *out_warned_ms = *out_warned_ms == 0 && decision.is_at_risk ? now_ms : *out_warned_ms;
        if (decision.action != AHEAD_WAIT) {
            return now_ms;
        }
        ck_assert_int_gt(decision.next_look_ms, now_ms);
        now_ms = decision.next_look_ms;
    }
    ck_abort_msg("it never went out");
}

START_TEST(it_goes_out_within_seconds_of_when_the_nearest_car_would_just_make_it) {
    for (int64_t drive_ms = 0; drive_ms <= 3600000; drive_ms += 61003) {
        int64_t warned_ms = 0;
        int64_t out_ms =
            follow((struct ahead_outlook){PICKUP_MS, .nearest_eta_ms = drive_ms}, NULL, &warned_ms);
        int64_t late_ms = out_ms + drive_ms + rules.margin_ms - PICKUP_MS;
        ck_assert(late_ms >= 0 && late_ms <= 2000 && warned_ms == 0);
    }
}
END_TEST

START_TEST(with_no_car_the_desk_is_warned_on_the_dot) {
    int64_t warned_ms = 0;
    follow((struct ahead_outlook){PICKUP_MS, .nearest_eta_ms = NONE}, NULL, &warned_ms);
    ck_assert_int_eq(warned_ms, PICKUP_MS - rules.warning_ms);
}
END_TEST

START_TEST(however_the_fleet_changes_it_goes_out_by_its_time) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int round = 0; round < 200; round++) {
        int64_t warned_ms = 0;
        ck_assert_int_le(follow((struct ahead_outlook){.pickup_ms = PICKUP_MS}, random, &warned_ms),
                         PICKUP_MS);
    }
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_look_has_its_outcome, looks);
    tcase_add_test(tests, it_goes_out_within_seconds_of_when_the_nearest_car_would_just_make_it);
    tcase_add_test(tests, with_no_car_the_desk_is_warned_on_the_dot);
    tcase_add_loop_test(tests, however_the_fleet_changes_it_goes_out_by_its_time, 0, 3);
}
