/* What the soak's drivers and riders share. Only the loop touches it.
 *
 * Towns are far apart, and so small that a parked car is near enough to every pickup for a card to be
 * charged. So nobody drives, and a ride takes about a second. */
#pragma once

#include "cli/demo/world.h"

#include <flagfall/v1/ride_service.pb-c.h>

enum { TOWNS = 12 };

typedef Flagfall__V1__Ride Ride;

struct crowd {
    struct world world;
    guint32 seed;
    GQueue idle_riders;
    GHashTable *riding;         /* From a ride's id to its rider. */
    int64_t accepted_ms[TOWNS]; /* When an accept was last acknowledged there, in Unix milliseconds. */
};

/* These are in main.c. */
struct point somewhere_in(int town, double radius_m, GRand *chance);
void crowd_call(struct crowd *crowd, const char *method, const char *token, const void *message,
                void *context, void (*on_done)(void *context, enum err err, const void *reply));
/* When to try again after that error, or 0 if it is not one to retry. */
int64_t retry_time_ms(enum err err);

/* Each lasts as long as the process, and makes its choices by the seed and its number. */
struct driver *driver_new(struct crowd *crowd, int number);
void driver_tick(struct driver *driver, int64_t now_ms);
bool driver_is_online(const struct driver *driver);

struct rider *rider_new(struct crowd *crowd, int number);
void rider_set_out(struct rider *rider);
void rider_tick(struct rider *rider, int64_t now_ms);
/* As a passenger would by getting out. It spares them a stream or a poll. */
void rider_learn_end(struct crowd *crowd, const char *ride_id);
