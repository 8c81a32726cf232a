/* What a car will do: an ordered list of visits, each a ride and one of its places. A ride from A to B is a
 * plan of two visits, an idle car is the empty plan, and stops and a next job only add more.
 *
 * PostgreSQL keeps a plan's order and its limits: see check_plan in the migrations. */
#pragma once

#include "domain/ride/fields.h"

enum {
    PLAN_MAX_RIDES = 8,
    PLAN_MAX_VISITS = PLAN_MAX_RIDES * (RIDE_MAX_STOPS + 2),
};

/* Numbered as the API's are. */
enum visit_kind { VISIT_NONE, VISIT_PICKUP, VISIT_STOP, VISIT_DROP_OFF };

struct visit {
    const struct ride *ride;
    enum visit_kind kind;
    size_t stop_index;
    struct point position;
};

struct plan {
    struct visit visits[PLAN_MAX_VISITS];
    size_t count;
    int64_t version; /* It rises when a visit is added or moved, and is 0 for the empty plan. */
};

/* What is left of the rides that a driver has accepted. It borrows them. */
void plan_of_rides(const struct ride *rides, size_t count, struct plan *out);

/* How long a car is expected to stand at a visit. */
int64_t visit_dwell_ms(enum visit_kind kind);

/* Times a drive, however the caller can. */
struct drive_timer {
    void *context;
    int64_t (*drive_ms)(void *context, struct point from, struct point to);
};

/* When a car that is here now will have done its first `visit_count` visits, and reached `place`. It waits at
 * the pickup of a booking ahead until its time. */
int64_t plan_arrival_ms(const struct plan *plan, size_t visit_count, struct point car, struct point place,
                        struct drive_timer timer, int64_t now_ms);

/* How many visits come before the ride's first. It is all of them for a ride that is not in the plan. */
size_t plan_visits_before(const struct plan *plan, const char *ride_id);
