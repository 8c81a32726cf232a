/* ReportTrackerFix: positions that come with a driver's key in place of a token. All of this is for the loop.
 *
 * A tracker has a session of its own, so that its clock and its errors never mix with those of the driver's
 * app. The ride service is asked whose a key is at first, whenever the driver's version rises, and once a
 * minute. So a revoked key stops at once, and most fixes cost the database nothing. */
#pragma once

#include "services/location-gateway/polls.h"

struct trackers;

/* Before the server starts. Borrows its arguments. */
struct trackers *trackers_new(struct gateway *gateway, struct polls *polls, struct peer *peer,
                              struct loop *loop, struct rpc_server *server);
void trackers_tick(struct trackers *trackers, int64_t now_ms);
/* After the server has stopped, and before the loop does. */
void trackers_forget_all(struct trackers *trackers);
/* After the loop has stopped. */
void trackers_free(struct trackers *trackers);
