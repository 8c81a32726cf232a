/* The Kafka records that a change makes. */
#pragma once

#include "services/ride/store/change.h"

struct records {
    char *actor_role, *actor_id; /* "" for the timer. */
    ProtobufCBinaryData event;   /* A RideEvent. */
    ProtobufCBinaryData request; /* A DispatchRequest, or no data if the ride does not need a driver. */
    const char *area;            /* By events_area. It is NULL once the ride has been accepted. */
};

/* Only the last of a ride's versions asks for a driver. */
MUST_USE enum err events_make(struct db *db, const struct change *change, bool is_last, struct arena *arena,
                              struct records *out);

/* The DispatchRequest of a waiting ride, as it stands. */
MUST_USE enum err events_make_request(struct db *db, const struct ride *ride, struct arena *arena,
                                      ProtobufCBinaryData *out);

/* The token of the pickup's cell, of about 2 km a side, so that a city has many to share among its matchers.
 * The store keeps a ride's first one as the key of all its requests, which therefore stay in order. */
const char *events_area(struct arena *arena, const struct ride *ride);
