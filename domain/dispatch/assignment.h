/* The sparse min-cost assignment problem: each ride takes at most one of the cars that it lists, no car is
 * taken twice, and the sum of the costs is as low as it can be. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ASSIGNMENT_NONE SIZE_MAX

struct assignment_option {
    size_t car;  /* Below the problem's car count. */
    double cost; /* NaN or an infinity forbids the pair. */
};

struct assignment_ride {
    const struct assignment_option *options;
    size_t option_count;
    double unserved_cost; /* Finite. Going without is always allowed, so every problem has an answer. */
    size_t chosen;        /* The answer: an index into `options`, or ASSIGNMENT_NONE. */
};

void assignment_solve(struct assignment_ride *rides, size_t ride_count, size_t car_count);
