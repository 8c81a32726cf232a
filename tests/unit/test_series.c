#include "common/runtime/zone.h"
#include "domain/ride/series.h"
#include "tests/unit/support/unit.h"

static const struct {
    const char *zone, *date, *time, *utc;
} clocks[] = {
    {"America/New_York", "2027-03-13", "08:00", "2027-03-13T13:00:00Z"},
    {"America/New_York", "2027-03-14", "08:00", "2027-03-14T12:00:00Z"},
    {"America/New_York", "2027-03-14", "01:59", "2027-03-14T06:59:00Z"},
    {"America/New_York", "2027-03-14", "02:30", "2027-03-14T07:30:00Z"}, /* Jumped over, so 03:30. */
    {"America/New_York", "2027-03-14", "03:00", "2027-03-14T07:00:00Z"},
    {"America/New_York", "2027-11-07", "01:30", "2027-11-07T05:30:00Z"}, /* The first of two. */
    {"America/New_York", "2027-11-07", "02:00", "2027-11-07T07:00:00Z"},
    {"America/New_York", "2041-07-01", "08:00", "2041-07-01T12:00:00Z"}, /* Past a file's listed changes. */
    {"Europe/Dublin", "2027-10-31", "01:30", "2027-10-31T00:30:00Z"},    /* Its winter is the saving time. */
    {"Australia/Lord_Howe", "2027-10-03", "02:15", "2027-10-02T15:45:00Z"}, /* Half an hour's jump. */
    {"America/Santiago", "2024-09-08", "00:00", "2024-09-08T04:00:00Z"},    /* A day with no midnight. */
    {"Pacific/Kiritimati", "2028-02-29", "00:00", "2028-02-28T10:00:00Z"},
    {"UTC", "2027-01-01", "23:59", "2027-01-01T23:59:00Z"},
};

START_TEST(a_local_time_follows_the_clocks) {
    g_autoptr(GTimeZone) zone = NULL;
    ck_assert_ok(zone_open("zone", clocks[_i].zone, &zone));
    g_autoptr(GDateTime) expected = g_date_time_new_from_iso8601(clocks[_i].utc, NULL);
    int64_t time_ms = day_time_ms(zone, day_parse(clocks[_i].date), minute_parse(clocks[_i].time));
    ck_assert_int_eq(time_ms, g_date_time_to_unix(expected) * 1000);
    char date[DAY_TEXT_SIZE];
    day_format(day_at(zone, time_ms), date);
    ck_assert_str_eq(date, clocks[_i].date);
}
END_TEST

static const char *const nonsense[] = {
    "",
    "2027-02-29",
    "2027-13-01",
    "2027-00-10",
    "2027-1-1",
    "2027-01-011",
    "1969-12-31",
    "24:00",
    "08:60",
    "8:00",
    "08:00:00",
    "+1:00",
    "/etc/localtime",
    "Europe/Atlantis",
    "EST5EDT,M3.2.0,M11.1.0",
};

START_TEST(nonsense_is_no_date_time_or_zone) {
    GTimeZone *zone = NULL;
    ck_assert_int_eq(day_parse(nonsense[_i]), NO_DAY);
    ck_assert_int_eq(minute_parse(nonsense[_i]), -1);
    ck_assert_int_eq(zone_open("zone", nonsense[_i], &zone), ERR_INVALID);
    ck_assert_contains(err_message(), nonsense[_i]);
}
END_TEST

START_TEST(a_repeat_falls_on_its_weekdays_between_its_dates) {
    int64_t monday = day_parse("2027-01-04");
    struct repeat repeat = {1 << 1 | 1 << 7, .first_day = monday + 1, .last_day = monday + 12};
    for (int64_t day = monday - 7; day < monday + 21; day++) {
        ck_assert(repeat_falls_on(repeat, day) == (day == monday + 6 || day == monday + 7));
    }
    ck_assert_int_eq(repeat_first(repeat), monday + 6);
    ck_assert_int_eq(repeat_last(repeat), monday + 7);
    repeat.last_day = monday + 5;
    ck_assert_int_eq(repeat_first(repeat), NO_DAY);
}
END_TEST

enum { UNWANTED = 0, PAST = 1000, NOW = 2000, LATER = 3000 };
static const struct ride scheduled = {.state = RIDE_SCHEDULED, .fare.pickup_ms = LATER};
static const struct ride overdue = {.state = RIDE_REQUESTED, .fare.pickup_ms = PAST};
static const struct ride accepted = {.state = RIDE_ACCEPTED, .accept_ms = PAST, .fare.pickup_ms = LATER};
static const struct ride cancelled = {.state = RIDE_CANCELLED, .fare.pickup_ms = LATER};
static const struct ride stranded = {.state = RIDE_REQUESTED, .handover = {1, 1}};

static const struct {
    struct occurrence occurrence;
    enum occurrence_need need;
} needs[] = {
    {{.pickup_ms = LATER}, OCCURRENCE_BOOK},
    {{LATER, .has_problem = true}, OCCURRENCE_BOOK},
    {{.pickup_ms = PAST}, OCCURRENCE_MISS},
    {{PAST, .has_problem = true}, OCCURRENCE_NOTHING},
    {{.pickup_ms = UNWANTED}, OCCURRENCE_NOTHING},
    {{UNWANTED, .has_problem = true}, OCCURRENCE_FORGET},
    {{LATER, &scheduled, .has_problem = true}, OCCURRENCE_NOTHING},
    {{LATER, &accepted, .has_problem = true}, OCCURRENCE_FORGET},
    {{LATER, &scheduled, .is_outdated = true}, OCCURRENCE_WITHDRAW},
    {{LATER, &scheduled, .is_outdated = true, .was_changed = true}, OCCURRENCE_NOTHING},
    {{PAST, &scheduled, .is_outdated = true}, OCCURRENCE_NOTHING},
    {{LATER, &overdue, .is_outdated = true}, OCCURRENCE_NOTHING},
    {{LATER, &cancelled, .is_outdated = true}, OCCURRENCE_NOTHING},
    {{UNWANTED, &scheduled, .was_changed = true}, OCCURRENCE_WITHDRAW},
    {{UNWANTED, .ride = &overdue}, OCCURRENCE_WITHDRAW},
    {{UNWANTED, .ride = &accepted}, OCCURRENCE_NOTHING},
    {{UNWANTED, .ride = &stranded}, OCCURRENCE_NOTHING},
};

START_TEST(a_date_gets_what_it_needs) {
    ck_assert_int_eq(occurrence_need(needs[_i].occurrence, NOW), needs[_i].need);
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_local_time_follows_the_clocks, clocks);
    add_row_test(tests, nonsense_is_no_date_time_or_zone, nonsense);
    tcase_add_test(tests, a_repeat_falls_on_its_weekdays_between_its_dates);
    add_row_test(tests, a_date_gets_what_it_needs, needs);
}
