#include "common/base/pool.h"

#include "common/base/clock.h"
#include "common/base/lock.h"
#include "common/base/thread.h"

#include <glib.h>

struct job {
    void (*run)(void *context);
    void *context;
    int64_t queued_ms;
};

struct pool {
    pthread_t *threads;
    size_t thread_count;

    pthread_mutex_t mutex;
    pthread_cond_t has_work, is_idle;
    struct job *ring;
    size_t ring_size, head, queued, running;
    bool stopping;
};

static bool take_job(struct pool *pool, struct job *out) {
    LOCKED(&pool->mutex);
    while (pool->queued == 0 && !pool->stopping) {
        pthread_cond_wait(&pool->has_work, &pool->mutex);
    }
    if (pool->queued == 0) {
        return false;
    }
    *out = pool->ring[pool->head];
    pool->head = (pool->head + 1) % pool->ring_size;
    pool->queued--;
    pool->running++;
    return true;
}

static void *run_jobs(void *context) {
    struct pool *pool = context;
    struct job job;
    while (take_job(pool, &job)) {
        job.run(job.context);
        LOCKED(&pool->mutex);
        pool->running--;
        if (pool->running + pool->queued == 0) {
            pthread_cond_broadcast(&pool->is_idle);
        }
    }
    return NULL;
}

struct pool *pool_new(const char *name, size_t threads, size_t queue_limit) {
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){
        .threads = g_new(pthread_t, threads),
        .thread_count = threads,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .is_idle = PTHREAD_COND_INITIALIZER,
        .ring = g_new(struct job, queue_limit),
        .ring_size = queue_limit,
    };
    for (size_t i = 0; i < threads; i++) {
        pool->threads[i] = thread_start(name, run_jobs, pool);
    }
    return pool;
}

void pool_free(struct pool *pool) {
    if (pool == NULL) {
        return;
    }
    {
        LOCKED(&pool->mutex);
        pool->stopping = true;
        pthread_cond_broadcast(&pool->has_work);
    }
    for (size_t i = 0; i < pool->thread_count; i++) {
        pthread_join(pool->threads[i], NULL);
    }
    g_free(pool->threads);
    g_free(pool->ring);
    g_free(pool);
}

bool pool_submit(struct pool *pool, void (*job)(void *context), void *context) {
    LOCKED(&pool->mutex);
    if (pool->queued == pool->ring_size) {
        return false;
    }
    pool->ring[(pool->head + pool->queued) % pool->ring_size] = (struct job){job, context, clock_steady_ms()};
    pool->queued++;
    pthread_cond_signal(&pool->has_work);
    return true;
}

int64_t pool_delay_ms(struct pool *pool) {
    LOCKED(&pool->mutex);
    return pool->queued == 0 ? 0 : clock_steady_ms() - pool->ring[pool->head].queued_ms;
}

void pool_wait(struct pool *pool) {
    LOCKED(&pool->mutex);
    while (pool->running + pool->queued > 0) {
        pthread_cond_wait(&pool->is_idle, &pool->mutex);
    }
}

void pool_run_copies(struct pool *pool, size_t copies, void (*job)(void *context), void *context) {
    size_t submitted = 0;
    while (submitted < MIN(copies, pool->thread_count) && pool_submit(pool, job, context)) {
        submitted++;
    }
    pool_wait(pool);
}
