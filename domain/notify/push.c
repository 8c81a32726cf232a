#include "domain/notify/push.h"

#include <stddef.h>

const char *const push_type_names[] = {
    "",          "offer",     "accepted",  "arrived", "started",      "completed", "cancelled",
    "unmatched", "searching", "scheduled", "changed", "plan_changed", NULL,
};

/* How each state looks to a rider, who does not follow the offers. */
static const enum push_type riders_view[RIDE_STATE_COUNT] = {
    [RIDE_NONE] = PUSH_SEARCHING,      [RIDE_REQUESTED] = PUSH_SEARCHING, [RIDE_OFFERED] = PUSH_SEARCHING,
    [RIDE_ACCEPTED] = PUSH_ACCEPTED,   [RIDE_ARRIVED] = PUSH_ARRIVED,     [RIDE_IN_PROGRESS] = PUSH_STARTED,
    [RIDE_COMPLETED] = PUSH_COMPLETED, [RIDE_CANCELLED] = PUSH_CANCELLED, [RIDE_UNMATCHED] = PUSH_UNMATCHED,
    [RIDE_SCHEDULED] = PUSH_SCHEDULED,
};

/* Most moves that leave the state as it is are no news: above all an alarm, which must not make the other's
 * phone ring. Nor is it news that a booking falls due, which may be at five in the morning. */
enum push_type push_for_rider(struct push_cause cause) {
    enum push_type view = riders_view[cause.to];
    bool falls_due = cause.from == RIDE_SCHEDULED && view == PUSH_SEARCHING;
    if (cause.by_rider) {
        return PUSH_NONE;
    }
    if (view != riders_view[cause.from] && !falls_due) {
        return view;
    }
    return cause.is_change ? PUSH_CHANGED : PUSH_NONE;
}

/* Even one with a stream hears of their plan: they may be looking at the road, or be off duty. */
enum push_type push_for_driver(struct push_cause cause) {
    bool is_new_state = cause.to != cause.from;
    if (cause.to == RIDE_OFFERED) {
        return is_new_state && cause.driver_polls ? PUSH_OFFER : PUSH_NONE;
    }
    bool is_reservation =
        cause.from == RIDE_SCHEDULED || (cause.from == RIDE_NONE && cause.to == RIDE_SCHEDULED);
    bool is_news = is_reservation ? is_new_state || cause.is_change || cause.is_reassigned
                                  : ride_is_under_way(cause.from) && (cause.is_change || cause.is_overrun);
    return is_news ? PUSH_PLAN_CHANGED : PUSH_NONE;
}

int64_t push_expire_ms(struct push push, struct push_facts ride) {
    int64_t usual_ms = push.event_ms + PUSH_LIFETIME_MS;
    switch (push.type) {
    case PUSH_OFFER:        return ride.offer_version == push.ride_version ? ride.offer_expire_ms : 0;
    case PUSH_PLAN_CHANGED: return usual_ms;
    case PUSH_CHANGED:      return ride_has_ended(ride.state) ? 0 : usual_ms;
    default:                return riders_view[ride.state] == push.type ? usual_ms : 0;
    }
}
