/* A thread that repeats one blocking step. */
#pragma once

#include <stdint.h>

struct worker;

/* Runs `step` at once. It returns how many milliseconds to rest before the next. */
struct worker *worker_start(const char *name, int64_t (*step)(void *context), void *context);
/* While the process dozes, a rest lasts at least `dozing_ms`. It ends when the process is stirred. */
struct worker *worker_start_dozing(const char *name, int64_t (*step)(void *context), void *context,
                                   int64_t dozing_ms);
/* Ends the current or the next rest early. From any thread. */
void worker_wake(struct worker *worker);
/* Waits for the step under way, and frees the worker. */
void worker_stop(struct worker *worker);
