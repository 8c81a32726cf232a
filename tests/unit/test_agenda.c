#include "common/base/agenda.h"
#include "tests/unit/support/unit.h"

enum { THING_COUNT = 300, STEP_COUNT = 5000, LATEST_MS = 100 };

struct thing {
    struct appointment appointment;
    bool listed;
    int64_t due_ms;
    int visits;
};

static void count_visit(void *owner, G_GNUC_UNUSED int64_t now_ms) {
    struct thing *thing = owner;
    thing->visits++;
}

static void change(struct agenda *agenda, struct thing *thing, GRand *random) {
    int choice = g_rand_int_range(random, 0, 4);
    if (choice == 0) {
        appointment_cancel(&thing->appointment);
        thing->listed = false;
    } else if (choice == 1 && !thing->listed) {
        *thing = (struct thing){.listed = true};
        agenda_add(agenda, &thing->appointment, thing);
    } else {
        thing->due_ms = g_rand_int_range(random, 0, LATEST_MS);
        appointment_move(&thing->appointment, thing->due_ms);
    }
}

START_TEST(exactly_what_is_due_is_visited) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct agenda agenda = {0};
    struct thing things[THING_COUNT] = {0};
    for (int step = 0; step < STEP_COUNT; step++) {
        change(&agenda, &things[g_rand_int_range(random, 0, THING_COUNT)], random);
        int64_t now_ms = g_rand_int_range(random, 0, LATEST_MS);
        agenda_visit(&agenda, now_ms, count_visit);
        int wrong = 0;
        for (struct thing *thing = things; thing < things + THING_COUNT; thing++) {
            wrong += thing->visits != (thing->listed && thing->due_ms <= now_ms);
            thing->visits = 0;
        }
        ck_assert_int_eq(wrong, 0);
    }
    agenda_clear(&agenda);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, exactly_what_is_due_is_visited);
}
