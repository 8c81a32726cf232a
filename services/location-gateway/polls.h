/* LocationService.ReportLocation: the drivers who have called this gateway lately.
 *
 * The first call waits for the driver's state. The session then stays subscribed, so that later calls are
 * answered at once and cost the ride service nothing. */
#pragma once

#include "common/rpc/server.h"
#include "domain/tracking/track.h"
#include "services/location-gateway/gateway.h"

struct polls;

/* Adds the route. Borrows `gateway`. */
struct polls *polls_new(struct gateway *gateway, struct rpc_server *server);
/* On the loop, after the server has stopped. */
void polls_forget_all(struct polls *polls);
void polls_free(struct polls *polls);

/* On the loop, several times a second. */
void polls_tick(struct polls *polls, int64_t now_ms);

/* What a driver's app has told this gateway. Each is 0 if it has not. */
struct app_news {
    int64_t placed_ms; /* When its newest good fix was taken. */
    int64_t shows_offers_until_ms;
};

/* These two are for the driver's tracker, on the loop. */
struct app_news polls_news_of(const struct polls *polls, const char *driver_id);
void polls_tell_of_tracker(struct polls *polls, const char *driver_id, struct car_sighting fix);
