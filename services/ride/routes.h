/* Who may call each blocking method, and the pool that runs it. */
#pragma once

#include "common/rpc/server.h"
#include "services/ride/context.h"

/* Starts the pools, and adds the methods to the server. */
struct routes *routes_new(struct rpc_server *server, struct context *context, size_t threads_per_pool);
/* After the server has stopped. */
void routes_free(struct routes *routes);
