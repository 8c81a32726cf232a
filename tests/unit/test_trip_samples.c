/* New York's published trip files, whose columns differ from year to year. */
#include "cli/trips/trips.h"
#include "tests/unit/support/unit.h"

static const struct {
    const char *name;
    size_t rows, skipped;
} samples[] = {
    {"nyc_green_2016-01_sample.csv", 5000, 7},     {"nyc_yellow_2013-01_head.csv", 997, 21},
    {"nyc_yellow_2015-01_head.csv", 999, 20},      {"nyc_yellow_2016-03-10.csv", 15242, 121},
    {"nyc_yellow_2016-03_sample.csv", 24422, 403},
};

START_TEST(each_loads_with_no_flags) {
    g_autofree char *folder = shared_file("trips");
    g_autofree char *path = g_build_filename(folder, samples[_i].name, NULL);
    g_auto(TripList) list = {0};
    ck_assert_ok(trips_read(&(struct trip_settings){.path = path}, &list));
    ck_assert_uint_eq(list.rows_read, samples[_i].rows);
    ck_assert_uint_eq(list.rows_skipped, samples[_i].skipped);

    size_t timed = 0;
    for (size_t i = 0; i < list.trips->len; i++) {
        timed += g_array_index(list.trips, struct trip, i).duration_s > 0;
    }
    ck_assert_uint_gt(timed, (list.rows_read - list.rows_skipped) * 98 / 100);
}
END_TEST

void add_tests(TCase *tests) {
    g_free(shared_file("trips"));
    add_row_test(tests, each_loads_with_no_flags, samples);
}
