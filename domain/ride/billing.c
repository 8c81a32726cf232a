#include "domain/ride/billing.h"

#include <glib.h>
#include <math.h>

enum {
    PICKUP_RADIUS_M = 250,      /* A pin in a station or a park is this far from the kerb. */
    DESTINATION_RADIUS_M = 300, /* A street or two. */
    WHOLE_PERCENT = 90,         /* Fixes cut corners, so they measure a little less than the road. */
    FRESH_MS = 30000,           /* An older fix does not say where a trip ended. */
    WAIT_SLACK_MS = 30000,      /* Fixes do not fall on the first and last moments of a wait. */
    SETTING_OFF_MS = 60000,     /* Until then, a car may rightly have come no nearer. */
};

bool billing_was_at_pickup(const struct ride *ride, struct track track) {
    return ride->was_at_pickup || track_stay_ms(track, ride_pickup(ride), PICKUP_RADIUS_M) >= 0;
}

/* A trip with stops can come back past its pickup, so there only the fixes up to its start can mark that. */
double billing_driven_m(const struct ride *ride, struct track track) {
    bool may_return = ride->fare.stops.count > 0 && ride->start_ms != 0;
    return track_distance_since_m(track, ride_pickup(ride), may_return ? ride->start_ms : INT64_MAX);
}

static double gained_m(const struct ride *ride, struct track track) {
    return point_distance_m(ride_pickup(ride), ride->fare.destination) -
           point_distance_m(track_last(track).position, ride->fare.destination);
}

int64_t billing_part_driven(const struct ride *ride, struct track track) {
    double driven_m = billing_driven_m(ride, track);
    if (!billing_was_at_pickup(ride, track) || driven_m < RIDE_LEAST_TRIP_M) {
        return 0;
    }
    double share = driven_m / MAX(ride->fare.distance_m, driven_m);
    if (ride->fare.shared) { /* A detour for someone else brings this passenger no nearer. */
        double whole_m = point_distance_m(ride->fare.pickup, ride->fare.destination);
        share = MIN(share, MAX(gained_m(ride, track), 0) / MAX(whole_m, 1));
    }
    return MIN(llround((double)ride->fare.price * share), MAX(ride->fare.price - ride->carried_price, 0));
}

static bool reached_destination(const struct ride *ride, struct track track) {
    /* Where the two places are close, one parked car is near both. */
    double apart_m = point_distance_m(ride_pickup(ride), ride->fare.destination);
    bool had_to_move = apart_m > PICKUP_RADIUS_M + DESTINATION_RADIUS_M;
    bool has_moved = had_to_move || billing_driven_m(ride, track) >= apart_m / 3;
    return has_moved && track.count > 0 &&
           point_distance_m(track_last(track).position, ride->fare.destination) <= DESTINATION_RADIUS_M;
}

static struct track fixes_since(struct track track, int64_t from_ms) {
    while (track.count > 0 && track.fixes->seen_ms < from_ms) {
        track = (struct track){track.fixes + 1, track.count - 1};
    }
    return track;
}

/* By the fixes since the start, whatever the driver pressed. Those that an earlier driver reached are not in
 * this track. One parked car can be near every place of a short round trip, so it must also have driven. */
static bool visited_stops(const struct ride *ride, struct track track) {
    struct track trip = fixes_since(track, ride->start_ms);
    const struct stop_times *reached = &ride->stops_reached;
    double furthest_m = 0;
    for (size_t i = 0; i < ride->fare.stops.count; i++) {
        if (i < reached->count && reached->ms[i] < ride->accept_ms) {
            continue;
        }
        if (track_stay_ms(trip, ride->fare.stops.items[i], DESTINATION_RADIUS_M) < 0) {
            return false;
        }
        furthest_m = MAX(furthest_m, point_distance_m(ride_pickup(ride), ride->fare.stops.items[i]));
    }
    return furthest_m == 0 || billing_driven_m(ride, track) >= furthest_m / 3;
}

