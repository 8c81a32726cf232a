/* The steps of a booking, which RequestRide and a series both take. */
#pragma once

#include "common/rpc/server.h"
#include "services/ride/context.h"
#include "services/ride/store/bans.h"

#include <flagfall/v1/ride_service.pb-c.h>

/* Of the id of a rider whom staff booked for without naming one. */
#define GUEST_PREFIX "guest-"

/* A new ride, with what the request says of it but for its rider and its fare. It borrows the request's text.
 */
MUST_USE enum err booking_read(const Flagfall__V1__RequestRideRequest *request, struct arena *arena,
                               struct ride *out);
/* The caller, or whom staff have `named`, or else a guest who is called after `id`. */
MUST_USE enum err booking_choose_rider(struct rpc_call *call, const char *named, const char *id, char **out);

/* That the fleet serves this rider, with this payment method and with the chosen driver, who may be "". */
MUST_USE enum err booking_check_rider(const struct context *context, const struct ride *ride,
                                      const char *driver_id, struct arena *arena, struct bans *out);
/* Checks, saves and announces the ride, and leaves it as it was saved. */
MUST_USE enum err booking_make(const struct context *context, const struct identity *booker, const char *key,
                               char *driver_id, struct arena *arena, struct ride *ride);
