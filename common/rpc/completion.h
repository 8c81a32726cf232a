/* How the rest of common/rpc hands gRPC's operations to a loop. */
#pragma once

#include "common/rpc/loop.h"

#include <grpc/grpc.h>
#include <stdbool.h>

/* A callback for one operation at a time. It lives in the struct that `owner` points to. */
struct completion {
    void (*done)(void *owner, bool succeeded);
    void *owner;
};

grpc_completion_queue *loop_queue(const struct loop *loop);
/* The tag to give gRPC. The loop does not stop until it has come back. From any thread. */
void *loop_expect(struct loop *loop, struct completion *completion);
void loop_start_batch(struct loop *loop, grpc_call *call, const grpc_op *operations, size_t count,
                      struct completion *completion);
