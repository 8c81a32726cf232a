/* The gRPC server. Before a handler runs, the caller's token and role have been checked, and the request
 * has been decoded and its text validated. A handler's error becomes the status, with an ErrorInfo. */
#pragma once

#include "common/auth/verifier.h"
#include "common/rpc/loop.h"
#include "common/rpc/quotas.h"
#include "common/rpc/server_tls.h"
#include "common/rpc/stream.h"

struct rpc_server;

/* Borrows its arguments. Without `tls`, it serves plaintext. It keeps
 * `max_strangers` connections that have carried no valid token, or as many as half of the descriptors.
 * `options` are gRPC's, or NULL for the usual. */
struct rpc_server *rpc_server_new(struct loop *loop, struct verifier *verifier, struct server_tls *tls,
                                  size_t max_strangers, const grpc_channel_args *options);
/* Before rpc_server_start. A method with no route is UNIMPLEMENTED. */
void rpc_server_add(struct rpc_server *server, const struct rpc_routes *routes);
/* The names of the services that have been added. The server owns the list. */
GPtrArray *rpc_server_services(const struct rpc_server *server);
/* Before rpc_server_start. Without it, users have no quotas. */
void rpc_server_set_quotas(struct rpc_server *server, const struct quota_settings *settings);
MUST_USE enum err rpc_server_start(struct rpc_server *server, const char *address);
/* Refuses these sessions' tokens, in place of the last list's, and ends their streams. From any thread but
 * the loop, while the loop runs. */
void rpc_server_end_sessions(struct rpc_server *server, char *const *session_ids, size_t count);
/* Refuses new calls, answers those under way, and ends streams as UNAVAILABLE over at most `drain_ms`. */
void rpc_server_begin_stop(struct rpc_server *server, int64_t drain_ms);
bool rpc_server_has_stopped(struct rpc_server *server);
/* Waits until it has. If the stop has not begun, streams are ended at once. */
void rpc_server_stop(struct rpc_server *server);
/* After the loop has stopped. */
void rpc_server_free(struct rpc_server *server);
