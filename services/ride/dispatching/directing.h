/* Offers to a driver whom staff have chosen: at once for a ride now, and in time for a booking ahead. */
#pragma once

#include "domain/ride/directed_offer.h"
#include "services/ride/context.h"

#include <flagfall/internal/v1/session_service.pb-c.h>

/* It borrows the snapshot's text. */
struct driver_standing directing_standing(const Flagfall__Internal__V1__DriverSnapshot *snapshot);

/* A chosen driver, and what a ride would mean for them. */
struct prospect {
    struct driver_standing standing;
    struct ride_event offer; /* Its ETA includes the driver's plan. */
    int64_t reserved_ms;     /* Of their next reservation, or 0. */
    struct point reserved_pickup;
};

MUST_USE enum err directing_look(const struct context *context, char *driver_id, const struct ride *ride,
                                 struct arena *arena, struct prospect *out);

/* These fail with DRIVER_UNAVAILABLE, and name the cause. */
MUST_USE enum err directing_check_fit(struct db *db, const char *driver_id, const struct fare *fare);
MUST_USE enum err directing_make_offer(const struct context *context, char *driver_id,
                                       const struct ride *ride, struct arena *arena, struct ride_event *out);
