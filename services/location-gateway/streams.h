/* LocationService.Connect: the drivers who hold a stream to this gateway. */
#pragma once

#include "common/rpc/server.h"
#include "services/location-gateway/gateway.h"

struct streams;

/* Adds the route. Borrows `gateway`. */
struct streams *streams_new(struct gateway *gateway, struct rpc_server *server);
/* After the server has stopped. */
void streams_free(struct streams *streams);

/* On the loop, several times a second. */
void streams_tick(struct streams *streams, int64_t now_ms);
