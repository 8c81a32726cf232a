/* One driver at this gateway, by a stream, by polling or by a tracker. All of this is for the loop.
 *
 *                          pings ─► filter ─┬─► follower ─► car ─► beacon ─► live feed
 *                                           └─► unless coarse: recorder ─► ping log
 *     the driver's channel, and reads ─► state ─► car, recorder and phone
 *
 * A session subscribes first and then asks for the state, so that no change falls between the two. It is
 * ready once it has the answer. Until then its pings reach the ping log but not the index. */
#pragma once

#include "services/location-gateway/driver_state.h"
#include "services/location-gateway/gateway.h"

#include <flagfall/v1/location_service.pb-c.h>

struct session;

enum session_kind { SESSION_STREAMS, SESSION_POLLS, SESSION_TRACKS };

struct session_handlers {
    /* The session has become ready, or what the phone should see has changed. */
    void (*on_state)(void *context);
    /* The session is over, for the reason in err_message(). The owner must free it. */
    void (*on_end)(void *context, enum err err);
};

/* A stream gets a new epoch, and ends when it hears of a higher one. A session that polls adopts the newest
 * instead, so that several gateways can hold one for the same driver. */
struct session *session_new(struct gateway *gateway, const char *driver_id, enum session_kind kind,
                            void *context, const struct session_handlers *handlers);
void session_free(struct session *session);

/* These report through intake_report. `entries` are of struct backlog_entry. */
void session_take_ping(struct session *session, const Flagfall__V1__Ping *message, GArray *refusals);
void session_take_read_ping(struct session *session, struct ping ping, GArray *refusals);
void session_take_backlog(struct session *session, GArray *entries, GArray *refusals);
void session_take_receipt(struct session *session, const char *offer_id);

/* Several times a second. It calls no handler. */
void session_tick(struct session *session, int64_t now_ms);
/* Before this, a tick would do nothing. Once it is ready, only pings, ticks and on_state can bring it
 * forward. */
int64_t session_due_ms(const struct session *session);

bool session_is_ready(const struct session *session);
/* Whether a live ping has shown how to place a backlog in time. */
bool session_knows_clock(const struct session *session);
struct car_sighting session_last_good(const struct session *session);
/* A tracker's car is on duty only for as long as something else would show its offers. */
void session_allow_offers_until(struct session *session, int64_t until_ms);
/* These three are for once it is ready. */
int32_t session_ping_interval_ms(const struct session *session);
const struct driver_state *session_driver(const struct session *session);
Flagfall__V1__DriverState *session_state(const struct session *session, struct arena *arena);

/* The failure that ends a stream when the driver opens another. */
enum err session_replaced(void);
/* The failure for a caller who can wait for the state no longer. */
enum err session_not_ready(void);
