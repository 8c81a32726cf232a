/* A person's rating is the mean of their stars. Past 100 of them, older ones fade. */
#pragma once

#include <stdint.h>

enum { MIN_STARS = 1, MAX_LOW_STARS = 2, MAX_STARS = 5 };

struct rating {
    float stars;    /* 0 for someone not rated yet. */
    int64_t weight; /* How many ratings it counts for. */
};

/* `shown` is the rating on show now. If it is not the `earned` one an operator has set it, and it counts for
 * ten ratings, so that one bad ride cannot take a driver out of dispatch. */
struct rating rating_add(struct rating earned, float shown, int stars);
