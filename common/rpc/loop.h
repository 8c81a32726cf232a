/* One thread that runs gRPC completions, posted tasks and timers. What only the loop touches needs no lock,
 * and nothing on the loop may block. */
#pragma once

#include <stdint.h>

struct loop;
typedef void loop_task_fn(void *context);

/* Starts gRPC and the thread. */
struct loop *loop_new(void);
/* Stops the timers, lets calls under way and posted tasks finish, and joins the thread. From then on, what
 * the loop owned is the caller's. No other thread may still be posting. */
void loop_stop(struct loop *loop);
/* Stops it first, if need be. */
void loop_free(struct loop *loop);

/* From any thread. Tasks run in the order posted. The poster bounds how many it has outstanding. */
void loop_post(struct loop *loop, loop_task_fn *task, void *context);
/* Posts a task and waits for it. Not from the loop. */
void loop_run(struct loop *loop, loop_task_fn *task, void *context);
/* Repeats a task until the loop stops. From any thread. */
void loop_every(struct loop *loop, int64_t period_ms, loop_task_fn *task, void *context);
/* Lets events wait up to this long, so that the loop wakes once for many of them. From any thread. */
void loop_gather(struct loop *loop, int64_t gather_ms);
