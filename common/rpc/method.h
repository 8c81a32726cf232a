/* How a service describes its methods to the server.
 *
 * A method is one of two kinds. A blocking method is a plain function, run on a pool. A stream is a few
 * callbacks, run on the loop; a unary method that must not block is a stream that sends once and finishes. */
#pragma once

#include "common/auth/auth.h"
#include "common/base/arena.h"
#include "common/base/pool.h"
#include "common/wire/wire.h"

enum {
    RPC_MAX_REQUEST_BYTES = 1 << 20,
    RPC_MAX_UNSENT_BYTES = 256 << 10, /* A stream whose reader is this far behind is cancelled. */
};

/* What a blocking handler gets. It all lasts until the reply has been sent. */
struct rpc_call {
    void *context; /* The route's. */
    struct identity caller;
    const char *idempotency_key; /* The header, or "". */
    const char *request_id;      /* For logs: the header `x-request-id`, or one made for this call. */
    const void *request;
    void *reply; /* An empty message of the right type, to fill or replace. */
    struct arena *arena;
};

struct rpc_stream;

struct rpc_stream_handlers {
    /* An error from either of these two finishes the stream with it. */
    enum err (*on_open)(struct rpc_stream *stream); /* May be NULL. */
    /* The message lasts until this returns. */
    enum err (*on_message)(struct rpc_stream *stream, const void *message);
    /* The client will send no more. May be NULL, which leaves the stream open. */
    void (*on_half_close)(struct rpc_stream *stream);
    /* The last callback of every stream that was opened, however it ended: finished, cancelled, its token
     * expired or the server stopped. It never runs inside a call to send or finish. May be NULL. */
    void (*on_close)(struct rpc_stream *stream);
};

/* A method without roles is open to callers without a token. */
struct rpc_method {
    const char *name;
    unsigned roles;
    enum err (*blocking)(struct rpc_call *call);
    /* Its calls are gathered as batcher.h describes, and run as a cohort. One that fails there is run again,
     * alone and as a job of its own, so that it holds up no other. */
    bool is_shared;
    struct {
        unsigned roles;
        const char *fields[2];
    } reserved; /* Text or message fields of a blocking method's request, that only these roles may set. */
    const struct rpc_stream_handlers *stream;
    bool streams_requests; /* Otherwise exactly one request is read. */
    bool answers_once;     /* A unary method in a stream's form. A server that stops lets it answer. */
    bool is_routine;       /* It is called even when there is no work, so it does not end a doze. */
    struct wire_cut cut;   /* A list of the request whose length the handler judges for itself, if any. */
};

/* Decides whether there is time for a blocking call. It is asked on the loop when the call comes, and on the
 * pool when its turn does. */
struct rpc_gate {
    enum err (*check)(void *context); /* NULL lets every call through. */
    void *context;
};

/* Some methods of one service. The server copies this, and borrows what it points to. */
struct rpc_routes {
    const ProtobufCServiceDescriptor *service;
    const struct rpc_method *methods; /* Ends at one without a name. */
    void *context;
    struct pool *pool; /* For the blocking methods. When its queue is full, they are RESOURCE_EXHAUSTED. */
    struct rpc_gate gate;
};
