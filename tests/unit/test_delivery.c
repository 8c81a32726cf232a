#include "domain/notify/delivery.h"
#include "domain/notify/push.h"
#include "tests/unit/support/unit.h"

enum { SECOND = 1000, HOUR = 3600 * SECOND };

struct judgement {
    struct delivery_answer answer;
    int64_t attempt;
    struct delivery_verdict verdict;
};

static void assert_verdict(struct delivery_verdict got, struct delivery_verdict wanted) {
    ck_assert_str_eq(delivery_outcome_names[got.outcome], delivery_outcome_names[wanted.outcome]);
    ck_assert_int_eq(got.retry_in_ms, wanted.retry_in_ms);
    ck_assert_int_eq(got.pause_ms, wanted.pause_ms);
}

static const struct judgement webhooks[] = {
    {{.status = 200}, 1, {.outcome = DELIVERY_SENT}},
    {{.status = 299, .retry_after_ms = HOUR}, 1, {.outcome = DELIVERY_SENT}},
    {{.status = 410}, 1, {.outcome = DELIVERY_GONE}},
    {{.status = 0}, 1, {DELIVERY_FAILED, 5000, 0}},
    {{.status = 301}, 2, {DELIVERY_FAILED, 10000, 0}},
    {{.status = 404}, 3, {DELIVERY_FAILED, 20000, 0}},
    {{.status = 500}, 99, {DELIVERY_FAILED, HOUR, 0}},
    {{.status = 429}, 3, {DELIVERY_FAILED, 20000, 5000}},
    {{.status = 502}, 1, {DELIVERY_FAILED, 5000, 5000}},
    {{.status = 504}, 1, {DELIVERY_FAILED, 5000, 5000}},
    {{.status = 429, .retry_after_ms = 1000}, 1, {DELIVERY_FAILED, 5000, 1000}},
    {{.status = 503, .retry_after_ms = 90000}, 1, {DELIVERY_FAILED, 90000, 90000}},
    {{.status = 503, .retry_after_ms = INT64_MAX}, 1, {DELIVERY_FAILED, HOUR, HOUR}},
};

START_TEST(a_webhook_is_judged_by_its_answer) {
    assert_verdict(delivery_judge_webhook(webhooks[_i].answer, 5000, webhooks[_i].attempt, 0),
                   webhooks[_i].verdict);
}
END_TEST

static const struct judgement pushes[] = {
    {{.status = 200}, 1, {.outcome = DELIVERY_SENT}},
    {{.status = 404, .is_unregistered = true}, 1, {.outcome = DELIVERY_GONE}},
    {{.status = 404}, 1, {.outcome = DELIVERY_REFUSED}},
    {{.status = 400}, 1, {.outcome = DELIVERY_REFUSED}},
    {{.status = 401}, 1, {.outcome = DELIVERY_REFUSED}},
    {{.status = 401, .needs_new_token = true}, 1, {DELIVERY_FAILED, 12000, 0}},
    {{.status = 0}, 1, {DELIVERY_FAILED, 12000, 0}},
    {{.status = 500}, 3, {DELIVERY_FAILED, 18000, 0}},
    {{.status = 503, .retry_after_ms = 1000}, 1, {DELIVERY_FAILED, 12000, 0}},
    {{.status = 429}, 1, {DELIVERY_FAILED, 62000, 0}},
    {{.status = 429, .retry_after_ms = 30000}, 1, {DELIVERY_FAILED, 32000, 0}},
};

START_TEST(a_push_is_judged_by_its_answer) {
    assert_verdict(delivery_judge_push(pushes[_i].answer, pushes[_i].attempt, 0), pushes[_i].verdict);
}
END_TEST

