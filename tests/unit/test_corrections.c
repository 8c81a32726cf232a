#include "common/flagfall/routing/corrections.h"
#include "common/flagfall/routing/corrections_file.h"
#include "tests/unit/support/unit.h"

#include <glib/gstdio.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIDTOWN_CELL "89c259ac"
enum { RUSH_HOUR = 8 };

static const struct point midtown = {40.7484, -73.9857}, sydney = {-33.87, 151.21};

static char *folder, *path;

static void set_up(void) {
    folder = g_dir_make_tmp("flagfall-XXXXXX", NULL);
    path = g_build_filename(folder, "corrections.json", NULL);
}

static void tear_down(void) {
    g_remove(path);
    g_rmdir(folder);
    g_free(path);
    g_free(folder);
}

static void append_week(GString *text, const char *in_rush_hour, const char *otherwise) {
    for (int hour = 0; hour < HOURS_IN_WEEK; hour++) {
        g_string_append_printf(text, "%s%s", hour == 0 ? "[" : ",",
                               hour == RUSH_HOUR ? in_rush_hour : otherwise);
    }
    g_string_append(text, "]");
}

/* On Mondays from 8 to 9, Midtown's factor is 9 and that of elsewhere is 4. Then one part is replaced. */
static void write_table(const char *part, const char *replacement) {
    g_autoptr(GString) text =
        g_string_new("{\"format\":1,\"time_zone\":\"America/New_York\",\"cell_level\":13,\n\"elsewhere\":");
    append_week(text, "4.0", "1");
    g_string_append(text, ",\n\"areas\":{\"" MIDTOWN_CELL "\":");
    append_week(text, "9.0", "1");
    g_string_append(text, ",\"00000004\":");
    append_week(text, "2", "2");
    g_string_append(text, "}}");
    ck_assert_uint_eq(g_string_replace(text, part, replacement, 1), 1);
    ck_assert(g_file_set_contents(path, text->str, -1, NULL));
}

static int64_t unix_ms(const char *time) {
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(time, NULL);
    return g_date_time_to_unix(parsed) * 1000;
}

static const struct {
    const char *zone, *time;
    int hour;
} hours[] = {
    {"UTC", "2024-01-01T00:00:00Z", 0},
    {"UTC", "2023-12-31T23:59:59Z", 167},
    {"UTC", "1970-01-01T00:00:00Z", 3 * 24},
    {"America/New_York", "2024-01-01T04:59:59Z", 167},
    {"America/New_York", "2016-03-13T06:59:59Z", 6 * 24 + 1}, /* The clocks go forward. */
    {"America/New_York", "2016-03-13T07:00:00Z", 6 * 24 + 3},
    {"America/New_York", "2016-11-06T05:30:00Z", 6 * 24 + 1}, /* They go back. */
    {"America/New_York", "2016-11-06T06:30:00Z", 6 * 24 + 1},
    {"Asia/Kathmandu", "2024-01-01T00:14:59Z", 5},
    {"Asia/Kathmandu", "2024-01-01T00:15:00Z", 6},
};

START_TEST(hours_are_on_the_local_clock) {
    write_table("America/New_York", hours[_i].zone);
    g_autoptr(CorrectionsFile) file = NULL;
    ck_assert_ok(corrections_file_read(path, &file));
    ck_assert_int_eq(corrections_file_hour(file, unix_ms(hours[_i].time)), hours[_i].hour);
}
END_TEST

static const struct {
    const char *part, *replacement, *complaint;
} faults[] = {
    {"}}", "", "is not JSON, at line 3"},
    {"\"format\":1", "\"format\":2", "format is 1"},
    {"\"time_zone\"", "\"zone\"", "time_zone"},
    {"America/New_York", "America/Gotham", "time_zone \"America/Gotham\""},
    {"America/New_York", "../zoneinfo/UTC", "time_zone"},
    {"America/New_York", "EST5", "time_zone"},
    {":13", ":31", "cell_level must be"},
    {":13", ":12", "not the token of an S2 cell of level 12"},
    {MIDTOWN_CELL, MIDTOWN_CELL "0", "not the token"},
    {MIDTOWN_CELL, "f9c259ac", "not the token"},
    {MIDTOWN_CELL, "", "not the token"},
    {MIDTOWN_CELL, "00000004", "duplicate"},
    {"\"areas\"", "\"areas\":[],\"other\"", "areas must be an object"},
    {"4.0,", "", "elsewhere must be a list of 168"},
    {"4.0", "0.19", "hour 8 of elsewhere must be a number from 0.2 to 10"},
    {"9.0", "10.1", "hour 8 of " MIDTOWN_CELL},
    {"9.0", "null", "hour 8 of " MIDTOWN_CELL},
    {"9.0", "NaN", "not JSON"},
};

START_TEST(a_table_with_any_fault_is_refused_whole) {
    write_table(faults[_i].part, faults[_i].replacement);
    struct corrections_file *file = NULL;
    ck_assert_int_eq(corrections_file_read(path, &file), ERR_INVALID);
    ck_assert_contains(err_message(), faults[_i].complaint);
    ck_assert_ptr_null(file);
}
END_TEST

START_TEST(what_could_not_be_read_quickly_is_not_read) {
    struct corrections_file *file = NULL;
    ck_assert_int_eq(corrections_file_read(path, &file), ERR_UNAVAILABLE);
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    ck_assert_int_eq(corrections_file_read(path, &file), ERR_INVALID);
    write_table("{", "{");
    ck_assert_int_eq(truncate(path, CORRECTIONS_MAX_BYTES + 1), 0);
    ck_assert_int_eq(corrections_file_read(path, &file), ERR_INVALID);
    ck_assert_contains(err_message(), "at most 16777216 bytes");
}
END_TEST

START_TEST(a_drive_takes_the_mean_of_its_ends) {
    write_table("{", "\xef\xbb\xbf{\r\n\"comment\":\"saved on Windows\",");
    struct corrections *corrections = corrections_watch(path);
    int64_t rush_ms = unix_ms("2024-07-01T08:30:00-04:00"), later_ms = unix_ms("2024-07-01T09:00:00-04:00");
    ck_assert_double_eq(corrections_of_drive(corrections, midtown, midtown, rush_ms), 9);
    ck_assert_double_eq(corrections_of_drive(corrections, midtown, sydney, rush_ms), 6);
    ck_assert_double_eq(corrections_of_drive(corrections, midtown, sydney, later_ms), 1);
    ck_assert_double_eq(corrections_typical(corrections, rush_ms), 4);
    ck_assert_double_eq(corrections_of_drive(corrections, (struct point){NAN, NAN}, midtown, rush_ms), 3);
    corrections_stop(corrections);
}
END_TEST

START_TEST(without_a_table_nothing_changes) {
    struct corrections *corrections = _i == 0 ? NULL : corrections_watch(path);
    ck_assert_double_eq(corrections_of_drive(corrections, midtown, sydney, 0), 1);
    ck_assert_double_eq(corrections_typical(corrections, 0), 1);
    corrections_stop(corrections);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    add_row_test(tests, hours_are_on_the_local_clock, hours);
    add_row_test(tests, a_table_with_any_fault_is_refused_whole, faults);
    tcase_add_test(tests, what_could_not_be_read_quickly_is_not_read);
    tcase_add_test(tests, a_drive_takes_the_mean_of_its_ends);
    tcase_add_loop_test(tests, without_a_table_nothing_changes, 0, 2);
}
