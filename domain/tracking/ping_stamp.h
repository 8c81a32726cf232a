/* Which ride a fix belongs to. */
#pragma once

#include "common/base/id.h"

#include <stddef.h>
#include <stdint.h>

/* From acceptance to the end, both included. */
struct ride_span {
    char ride_id[UUID_SIZE];
    int64_t accept_ms;
    int64_t end_ms; /* 0 while the driver still has the ride. */
};

struct stamp {
    const char *ride_id; /* Borrowed from a span. Empty for an idle driver. */
    /* It is part of a ride, or one of the first after it, which tell the trail writer that it is over. */
    bool matters_to_trail;
};

/* `spans` are a driver's latest rides, the last accepted first. A next job gets no fix until the ride before
 * it has ended, so one rider's trail never shows another's way. */
struct stamp ping_stamp(const struct ride_span *spans, size_t count, int64_t taken_ms);
