/* Waits for gRPC's events with few wake-ups, since waking a thread costs more than reading a small message.
 */
#pragma once

#include <grpc/grpc.h>

/* For one thread, though any may set gather_ms. */
struct poller {
    grpc_completion_queue *queue;
    /* With nothing left to do, it pauses until this long after its last pause, so that one wake-up serves all
     * that came meanwhile. The busier the thread, the shorter its pauses. May be 0. */
    _Atomic int64_t gather_ms;
    int64_t pause_end_us;
    long sleeps_at_pause;
};

/* The next event, or a timeout, which comes after at most `wait_ms`. */
grpc_event poller_next(struct poller *poller, int64_t wait_ms);
