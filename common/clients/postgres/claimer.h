/* Threads that claim a table's due rows, and hand them over to be worked on.
 *
 * A claim only moves the rows' `due_time` ahead. The work then moves it again or deletes the row, and if the
 * replica dies first, the row comes due for another. So any number of replicas can share a table. */
#pragma once

#include "common/clients/postgres/db.h"

/* The statement that claims the longest due of the rows that meet the condition. Add what it is RETURNING. */
#define CLAIM_DUE_ROWS(table, key, condition)                                                                \
    "UPDATE " table " SET due_time = @claimed_until WHERE " key " = ANY (ARRAY ("                            \
    "  SELECT " key " FROM " table " WHERE due_time <= @due AND " condition                                  \
    "  ORDER BY due_time LIMIT @limit FOR NO KEY UPDATE SKIP LOCKED)) "

/* A condition for a table whose due times move often. Its index keeps every one of them until the next
 * vacuum, so most claims look back only a little from the last one that left nothing due. Every few seconds
 * one looks at it all, and finds what was locked for long, or set by a replica whose clock is behind. */
#define CLAIM_LOOKING_BACK "due_time >= @from"

struct claimed {
    Rows *rows;               /* At least one. The work may steal them. */
    int64_t working_since_ms; /* Since when this thread's claims have all been answered. */
};

struct claim_rules {
    const char *name; /* Of the threads. */
    const char *sql;
    const char *queue; /* The statement's @queue, or NULL if it has none. */
    int64_t threads;   /* Each claims for itself. 0 means one. */
    int64_t limit;     /* Of rows in a claim. One that reaches it is followed by the next at once. */
    int64_t claim_ms, poll_ms;
    int64_t grace_ms; /* Rows are left to others until they have been due for this long. */
    bool is_punctual; /* It looks every second even while the process dozes. */

    /* May be NULL. It runs before each claim, and can lower that claim's limit, even to 0. */
    enum err (*make_room)(void *context, int64_t *limit);
    /* A failure is logged, and puts the next claim off by `poll_ms`. */
    enum err (*work)(void *context, struct claimed *claimed);
    void *context;
};

struct claimer;

struct claimer *claimer_start(struct db *db, struct claim_rules rules);
/* Says that rows are due. From any thread. */
void claimer_wake(struct claimer *claimer);
/* No claim begins after this, so the work under way can be interrupted without more taking its place. */
void claimer_halt(struct claimer *claimer);
/* Waits for the work under way, and frees the claimer. */
void claimer_stop(struct claimer *claimer);
