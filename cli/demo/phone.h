/* A driver's connection to the location gateway: pings go up at the pace asked, and states come down. It
 * reconnects by itself. */
#pragma once

#include "cli/demo/vehicle.h"

#include <flagfall/v1/driver.pb-c.h>

struct phone {
    struct world *world;
    const char *token;
    void *context;
    void (*on_state)(void *context, const Flagfall__V1__DriverState *state);

    struct rpc_client_stream *stream;
    bool online;   /* The open stream has brought a state. */
    bool replaced; /* Another demo has taken this driver. */
    bool has_ride;
    int64_t reconnect_ms, version;
    uint64_t sequence;
    int64_t ping_interval_ms, pinged_ms;
    struct point pinged_at;
};

void phone_tick(struct phone *phone, const struct vehicle *vehicle, int64_t now_ms);
/* For good. */
void phone_hang_up(struct phone *phone);
