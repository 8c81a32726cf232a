#include "common/base/worker.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/thread.h"

#include <glib.h>
#include <stdbool.h>

struct worker {
    int64_t (*step)(void *context);
    void *context;
    int64_t dozing_ms;
    pthread_t thread;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool woken, stopping;
};

/* False when it is time to stop. */
static bool rest(struct worker *worker, int64_t rest_ms) {
    if (rest_ms > 0 && is_dozing()) {
        rest_ms = MAX(rest_ms, worker->dozing_ms);
    }
    int64_t until_ms = clock_steady_ms() + rest_ms;
    struct timespec until = {.tv_sec = until_ms / 1000, .tv_nsec = until_ms % 1000 * 1000000};

    LOCKED(&worker->mutex);
    bool rested = rest_ms <= 0;
    while (!rested && !worker->woken && !worker->stopping) {
        rested = pthread_cond_clockwait(&worker->changed, &worker->mutex, CLOCK_MONOTONIC, &until) != 0;
    }
    worker->woken = false;
    return !worker->stopping;
}

static void *repeat_step(void *context) {
    struct worker *worker = context;
    while (rest(worker, worker->step(worker->context))) {
    }
    return NULL;
}

static void wake(void *worker) {
    worker_wake(worker);
}

struct worker *worker_start(const char *name, int64_t (*step)(void *context), void *context) {
    return worker_start_dozing(name, step, context, 0);
}

struct worker *worker_start_dozing(const char *name, int64_t (*step)(void *context), void *context,
                                   int64_t dozing_ms) {
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){
        .step = step,
        .context = context,
        .dozing_ms = dozing_ms,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (dozing_ms > 0) {
        doze_subscribe(wake, worker);
    }
    worker->thread = thread_start(name, repeat_step, worker);
    return worker;
}

void worker_wake(struct worker *worker) {
    LOCKED(&worker->mutex);
    worker->woken = true;
    pthread_cond_signal(&worker->changed);
}

void worker_stop(struct worker *worker) {
    if (worker == NULL) {
        return;
    }
    doze_unsubscribe(worker);
    {
        LOCKED(&worker->mutex);
        worker->stopping = true;
        pthread_cond_signal(&worker->changed);
    }
    pthread_join(worker->thread, NULL);
    g_free(worker);
}
