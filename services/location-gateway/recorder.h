/* Stamps one driver's fixes with their rides, and passes them to the ping log.
 *
 * A phone hears that its ride began or ended at about the time that the gateway does, and its next ping can
 * win that race. So each fix waits a moment for the news. If the driver's state is not known at all, a live
 * fix waits a little longer and then goes without, while a backlog, which is no use without its ride, waits
 * as long as there is room. */
#pragma once

#include "domain/tracking/ping.h"
#include "services/location-gateway/driver_state.h"
#include "services/location-gateway/gateway.h"

struct fix {
    struct ping ping;
    int64_t taken_ms, received_ms;
    bool late;
};

/* Borrows what the first three point to. */
struct recorder {
    struct gateway *gateway;
    const char *driver_id;
    const struct driver_state *state;

    /* Nearly always only one fix waits, and that takes no allocation. */
    bool has_newest;
    struct fix newest;
    GArray *older; /* Of struct fix. NULL when there are none. */
};

void recorder_add(struct recorder *recorder, const struct fix *fix);
/* Passes on the fixes that have waited long enough. */
void recorder_tick(struct recorder *recorder, int64_t now_ms);
/* Before this, a tick would do nothing. */
int64_t recorder_due_ms(const struct recorder *recorder);

/* Each leaves it holding nothing. */
void recorder_flush(struct recorder *recorder);
void recorder_discard(struct recorder *recorder);