static int64_t trip_price(const struct ride *ride, struct track track) {
    if (billing_was_at_pickup(ride, track) && visited_stops(ride, track) &&
        reached_destination(ride, track)) {
        return ride->fare.price;
    }
    int64_t part = billing_part_driven(ride, track);
    if (part > 0 && (ride->carried_price + part) * 100 >= ride->fare.price * WHOLE_PERCENT) {
        return ride->fare.price;
    }
    if (part > 0 && ride->end_ms - track_last(track).seen_ms <= FRESH_MS) {
        return ride->carried_price + part;
    }
    /* A rider hands cash over only for a ride that they had, so its bill takes nothing from them. */
    return ride->payment_method == PAY_CASH ? ride->fare.price : NO_BILL;
}

static int64_t fee_if(bool is_borne_out, int64_t fee) {
    return is_borne_out || fee == 0 ? fee : NO_BILL;
}

/* A passenger who booked ahead is not late until their time. */
static int64_t no_show_price(const struct ride *ride, struct track track, int64_t wait_ms) {
    int64_t stay_ms =
        track_stay_ms(fixes_since(track, ride->fare.pickup_ms), ride_pickup(ride), PICKUP_RADIUS_M);
    return fee_if(stay_ms >= MAX(wait_ms - WAIT_SLACK_MS, 0), ride->fare.no_show_fee);
}

/* A passenger who had to change cars kept nobody waiting. */
int64_t billing_waited_ms(const struct ride *ride, struct track track) {
    int64_t from_ms = MAX(ride->arrive_ms, ride->fare.pickup_ms);
    struct track wait = fixes_since(track, from_ms);
    wait.count -= fixes_since(wait, ride->start_ms + 1).count;
    int64_t stay_ms = track_stay_ms(wait, ride->fare.pickup, PICKUP_RADIUS_M);
    bool has_waited = stay_ms >= 0 && ride->arrive_ms != 0 && !ride_is_handed_over(ride);
    return has_waited ? MIN(ride->start_ms - from_ms, stay_ms + WAIT_SLACK_MS) : 0;
}

/* The track of a ride that was queued begins when the ride before it ends. */
static int64_t on_the_way_ms(const struct ride *ride, struct track track, int64_t now_ms) {
    bool was_queued = ride->offered_plan_version != 0 && track.count > 0;
    return now_ms - MAX(ride->accept_ms, was_queued ? track.fixes[0].seen_ms : 0);
}

static bool is_past_free_cancellation(const struct ride *ride, struct track track, int64_t now_ms) {
    return ride->accept_ms != 0 && !ride_is_queued(ride) &&
           on_the_way_ms(ride, track, now_ms) >= ride->fare.free_cancellation_ms;
}

bool billing_is_late_to_cancel(const struct ride *ride, struct track track, int64_t now_ms) {
    return ride->fare.cancellation_fee > 0 &&
           (ride->arrive_ms != 0 || is_past_free_cancellation(ride, track, now_ms));
}

static int64_t cancellation_price(const struct ride *ride, struct track track) {
    if (!billing_is_late_to_cancel(ride, track, ride->end_ms)) {
        return 0;
    }
    bool is_late = is_past_free_cancellation(ride, track, ride->end_ms);
    bool was_coming = on_the_way_ms(ride, track, ride->end_ms) < SETTING_OFF_MS ||
                      track_approach_m(track, ride_pickup(ride)) >= RIDE_LEAST_TRIP_M;
    return fee_if(billing_was_at_pickup(ride, track) || (is_late && was_coming), ride->fare.cancellation_fee);
}

int64_t billing_price(const struct ride *ride, struct track track, int64_t no_show_wait_ms) {
    if (ride->state == RIDE_COMPLETED) {
        return trip_price(ride, track);
    }
    /* Someone was carried, and did not get there. Only a person can say what that is worth. */
    if (ride->start_ms != 0 || ride->carried_price > 0) {
        return NO_BILL;
    }
    switch (ride->end) {
    case END_NO_SHOW:         return no_show_price(ride, track, no_show_wait_ms);
    case END_RIDER_CANCELLED: return cancellation_price(ride, track);
    default:                  return 0;
    }
}