static const struct {
    struct push_cause cause;
    const char *to_rider, *to_driver;
} causes[] = {
    {{.from = RIDE_NONE, .to = RIDE_REQUESTED}, "", ""},
    {{.from = RIDE_REQUESTED, .to = RIDE_OFFERED}, "", ""},
    {{.from = RIDE_REQUESTED, .to = RIDE_OFFERED, .driver_polls = true}, "", "offer"},
    {{.from = RIDE_OFFERED, .to = RIDE_REQUESTED}, "", ""},
    {{.from = RIDE_OFFERED, .to = RIDE_ACCEPTED}, "accepted", ""},
    {{.from = RIDE_ARRIVED, .to = RIDE_REQUESTED}, "searching", ""},
    {{.from = RIDE_IN_PROGRESS, .to = RIDE_IN_PROGRESS}, "", ""},
    {{.from = RIDE_OFFERED, .to = RIDE_OFFERED, .driver_polls = true}, "", ""},
    {{.from = RIDE_COMPLETED, .to = RIDE_COMPLETED}, "", ""},
    {{.from = RIDE_REQUESTED, .to = RIDE_UNMATCHED}, "unmatched", ""},
    {{.from = RIDE_ARRIVED, .to = RIDE_CANCELLED}, "cancelled", ""},
    {{.from = RIDE_ARRIVED, .to = RIDE_CANCELLED, .by_rider = true}, "", ""},
    /* The driver of a booking ahead is the one that it is reserved for. */
    {{.from = RIDE_NONE, .to = RIDE_SCHEDULED}, "scheduled", "plan_changed"},
    {{.from = RIDE_SCHEDULED, .to = RIDE_SCHEDULED}, "", ""},
    {{.from = RIDE_SCHEDULED, .to = RIDE_SCHEDULED, .is_change = true}, "changed", "plan_changed"},
    {{.from = RIDE_SCHEDULED, .to = RIDE_REQUESTED}, "", "plan_changed"},
    {{.from = RIDE_SCHEDULED, .to = RIDE_REQUESTED, .is_change = true}, "changed", "plan_changed"},
    {{.from = RIDE_SCHEDULED, .to = RIDE_OFFERED, .driver_polls = true}, "", "offer"},
    {{.from = RIDE_SCHEDULED, .to = RIDE_CANCELLED, .by_rider = true}, "", "plan_changed"},
    {{.from = RIDE_OFFERED, .to = RIDE_SCHEDULED, .is_change = true}, "scheduled", ""},
    {{.from = RIDE_ACCEPTED, .to = RIDE_SCHEDULED, .is_change = true}, "scheduled", "plan_changed"},
    {{.from = RIDE_ARRIVED, .to = RIDE_ARRIVED, .is_change = true, .by_rider = true}, "", "plan_changed"},
    {{.from = RIDE_ACCEPTED, .to = RIDE_REQUESTED, .is_overrun = true}, "searching", "plan_changed"},
};

START_TEST(only_news_is_pushed) {
    ck_assert_str_eq(push_type_names[push_for_rider(causes[_i].cause)], causes[_i].to_rider);
    ck_assert_str_eq(push_type_names[push_for_driver(causes[_i].cause)], causes[_i].to_driver);
}
END_TEST

/* Each push is of version 4, at the time 1000. */
static const struct {
    enum push_type type;
    struct push_facts ride;
    int64_t expire_ms;
} lifetimes[] = {
    {PUSH_OFFER, {RIDE_OFFERED, 4, .offer_expire_ms = 16000}, 16000},
    {PUSH_OFFER, {RIDE_OFFERED, 6, .offer_expire_ms = 19000}, 0}, /* Another driver's. */
    {PUSH_OFFER, {.state = RIDE_ACCEPTED}, 0},
    {PUSH_ARRIVED, {.state = RIDE_ARRIVED}, 1000 + PUSH_LIFETIME_MS},
    {PUSH_ARRIVED, {.state = RIDE_IN_PROGRESS}, 0},
    {PUSH_SEARCHING, {.state = RIDE_OFFERED}, 1000 + PUSH_LIFETIME_MS},
    {PUSH_STARTED, {.state = RIDE_IN_PROGRESS}, 1000 + PUSH_LIFETIME_MS},
    {PUSH_SEARCHING, {.state = RIDE_SCHEDULED}, 0},
    {PUSH_CHANGED, {.state = RIDE_SCHEDULED}, 1000 + PUSH_LIFETIME_MS},
    {PUSH_CHANGED, {.state = RIDE_COMPLETED}, 0},
    {PUSH_PLAN_CHANGED, {.state = RIDE_CANCELLED}, 1000 + PUSH_LIFETIME_MS},
};

START_TEST(a_push_lasts_while_it_is_true) {
    struct push push = {lifetimes[_i].type, .ride_version = 4, .event_ms = 1000};
    ck_assert_int_eq(push_expire_ms(push, lifetimes[_i].ride), lifetimes[_i].expire_ms);
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_webhook_is_judged_by_its_answer, webhooks);
    add_row_test(tests, a_push_is_judged_by_its_answer, pushes);
    add_row_test(tests, only_news_is_pushed, causes);
    add_row_test(tests, a_push_lasts_while_it_is_true, lifetimes);
}
