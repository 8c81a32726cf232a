/* A ride that is waiting for a driver, and what dispatch remembers of it from one round to the next. */
#pragma once

#include "domain/tracking/point.h"

#include <glib.h>
#include <stdint.h>

struct request {
    struct point pickup;
    uint32_t vehicle_kind;
    uint32_t passengers;
    int64_t booked_ms;
    int64_t received_ms; /* When dispatch learned of it, this time round. */
    int64_t deadline_ms;
    GStrv refused, unreached; /* Driver ids, which the request owns. NULL for none. */

    bool widened; /* Starts at zero. */

    /* These too, and they are crowd.c's. */
    bool in_crowd;
    bool at_front;  /* Of a crowd. */
    bool in_line;   /* It sits this round out. */
    bool gives_way; /* To the rides of its crowd that have more time left. */
    int64_t weighed_ms;
};

void request_clear(struct request *request);

/* Since the booking. Another machine's clock dated that, so it is never taken as later than the receipt. */
int64_t request_waited_ms(const struct request *request, int64_t now_ms);

/* Its claim on a car when cars are short: the time that it has waited or, if it gives way, has left. */
int64_t request_seniority_ms(const struct request *request, int64_t now_ms);

size_t request_refusal_count(const struct request *request);
bool request_was_refused_by(const struct request *request, const char *driver_id);
bool request_failed_to_reach(const struct request *request, const char *driver_id);
