/* Finds a page of the rides that pass a filter. */
#pragma once

#include "services/ride/store/rides.h"

struct ride_filter {
    enum role role;                   /* Of whoever asks. They find a ride only by what they may see of it. */
    const char *rider_id, *driver_id; /* "" for any. */
    bool with_reservations;           /* Those of `driver_id` count as that driver's. */
    bool states[RIDE_STATE_COUNT];    /* None for any. */
    bool needs_attention, booked_ahead;
    const char *query;        /* As it was typed, or "". */
    bool is_by_date;          /* Earliest first. Otherwise the last booked is. */
    int64_t start_ms, end_ms; /* Only by date. */
    int64_t past_ms;          /* A driver is no longer shown the details of a ride that had ended by then. */
};

/* A place in a list, which is in the order of these two. By date, the rank is the date. Otherwise it is 1 for
 * an alarm that is put first, and 0. */
struct list_place {
    int64_t rank;
    const char *ride_id; /* NULL for the list's start, or its end. */
};

struct ride_page {
    struct ride *rides;
    int count;
    struct list_place next; /* A page that took too much looking is short, and still has this. */
};

/* Fails with ERR_INVALID if too little of the query counts. */
MUST_USE enum err store_list_rides(struct db *db, const struct ride_filter *filter, struct list_place after,
                                   int size, struct arena *arena, struct ride_page *out);
