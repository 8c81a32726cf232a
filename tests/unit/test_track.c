/* Which late fixes join a ride's track. */
#include "domain/tracking/track.h"
#include "tests/unit/support/unit.h"

enum { MOST = 6, BEGAN_S = 1800000000 };

/* In seconds. Each list ends at a 0. */
static const struct {
    const char *name;
    int live[MOST], late[MOST], filled[2 * MOST];
} fillings[] = {
    {"a tunnel, sent in any order", {1, 11, 60}, {40, 20, 30}, {1, 11, 20, 30, 40, 60}},
    {"where live fixes say otherwise", {1, 11, 23}, {5, 15, 22}, {1, 11, 23}},
    {"before the first and after the last", {10, 20}, {5, 15, 25}, {5, 10, 20, 25}},
    {"no live fix at all", {0}, {9, 3}, {3, 9}},
};

static size_t sightings_at(const int *seconds, struct car_sighting *out) {
    size_t count = 0;
    for (; seconds[count] != 0; count++) {
        out[count] = (struct car_sighting){.seen_ms = (int64_t)(BEGAN_S + seconds[count]) * 1000};
    }
    return count;
}

START_TEST(late_fixes_fill_only_silences) {
    struct car_sighting live[MOST], late[MOST], room[2 * MOST], expected[2 * MOST];
    struct track track = {live, sightings_at(fillings[_i].live, live)};
    track = track_fill(track, late, sightings_at(fillings[_i].late, late), room);
    ck_assert_uint_eq(track.count, sightings_at(fillings[_i].filled, expected));
    for (size_t i = 0; i < track.count; i++) {
        ck_assert_int_eq(track.fixes[i].seen_ms, expected[i].seen_ms);
    }
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, late_fixes_fill_only_silences, fillings);
}
