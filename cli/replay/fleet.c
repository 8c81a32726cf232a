#include "cli/replay/fleet.h"

#include "domain/dispatch/car_list.h"

#include <math.h>

#define NEVER INT64_MAX

enum { PING_INTERVAL_MS = 2000 }; /* Of a car with a rider. */

struct job {
    const struct journey *journey;
    int64_t pickup_ms, dropoff_ms;
};

struct fleet {
    const struct dispatch_rules *rules;
    size_t size;
    struct car *cars;
    struct job *jobs;
    /* From when each car needs moving. Most of a trip is of no interest to dispatch, and is passed over. */
    int64_t *due_ms;
    struct car_list *listed; /* The free cars, and those that have a dropoff. */
};

struct fleet *fleet_new(const struct day *day, const struct dispatch_rules *rules, size_t size,
                        uint32_t seed) {
    struct fleet *fleet = g_new(struct fleet, 1);
    *fleet = (struct fleet){
        .rules = rules,
        .size = size,
        .cars = g_new(struct car, size),
        .jobs = g_new0(struct job, size),
        .due_ms = g_new(int64_t, size),
        .listed = car_list_new(),
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (size_t i = 0; i < size; i++) {
        struct car *car = &fleet->cars[i];
        *car = (struct car){
            .position = day->journeys[g_rand_int_range(random, 0, (int32_t)day->count)].pickup,
            .seen_ms = NEVER / 2, /* Always fresh. */
            .on_duty = true,
        };
        g_snprintf(car->driver_id, sizeof car->driver_id, "%zu", i);
        fleet->due_ms[i] = NEVER;
        car_list_add(fleet->listed, car);
    }
    return fleet;
}

void fleet_free(struct fleet *fleet) {
    if (fleet != NULL) {
        car_list_free(fleet->listed);
        g_free(fleet->due_ms);
        g_free(fleet->jobs);
        g_free(fleet->cars);
        g_free(fleet);
    }
}

/* When the car will be near enough to its drop-off for the policy to count it. */
static int64_t noticed_ms(const struct dispatch_rules *rules, const struct job *job) {
    if (rules->policy != POLICY_LOOKAHEAD) {
        return job->dropoff_ms;
    }
    struct car at_pickup = {.position = job->journey->pickup,
                            .engaged = true,
                            .has_dropoff = true,
                            .dropoff = job->journey->dropoff};
    double share_left =
        fmin((double)rules->lookahead_s / fmax(dispatch_drop_off_in_s(rules, &at_pickup), 1), 1);
    return job->dropoff_ms - llround(share_left * (double)(job->dropoff_ms - job->pickup_ms));
}

void fleet_send(struct fleet *fleet, const struct car *car, const struct journey *journey,
                int64_t pickup_ms) {
    size_t i = (size_t)(car - fleet->cars);
    car_list_remove(fleet->listed, car);
    fleet->cars[i].engaged = true;
    fleet->jobs[i] = (struct job){journey, pickup_ms, pickup_ms + llround(journey->drive_s * 1000)};
    fleet->due_ms[i] = noticed_ms(fleet->rules, &fleet->jobs[i]);
}

/* Along the straight line, at the even speed that makes the trip last as long as its route does. */
static struct point position_on_trip(const struct job *job, int64_t now_ms) {
    double share = (double)(now_ms - job->pickup_ms) / (double)(job->dropoff_ms - job->pickup_ms);
    struct point from = job->journey->pickup, to = job->journey->dropoff;
    return (struct point){
        .lat_deg = from.lat_deg + share * (to.lat_deg - from.lat_deg),
        .lng_deg = from.lng_deg + share * remainder(to.lng_deg - from.lng_deg, 360),
    };
}

static void move_car(struct fleet *fleet, size_t i, int64_t now_ms) {
    struct car *car = &fleet->cars[i];
    const struct job *job = &fleet->jobs[i];
    if (car->has_dropoff) {
        car_list_remove(fleet->listed, car);
    }
    car->engaged = car->has_dropoff = now_ms < job->dropoff_ms;
    car->dropoff = job->journey->dropoff;
    car->position = car->engaged ? position_on_trip(job, now_ms) : car->dropoff;
    car_list_add(fleet->listed, car);
    fleet->due_ms[i] = car->engaged ? MIN(now_ms + PING_INTERVAL_MS, job->dropoff_ms) : NEVER;
}

void fleet_advance(struct fleet *fleet, int64_t now_ms) {
    for (size_t i = 0; i < fleet->size; i++) {
        if (fleet->due_ms[i] <= now_ms) {
            move_car(fleet, i, now_ms);
        }
    }
}

enum err fleet_find_cars(void *context, const struct car_search *search, const struct car **cars,
                         size_t *count) {
    const struct fleet *fleet = context;
    *count = car_list_find(fleet->listed, search, cars);
    return ERR_OK;
}
