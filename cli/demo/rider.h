/* A simulated rider, who takes one trip: asks for a fare, books it, perhaps changes it, and watches the ride
 * until it ends. When the world closes, an operator cancels the ride, so that the stack is left with none
 * open. */
#pragma once

#include "cli/demo/offers.h"
#include "cli/demo/world.h"
#include "cli/trips/generate.h"

enum rider_stage { RIDER_QUOTING, RIDER_BOOKING, RIDER_WATCHING, RIDER_GONE };

/* What all riders share. */
struct street {
    struct world *world;
    struct offer_timer offers;
    const GPtrArray *drivers; /* Of struct driver: only to tell whether a car is in reach. */
    const struct demand *demand;
    size_t riders_named;
};

struct rider;

struct rider *rider_new(struct street *street, const struct trip *trip);
/* Once it is gone, or has hung up and the loop has stopped. */
void rider_free(struct rider *rider);

void rider_tick(struct rider *rider, int64_t now_ms);
/* No tick may follow. */
void rider_hang_up(struct rider *rider);

enum rider_stage rider_stage(const struct rider *rider);
