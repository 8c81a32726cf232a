/* The life of a ride: each move that moves.h allows makes its next version. */
#pragma once

#include "common/base/err.h"
#include "common/base/id.h"
#include "domain/ride/timer.h"

/* A ride's step from one version to the next. */
struct ride_step {
    struct ride ride;        /* As it has become. */
    struct ride_event event; /* MOVE_NONE if nothing has changed. */
    enum ride_state previous_state;
    char *driver_id, *offer_id; /* Of the offer or the reservation concerned, or "". */
    enum offer_state offer;     /* What that has become, or OFFER_NONE if it has not changed. */
    int64_t leg_price;          /* What its driver has earned, if relieved in mid-trip. */
};

/* `booking` has its fare, its details, and the booking's fields but for the time, and may have a pickup code
 * and a reserved driver. Fails if the fare has expired. */
MUST_USE enum err ride_request(const struct ride_rules *rules, const struct ride *booking, int64_t now_ms,
                               struct ride_step *out);

bool ride_needs_track(const struct ride *ride, enum ride_move move);

/* A retry, like MOVE_NONE, succeeds and changes nothing. Fails with ERR_WRONG_STATE, or with ERR_INVALID if
 * the event does not fit the ride. */
MUST_USE enum err ride_step(const struct ride_rules *rules, const struct ride *ride,
                            const struct ride_event *event, int64_t now_ms, struct ride_step *out);

/* Whether the ride already shows this move, so that making it again is a retry. */
bool ride_has_had(const struct ride *ride, const struct ride_event *event);

MUST_USE enum err fare_check_expiry(const struct fare *fare, int64_t now_ms);

/* When a driver's move that was kept for `age_ms` counts as made: at most an hour ago, and not before the
 * ride's last step. The driver could have made it at any such time. 0 if it has no age. */
int64_t ride_date_move(const struct ride *ride, int64_t age_ms, int64_t now_ms);
