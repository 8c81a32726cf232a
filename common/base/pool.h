/* Threads that run blocking jobs, in order, from a bounded queue. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pool;

struct pool *pool_new(const char *name, size_t threads, size_t queue_limit);
/* Runs the queued jobs, then stops the threads. */
void pool_free(struct pool *pool);

/* From any thread. False, with `context` still the caller's, when the queue is full. */
bool pool_submit(struct pool *pool, void (*job)(void *context), void *context)
    __attribute__((warn_unused_result));
/* How long the job at the head of the queue has waited for a thread. 0 if there is none. */
int64_t pool_delay_ms(struct pool *pool);
/* Runs one job on up to `copies` threads at once, for work that they share out, and then does pool_wait. */
void pool_run_copies(struct pool *pool, size_t copies, void (*job)(void *context), void *context);
/* Blocks until no job is queued or running. */
void pool_wait(struct pool *pool);
