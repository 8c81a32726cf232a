/* Series and their dates in PostgreSQL. What is read lives in the arena. */
#pragma once

#include "common/auth/auth.h"
#include "services/ride/repeating/terms.h"

struct series {
    char *series_id, *rider_id, *time_zone, *request_digest;
    Content *content;
    enum role booker_role, editor_role;
    int64_t version, turn, create_ms, end_ms, checked_day;
    bool needs_attention;
};

/* What is stored of one date. It has nothing until a booking has been tried. */
struct series_date {
    int64_t day, pickup_ms;
    char *ride_id, *terms_digest, *problem_reason, *problem_message;
    struct ride *ride; /* As in struct occurrence. */
    bool was_changed;
};

/* A date with this problem has a ride, which is not reserved. Like the reservation, only staff see it. */
#define DRIVER_PROBLEM "DRIVER_UNAVAILABLE"

/* Someone else's is ERR_NOT_FOUND. */
MUST_USE enum err series_load_for(struct db *db, const struct identity *caller, const char *series_id,
                                  struct arena *arena, struct series *out);
MUST_USE enum err series_load_by_key(struct db *db, const struct identity *booker, const char *key,
                                     struct arena *arena, struct series *out);

struct series_filter {
    const char *rider_id; /* "" for anyone's. */
    const char *before;   /* A series id. */
    bool for_staff, needs_attention, include_ended;
    int limit;
};
/* Newest first. */
MUST_USE enum err series_list(struct db *db, struct series_filter filter, struct arena *arena,
                              struct series **out, size_t *count);
/* Those that the rider made, and that have not ended. */
MUST_USE enum err series_count_own(struct db *db, const char *rider_id, int64_t *out);

/* It does nothing if the key has been used. */
MUST_USE enum err series_insert(struct db *db, const struct identity *booker, const char *key,
                                const struct series *series);
/* Saves its content, editor and end as the next version, or fails with ERR_STALE. */
MUST_USE enum err series_update(struct db *db, const struct series *series);

/* Begins a turn of work, and so ends any other. */
MUST_USE enum err series_begin_turn(struct db *db, const char *series_id, struct arena *arena,
                                    struct series *out);
/* Saves its checked_day, and when it is next due, which is never for 0. After another's turn has begun it
 * does nothing, unless `overrule` asks that theirs end too. */
MUST_USE enum err series_end_turn(struct db *db, const struct series *series, int64_t due_ms, bool overrule);

/* One for each day from the first to the last. */
MUST_USE enum err series_load_dates(struct db *db, const char *series_id, int64_t first_day, int64_t last_day,
                                    struct arena *arena, struct series_date **out);
/* Fails with ERR_STALE once the turn has ended. */
MUST_USE enum err series_save_date(struct db *db, const struct series *series,
                                   const struct series_date *date);
