/* A wake-up that is lost leaves a worker asleep for an hour, and so the test runs out of time. */
#include "common/base/doze.h"
#include "common/base/worker.h"
#include "tests/unit/support/unit.h"

#include <stdatomic.h>

enum { HOUR_MS = 3600000, WORKERS = 4, STIRS = 200 };

static atomic_int given;

struct progress {
    atomic_int steps, seen;
};

static int64_t look_for_work(void *context) {
    struct progress *progress = context;
    progress->seen = given;
    progress->steps++;
    return 1;
}

static void await_at_least(const atomic_int *count, int least) {
    while (*count < least) {
        g_usleep(100);
    }
}

static void doze_off(void) {
    doze_after(1);
    while (!is_dozing()) {
        g_usleep(100);
    }
}

START_TEST(a_worker_sleeps_through_a_doze_and_can_still_be_woken_and_stopped) {
    struct progress dozer = {0}, other = {0};
    doze_off();
    struct worker *dozing = worker_start_dozing("dozer", look_for_work, &dozer, HOUR_MS);
    struct worker *ordinary = worker_start("other", look_for_work, &other);
    await_at_least(&dozer.steps, 1);
    await_at_least(&other.steps, 20);
    ck_assert_int_eq(dozer.steps, 1);

    worker_wake(dozing);
    await_at_least(&dozer.steps, 2);
    worker_stop(dozing);
    worker_stop(ordinary);
    doze_stir(); /* It must not reach the worker that has been freed. */
}
END_TEST

/* Stirs fall on both sides of the moment when the workers doze off. */
START_TEST(every_stir_reaches_every_worker) {
    struct progress progress[WORKERS] = {0};
    struct worker *workers[WORKERS];
    doze_after(2);
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = worker_start_dozing("dozer", look_for_work, &progress[i], HOUR_MS);
    }
    for (int stir = 1; stir <= STIRS; stir++) {
        g_usleep((gulong)g_random_int_range(0, 3000));
        given = stir;
        doze_stir();
        for (int i = 0; i < WORKERS; i++) {
            await_at_least(&progress[i].seen, stir);
        }
    }
    for (int i = 0; i < WORKERS; i++) {
        worker_stop(workers[i]);
        ck_assert_int_eq(progress[i].seen, STIRS);
    }
}
END_TEST

START_TEST(a_process_dozes_only_if_it_is_told_to_and_has_been_quiet) {
    ck_assert(!is_dozing());
    doze_off();
    doze_after(0);
    ck_assert(!is_dozing());
    doze_after(HOUR_MS);
    ck_assert(!is_dozing());
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_process_dozes_only_if_it_is_told_to_and_has_been_quiet);
    tcase_add_test(tests, a_worker_sleeps_through_a_doze_and_can_still_be_woken_and_stopped);
    tcase_add_test(tests, every_stir_reaches_every_worker);
}
