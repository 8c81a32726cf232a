/* Each kind of work has a pool of its own. So a slow router, a rush of bookings or a fleet that reconnects at
 * once cannot take the threads that a driver's answer needs. They still share PostgreSQL and the processor,
 * so under overload new rides are refused, to serve those that there are. */
#pragma once

#include "common/rpc/server.h"

enum lane {
    LANE_QUOTES,
    LANE_BOOKINGS,
    LANE_RECORDS,
    LANE_TRIPS,
    LANE_DISPATCH,
    LANE_SESSIONS,
    LANE_TRAILS, /* And an operator's other slow reads. */
    LANE_COUNT
};

struct lane_settings {
    int64_t threads, shed_after_ms, min_free_disk_mb;
    const char *disk_dir;
};

struct lanes;

struct lanes *lanes_new(const struct lane_settings *settings);
/* After the server has stopped. */
void lanes_free(struct lanes *lanes);

struct pool *lanes_pool(const struct lanes *lanes, enum lane lane);
struct rpc_gate lanes_gate(struct lanes *lanes, enum lane lane);
