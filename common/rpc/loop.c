#include "common/rpc/loop.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/thread.h"
#include "common/rpc/poller.h"

#include <assert.h>
#include <glib.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { LONGEST_WAIT_MS = 60000 };

struct task {
    loop_task_fn *run;
    void *context;
};

struct timer {
    struct loop *loop;
    struct task task;
    int64_t period_ms, ran_ms;
};

struct loop {
    struct poller poller;
    pthread_t thread;
    bool joined;
    atomic_size_t expected;

    /* gRPC's C core cannot add an event to a queue. An empty batch on a call that goes nowhere does. */
    grpc_channel *bell_channel;
    grpc_call *bell;
    struct loop_completion rung;

    pthread_mutex_t mutex;
    GArray *posted; /* Of struct task. The bell is rung when it stops being empty. */

    /* The rest is the loop's alone. */
    GArray *running;
    GPtrArray *timers;
    bool stopping;
};

grpc_completion_queue *loop_queue(const struct loop *loop) {
    return loop->poller.queue;
}

void *loop_expect(struct loop *loop, struct loop_completion *completion) {
    loop->expected++;
    return completion;
}

void loop_start_batch(struct loop *loop, grpc_call *call, const grpc_op *operations, size_t count,
                      struct loop_completion *completion) {
    grpc_call_error error =
        grpc_call_start_batch(call, operations, count, loop_expect(loop, completion), NULL);
    assert(error == GRPC_CALL_OK);
}

void loop_post(struct loop *loop, loop_task_fn *task, void *context) {
    LOCKED(&loop->mutex);
    g_array_append_vals(loop->posted, &(struct task){task, context}, 1);
    if (loop->posted->len == 1) {
        loop_start_batch(loop, loop->bell, NULL, 0, &loop->rung);
    }
}

static void run_posted(void *owner, G_GNUC_UNUSED bool succeeded) {
    struct loop *loop = owner;
    GArray *tasks = NULL;
    {
        LOCKED(&loop->mutex);
        tasks = loop->posted;
        loop->posted = loop->running;
        loop->running = tasks;
    }
    for (size_t i = 0; i < tasks->len; i++) {
        struct task task = g_array_index(tasks, struct task, i);
        task.run(task.context);
    }
    g_array_set_size(tasks, 0);
}

struct awaited_task {
    struct task task;
    sem_t finished;
};

static void run_awaited(void *context) {
    struct awaited_task *awaited = context;
    awaited->task.run(awaited->task.context);
    sem_post(&awaited->finished);
}

void loop_run(struct loop *loop, loop_task_fn *task, void *context) {
    struct awaited_task awaited = {.task = {task, context}};
    sem_init(&awaited.finished, 0, 0);
    loop_post(loop, run_awaited, &awaited);
    TEMP_FAILURE_RETRY(sem_wait(&awaited.finished));
    sem_destroy(&awaited.finished);
}

static void add_timer(void *context) {
    struct timer *timer = context;
    g_ptr_array_add(timer->loop->timers, timer);
}

void loop_every(struct loop *loop, int64_t period_ms, loop_task_fn *task, void *context) {
    struct timer *timer = g_new(struct timer, 1);
    *timer = (struct timer){loop, {task, context}, period_ms, clock_steady_ms()};
    loop_post(loop, add_timer, timer);
}

void loop_gather(struct loop *loop, int64_t gather_ms) {
    loop->poller.gather_ms = gather_ms;
}

/* While dozing, timers come due together. */
static int64_t due_ms(const struct timer *timer, bool dozes) {
    int64_t at_ms = timer->ran_ms + timer->period_ms;
    return dozes && timer->period_ms <= DOZE_LIGHT_MS ? (timer->ran_ms / DOZE_LIGHT_MS + 1) * DOZE_LIGHT_MS
                                                      : at_ms;
}

/* Returns how long it is until the next one is due. A loop has only a handful. */
static int64_t run_timers(struct loop *loop) {
    int64_t now_ms = clock_steady_ms();
    int64_t wait_ms = LONGEST_WAIT_MS;
    bool dozes = is_dozing();
    for (size_t i = 0; i < loop->timers->len && !loop->stopping; i++) {
        struct timer *timer = loop->timers->pdata[i];
        if (due_ms(timer, dozes) <= now_ms) {
            timer->ran_ms = now_ms;
            timer->task.run(timer->task.context);
        }
        wait_ms = MIN(wait_ms, due_ms(timer, dozes) - now_ms);
    }
    return wait_ms;
}

static void *run_loop(void *context) {
    struct loop *loop = context;
    while (!loop->stopping || loop->expected > 0) {
        grpc_event event = poller_next(&loop->poller, run_timers(loop));
        if (event.type == GRPC_OP_COMPLETE) {
            struct loop_completion *completion = event.tag;
            completion->done(completion->owner, event.success != 0);
            loop->expected--;
        }
    }
    return NULL;
}

struct loop *loop_new(void) {
    grpc_init();
    struct loop *loop = g_new(struct loop, 1);
    *loop = (struct loop){
        .poller.queue = grpc_completion_queue_create_for_next(NULL),
        .bell_channel = grpc_lame_client_channel_create("bell", GRPC_STATUS_UNAVAILABLE, "only a bell"),
        .rung = {run_posted, loop},
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .posted = g_array_new(false, false, sizeof(struct task)),
        .running = g_array_new(false, false, sizeof(struct task)),
        .timers = g_ptr_array_new_with_free_func(g_free),
    };
    loop->bell = grpc_channel_create_call(loop->bell_channel, NULL, 0, loop->poller.queue,
                                          grpc_slice_from_static_string("/bell"), NULL,
                                          gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    loop->thread = thread_start("loop", run_loop, loop);
    return loop;
}

static void begin_stopping(void *context) {
    struct loop *loop = context;
    loop->stopping = true;
}

void loop_stop(struct loop *loop) {
    if (!loop->joined) {
        loop_post(loop, begin_stopping, loop);
        pthread_join(loop->thread, NULL);
        loop->joined = true;
    }
}

void loop_free(struct loop *loop) {
    if (loop == NULL) {
        return;
    }
    loop_stop(loop);
    grpc_call_unref(loop->bell);
    grpc_channel_destroy(loop->bell_channel);
    grpc_completion_queue_destroy(loop->poller.queue);
    g_array_unref(loop->posted);
    g_array_unref(loop->running);
    g_ptr_array_unref(loop->timers);
    g_free(loop);
    grpc_shutdown();
}
