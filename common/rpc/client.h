/* The gRPC client. It reconnects by itself. A status comes back as the enum err that the server sent, with
 * the server's reason and message; a timeout or a lost connection is ERR_UNAVAILABLE and names the peer. */
#pragma once

#include "common/base/arena.h"
#include "common/base/err.h"
#include "common/rpc/loop.h"
#include "common/rpc/tls_files.h"

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

typedef struct rpc_client RpcClient;

/* `target` is host:port, or any gRPC target: calls are spread over all of its addresses. One that begins with
 * "dns:" is resolved every 10 s, so addresses that are added get calls too. `peer` is a literal for messages,
 * such as "the ride service". Each client has connections of its own. */
struct rpc_client *rpc_client_new(const char *peer, const char *target);

struct rpc_client_tls {
    struct tls_files files;  /* The client's own certificate is optional. */
    const char *server_name; /* What the server's certificate must name. "" is the target's first host. */
};

/* The same as the settings ask: over TLS, or in plaintext if they name no roots. When the files change, new
 * calls take new connections, and calls under way keep theirs. Borrows the texts in `tls`. */
MUST_USE enum err rpc_client_dial(const char *peer, const char *target, const struct rpc_client_tls *tls,
                                  struct rpc_client **out);

/* Once its calls have ended. */
void rpc_client_free(struct rpc_client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcClient, rpc_client_free)

/* Borrowed only while the function that takes it runs. */
struct rpc_request {
    const ProtobufCServiceDescriptor *service;
    const char *method;
    const char *token;   /* May be NULL. */
    const void *message; /* NULL for a stream of requests. */
    int64_t timeout_ms;  /* 0, for streams only, means none. */
};

/* Blocks, so not on the loop. `reply` is the address of a message pointer, or NULL. */
MUST_USE enum err rpc_client_call(struct rpc_client *client, const struct rpc_request *request,
                                  struct arena *arena, void *reply);

/* The rest is for the loop, and calls back on the loop, never before it returns. A reply or message lasts
 * until its callback returns. */

/* Calls `on_done` once. The reply is NULL unless `err` is ERR_OK. */
void rpc_client_start(struct rpc_client *client, struct loop *loop, const struct rpc_request *request,
                      void *context, void (*on_done)(void *context, enum err err, const void *reply));

struct rpc_client_stream;

struct rpc_client_handlers {
    void (*on_message)(void *context, const void *message);
    /* The last callback. The stream is freed when it returns. */
    void (*on_close)(void *context, enum err err);
};

struct rpc_client_stream *rpc_client_open(struct rpc_client *client, struct loop *loop,
                                          const struct rpc_request *request, void *context,
                                          const struct rpc_client_handlers *handlers);
/* Queues a copy. A stream that falls too far behind is cancelled. */
void rpc_client_send(struct rpc_client_stream *stream, const void *message);
/* on_close follows. Every stream must be ended before its loop can stop. */
void rpc_client_cancel(struct rpc_client_stream *stream);
