#include "domain/notify/push.h"

#include <stddef.h>

const char *const push_type_names[] = {
    "", "offer", "accepted", "arrived", "started", "completed", "cancelled", "unmatched", "searching", NULL,
};

/* How each state looks to a rider, who does not follow the offers. */
static const enum push_type riders_view[RIDE_STATE_COUNT] = {
    [RIDE_NONE] = PUSH_SEARCHING,      [RIDE_REQUESTED] = PUSH_SEARCHING, [RIDE_OFFERED] = PUSH_SEARCHING,
    [RIDE_ACCEPTED] = PUSH_ACCEPTED,   [RIDE_ARRIVED] = PUSH_ARRIVED,     [RIDE_IN_PROGRESS] = PUSH_STARTED,
    [RIDE_COMPLETED] = PUSH_COMPLETED, [RIDE_CANCELLED] = PUSH_CANCELLED, [RIDE_UNMATCHED] = PUSH_UNMATCHED,
    [RIDE_SCHEDULED] = PUSH_SEARCHING,
};

enum push_type push_type_for(struct push_cause cause) {
    if (cause.to == cause.from) { /* Above all an alarm, which must not make the other's phone ring. */
        return PUSH_NONE;
    }
    if (cause.to == RIDE_OFFERED) {
        return cause.driver_polls ? PUSH_OFFER : PUSH_NONE;
    }
    bool is_news = !cause.by_rider && riders_view[cause.to] != riders_view[cause.from];
    return is_news ? riders_view[cause.to] : PUSH_NONE;
}

int64_t push_expire_ms(struct push push, struct push_facts ride) {
    if (push.type == PUSH_OFFER) {
        return ride.offer_version == push.ride_version ? ride.offer_expire_ms : 0;
    }
    return riders_view[ride.state] == push.type ? push.event_ms + PUSH_LIFETIME_MS : 0;
}
