/* The two services that every gRPC server is expected to have, and that gRPC's C core lacks. Both borrow
 * `services`, the names of all that the server has, and add their own routes to it. */
#pragma once

#include "common/rpc/server.h"

struct health_service *health_service_new(struct rpc_server *server, struct loop *loop, GPtrArray *services);
void health_service_free(struct health_service *health);

struct reflection *reflection_new(struct rpc_server *server, GPtrArray *services);
void reflection_free(struct reflection *reflection);
