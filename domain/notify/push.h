/* Which changes to a ride are pushed to a phone, and for how long each is worth sending. */
#pragma once

#include "domain/ride/ride.h"

/* No offer is open for longer. */
enum { PUSH_LIFETIME_MS = 10 * 60 * 1000 };

enum push_type {
    PUSH_NONE,
    PUSH_OFFER,
    PUSH_ACCEPTED,
    PUSH_ARRIVED,
    PUSH_STARTED,
    PUSH_COMPLETED,
    PUSH_CANCELLED,
    PUSH_UNMATCHED,
    PUSH_SEARCHING, /* The ride has lost its driver. */
    PUSH_SCHEDULED,
    PUSH_CHANGED,
    PUSH_PLAN_CHANGED, /* A driver's plan or reservations, and not by their own doing. */
};
/* As apps see them, and as they are stored. In the order of the enum, and then NULL. */
extern const char *const push_type_names[];

struct push_cause {
    enum ride_state from, to;
    bool is_change, is_overrun; /* ChangeRide's doing, and a next job's going back to dispatch. */
    bool by_rider, driver_polls;
    bool is_reassigned; /* Staff have given the driver a reservation, or taken it away. */
};

enum push_type push_for_rider(struct push_cause cause);
/* For the driver whom the event names, if it names one. */
enum push_type push_for_driver(struct push_cause cause);

struct push {
    enum push_type type;
    int64_t ride_version, event_ms;
};

/* A ride as it is now. */
struct push_facts {
    enum ride_state state;
    /* Of its open offer, or 0. The version is the ride's when that was made, which an alarm can have raised.
     */
    int64_t offer_version, offer_expire_ms;
};

/* When the push stops being of use, or 0 if the ride has already left it behind. */
int64_t push_expire_ms(struct push push, struct push_facts ride);
