/* One round of dispatch: the waiting rides, against the cars near it, at one moment. The matcher and the
 * replay both run this, and differ only in the city that they show it.
 *
 *     search (round.c) -> time the drives (drives.c, tables.c) -> drop (round.c) -> choose (policy.c) */
#pragma once

#include "common/base/arena.h"
#include "common/base/err.h"
#include "domain/dispatch/rules.h"
#include "domain/dispatch/tables.h"

enum { CAR_SEARCH_MAX_LIMIT = 2 * DISPATCH_MAX_CANDIDATES };

struct car_search {
    struct point center;
    double radius_m;
    size_t limit;
    bool (*accepts)(const struct car *car, void *context);
    void *context;
};

/* All that a round asks of the world. */
struct city {
    void *context;
    /* Fills up to search->limit cars, nearest first. A driver has one address, which outlasts the round. */
    enum err (*find_cars)(void *context, const struct car_search *search, const struct car **cars,
                          size_t *count);
    struct roads roads;
};

struct candidate {
    const struct car *car;
    size_t car_number; /* The round numbers its cars from 0. */
    double free_in_s;  /* 0, unless the car is finishing a trip. */
    double drive_s;    /* To the pickup, from where it will be free. NaN until routed. */
    enum outcome outcome;
};

struct plan {
    struct request *request;
    struct candidate *candidates;
    size_t candidate_count;
    double radius_m;          /* Of the search. */
    bool search_was_full;     /* There may be more cars beyond these. */
    struct candidate *chosen; /* NULL, or one that is OFFERED or HELD. No two plans choose one car. */
    bool found_no_car;        /* None was chosen, and the round has left no car in reach that might do. */
};

/* `g_auto(Round) round = {0};` is freed with its scope. */
typedef struct round {
    struct arena arena;
    const struct dispatch_rules *rules;
    int64_t now_ms;
    struct plan *plans; /* One for each request, the most senior first. */
    size_t plan_count;
    size_t car_count;
    bool crowded; /* This round's offers used up some ride's candidates. Another round will find more. */
} Round;

void round_clear(struct round *round);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

/* Borrows the rules and the requests, and updates what the requests remember. Fails only if a search does. */
MUST_USE enum err round_plan(const struct dispatch_rules *rules, const struct city *city,
                             struct request *const *requests, size_t request_count, int64_t now_ms,
                             struct round *out);

/* The candidate to make an offer to now, or NULL. */
struct candidate *plan_offer(const struct plan *plan);

/* From now until the car is at the pickup. */
static inline double candidate_eta_s(const struct candidate *candidate) {
    return candidate->free_in_s + candidate->drive_s;
}

/* Where its drive to the pickup starts. */
static inline struct point candidate_origin(const struct candidate *candidate) {
    return candidate->car->engaged ? candidate->car->dropoff : candidate->car->position;
}
