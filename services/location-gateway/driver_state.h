/* A gateway's copy of what the ride service knows about one driver. */
#pragma once

#include "common/base/arena.h"
#include "domain/tracking/car.h"
#include "domain/tracking/ping_stamp.h"
#include "services/location-gateway/errands.h"

/* Starts zeroed. */
struct driver_state {
    bool known;
    int64_t version;
    char offer_id[UUID_SIZE], ride_id[UUID_SIZE]; /* Empty without one. */
    bool is_metered;                              /* That ride is, and the car has come for it. */
    bool is_off_work;                             /* Off duty, with no ride. */
    bool wants_offers;                            /* Available, and not suspended. */
    int64_t offer_expire_ms;
    struct ride_span *rides; /* The last accepted first. */
    size_t ride_count;
    struct visit *visits; /* The car borrows these two. */
    uint32_t *features;
    ProtobufCBinaryData packed; /* The DriverState, which is several times smaller this way. */
};

void driver_state_clear(struct driver_state *state);

/* Takes in a snapshot, and copies to `car` what the index should know of it. False, with nothing changed,
 * unless it is newer. */
bool driver_state_update(struct driver_state *state, const DriverSnapshot *snapshot, struct car *car);

/* What the phone should see at this moment. */
Flagfall__V1__DriverState *driver_state_message(const struct driver_state *state, struct arena *arena,
                                                int32_t ping_interval_ms, int64_t now_ms);
