/* The Kafka records that a transition makes. */
#pragma once

#include "services/ride/rides/transition.h"

/* Both are "" for the timer. */
const char *events_actor_role(const struct transition *transition);
const char *events_actor_id(const struct transition *transition);

/* A RideEvent. */
ProtobufCBinaryData events_pack_event(struct arena *arena, const struct transition *transition);
/* A DispatchRequest, or no data if the ride does not need a driver. */
ProtobufCBinaryData events_pack_request(struct arena *arena, const struct transition *transition);
/* The request's key. It gives each area of about 18 km a side to one matcher. */
const char *events_area(struct arena *arena, const struct ride_record *record);
