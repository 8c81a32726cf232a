#include "common/flagfall/geoindex/annex.h"
#include "common/flagfall/geoindex/layout.h"
#include "domain/plan/plan.h"
#include "tests/unit/support/fleet.h"
#include "tests/unit/support/unit.h"

static const struct point town = {48, 11};
static const uint32_t features[] = {1, UINT32_MAX, 0, 7};

static struct car car_with_room(const struct car_visit *visits, size_t count) {
    return (struct car){.engaged = true,
                        .has_room = true,
                        .has_dropoff = true,
                        .visits = visits,
                        .visit_count = count,
                        .plan_version = INT64_MAX};
}

static size_t value_size(struct car car) {
    g_autoptr(GByteArray) annex = annex_of(&car);
    return sizeof(struct record) + (annex == NULL ? 0 : annex->len);
}

START_TEST(usual_cars_keep_a_hash_compact) {
    ck_assert_uint_eq(value_size((struct car){.engaged = true, .has_dropoff = true}), 40);
    ck_assert_uint_le(value_size((struct car){.features = features, .feature_count = 4}), 64);
    struct car fetching = car_with_room(&(struct car_visit){town, .kind = VISIT_PICKUP}, 1);
    fetching.features = features;
    fetching.feature_count = 1;
    ck_assert_uint_le(value_size(fetching), 64);
}

START_TEST(an_annex_is_read_back_whole_and_a_part_of_one_safely) {
    g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)_i);
    struct car_visit visits[PLAN_MAX_VISITS];
    struct car car = car_with_room(visits, (size_t)g_rand_int_range(random, 0, PLAN_MAX_VISITS));
    for (size_t i = 0; i < car.visit_count; i++) {
        visits[i] = (struct car_visit){point_as_indexed(point_within(random, town, 9000)),
                                       g_rand_int_range(random, VISIT_PICKUP, VISIT_DROP_OFF + 1),
                                       g_rand_boolean(random) ? 1800000000000 + (int64_t)i : 0};
    }
    car.features = features;
    car.feature_count = (size_t)_i % 5;
    car.reserved_ms = _i % 2 * 1800000000000;
    car.reserved_pickup = town;
    g_autoptr(GByteArray) annex = annex_of(&car);
    size_t whole = annex->len;
    g_byte_array_append(annex, (const uint8_t *)"\x7f from a later release", 22);

    for (size_t size = 0; size <= annex->len; size++) {
        g_auto(Arena) arena = {0};
        g_autofree char *part = g_memdup2(annex->data, size);
        struct car read = {.has_dropoff = true};
        annex_read(part, size, &arena, &read);
        g_autoptr(GByteArray) again = annex_of(&read);
        ck_assert(again == NULL || (again->len <= size && memcmp(again->data, annex->data, again->len) == 0));
        if (size >= whole) {
            ck_assert(again != NULL && again->len == whole && read.plan_version == INT64_MAX);
            ck_assert(read.visit_count == car.visit_count && read.reserved_ms == car.reserved_ms);
        }
    }
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, usual_cars_keep_a_hash_compact);
    tcase_add_loop_test(tests, an_annex_is_read_back_whole_and_a_part_of_one_safely, 0, 10);
}
