/* When a booking ahead goes out to a driver, and when the desk is warned of it. The ride service's timer and
 * the replay both ask this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ahead_rules {
    int64_t margin_ms;  /* A car is sent to be this early, which leaves time for a decline and a red light. */
    int64_t warning_ms; /* How long before the pickup the lack of a car is worth the desk's notice. */
    int64_t wait_ms; /* How long after the pickup time it still looks for a car, unless it has a max_wait. */
};
#define AHEAD_DEFAULT_MARGIN_MS "180000"
#define AHEAD_DEFAULT_WAIT_MS "900000"

/* In place of a car's ETA: there is no such car, or nobody knows where it is. */
enum { AHEAD_NO_CAR = -1 };

enum reserved_driver {
    RESERVED_NOBODY,
    RESERVED_ABSENT, /* Off duty, or no longer fit for the ride. */
    RESERVED_BUSY,
    RESERVED_FREE, /* Can be offered it now. */
};

/* What a look at the fleet has found. */
struct ahead_outlook {
    int64_t pickup_ms;
    int64_t nearest_eta_ms; /* Of the nearest suitable car. */
    enum reserved_driver reserved;
    int64_t reserved_eta_ms; /* With whatever that driver has to do first. */
};

struct ahead_decision {
    enum { AHEAD_WAIT, AHEAD_ASK_RESERVED, AHEAD_DISPATCH } action;
    bool is_at_risk;
    int64_t next_look_ms; /* For AHEAD_WAIT. */
};

/* Until then, a booking is only a row with a timer. */
int64_t ahead_first_look_ms(const struct ahead_rules *rules, int64_t pickup_ms);
struct ahead_decision ahead_decide(const struct ahead_rules *rules, struct ahead_outlook outlook,
                                   int64_t now_ms);
