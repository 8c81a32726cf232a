/* A replay's cars. They start at pickups drawn from the day, accept every offer at once, and wait where they
 * drop off. Dispatch sees of them only what the geo index would show it. */
#pragma once

#include "cli/replay/day.h"
#include "domain/dispatch/decide.h"

typedef struct fleet Fleet;

struct fleet_terms {
    size_t size, max_rides;
    uint8_t seats;
    uint32_t seed; /* With one seed, a smaller fleet starts as a part of a larger one. */
};

/* Borrows the rules. */
struct fleet *fleet_new(const struct day *day, const struct dispatch_rules *rules, struct fleet_terms terms);
void fleet_free(struct fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_free)

/* Moves the cars on to this time, which never goes back. */
void fleet_advance(struct fleet *fleet, int64_t now_ms);
/* Puts the journey, which it borrows, at the end of the car's plan. The pickup is `drive_s` from there.
 * Returns when the car will reach it. */
int64_t fleet_send(struct fleet *fleet, const struct car *car, const struct journey *journey, double drive_s);

/* A struct city's find_cars, with the fleet as its context. It never fails. */
MUST_USE enum err fleet_find_cars(void *context, const struct car_search *search, const struct car **cars,
                                  size_t *count);
