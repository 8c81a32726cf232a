/* Finds cars for a round: in the geo index, leaving out the drivers who are spoken for. For one thread. */
#pragma once

#include "common/clients/redis/redis.h"
#include "domain/dispatch/decide.h"

struct scout;

/* Borrows both. */
struct scout *scout_new(struct redis *redis, const struct dispatch_rules *rules);
void scout_free(struct scout *scout);

/* Looks afresh. The cars found before this are freed. */
void scout_begin_round(struct scout *scout, int64_t now_ms);

/* A struct city's find_cars, with the scout as its context. */
MUST_USE enum err scout_find_cars(void *context, const struct car_search *search, const struct car **cars,
                                  size_t *count);

/* Fails if a part of a cluster has been away in this round. Searches then pass over its cars, and find none
 * for a pickup that is there. */
MUST_USE enum err scout_outage(const struct scout *scout);

/* The nearest cars that did not become the choice's candidates, each with its reason. `dropped` has room for
 * DISPATCH_MAX_CANDIDATES. */
MUST_USE enum err scout_find_dropped(struct scout *scout, const struct round *round,
                                     const struct choice *choice, struct candidate *dropped, size_t *count);

/* Leaves a driver out for a moment, because the ride service knows better than the index does. */
void scout_bench(struct scout *scout, const char *driver_id);
