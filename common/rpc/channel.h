/* A gRPC client's connections, which reconnect by themselves. client.h makes calls on them. */
#pragma once

#include "common/rpc/tls_files.h"

#include <glib.h>
#include <grpc/grpc.h>

typedef struct rpc_client RpcClient;

/* `target` is host:port, or any gRPC target: calls are spread over all of its addresses. A name is resolved
 * every 10 s, so addresses that are added get calls too. `peer` is a literal for messages,
 * such as "the ride service". Each client has connections of its own. */
struct rpc_client *rpc_client_new(const char *peer, const char *target);

struct rpc_client_tls {
    struct tls_files files;  /* The client's own certificate is optional. */
    const char *server_name; /* What the server's certificate must name. "" is the target's first host. */
};

/* The same as the settings ask: over TLS, or in plaintext if they name no roots. When the files change, new
 * calls take new connections, and calls under way keep theirs. Borrows the texts in `tls`.
 *
 * Its target can also be "file:PATH", for a file that lists IPv4 addresses with their ports, and commas
 * between. It is read every 2 s. */
MUST_USE enum err rpc_client_dial(const char *peer, const char *target, const struct rpc_client_tls *tls,
                                  struct rpc_client **out);

/* Once its calls have ended. */
void rpc_client_free(struct rpc_client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcClient, rpc_client_free)

/* For client.c: the `peer` that it was given, and a call on the channel that is now in use. */
const char *rpc_client_peer(const struct rpc_client *client);
grpc_call *rpc_client_create_call(struct rpc_client *client, grpc_completion_queue *queue, grpc_slice path,
                                  gpr_timespec deadline);
