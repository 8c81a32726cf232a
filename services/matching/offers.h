/* Turns a round's choices into offers: lease the driver, propose to the ride service, release if refused. */
#pragma once

#include "common/clients/redis/redis.h"
#include "common/flagfall/peer/peer.h"
#include "services/matching/action.h"

struct offers;

/* Borrows both. */
struct offers *offers_new(struct redis *redis, struct peer *ride_service);
void offers_free(struct offers *offers);

/* Names each offer, and leases its driver. */
void offers_claim(struct offers *offers, struct action *actions, size_t count);
/* Proposes the offers that won their leases, gives up where that is the action, and marks the rides that are
 * then done. Fails if the ride service left any of it unanswered. */
MUST_USE enum err offers_send(struct offers *offers, struct action *actions, size_t count);
