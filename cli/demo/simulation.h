/* The drivers and riders, on a loop of their own. These calls are for the main thread. */
#pragma once

#include "cli/demo/driver.h"
#include "cli/demo/schedule.h"
#include "cli/stack/stack.h"

/* All borrowed until the simulation is freed. */
struct simulation_plan {
    const struct stack_status *stack;
    struct router *router;
    struct schedule *schedule;
    const GArray *stands; /* Of struct point: where each car starts. */
    uint32_t max_rides;
    double speed;
};

struct snapshot {
    struct tally tally;
    size_t drivers, cars[ACTIVITY_COUNT];
    size_t riders, waiting; /* Those on the street, and those of them without a first offer. */
    bool demand_is_over, closed;
    double speed;
    double elapsed_s; /* On the wall clock, while the street was open. */
};

struct simulation;

/* The drivers start to come online. Fails if the stack's CA file is bad. */
MUST_USE enum err simulation_start(const struct simulation_plan *plan, struct simulation **out);
/* Riders start to come. */
void simulation_open(struct simulation *simulation);
/* No more come, the drivers stop working, and the rides still open start to be cancelled. */
void simulation_close(struct simulation *simulation);
/* Ends all calls and streams. */
void simulation_free(struct simulation *simulation);

void simulation_look(struct simulation *simulation, struct snapshot *out);
