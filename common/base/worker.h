/* A thread that repeats one blocking step. */
#pragma once

#include <stdint.h>

struct worker;

/* Runs `step` at once. It returns how many milliseconds to rest before the next. */
struct worker *worker_start(const char *name, int64_t (*step)(void *context), void *context);
/* Ends the current or the next rest early. From any thread. */
void worker_wake(struct worker *worker);
/* Waits for the step under way, and frees the worker. */
void worker_stop(struct worker *worker);
