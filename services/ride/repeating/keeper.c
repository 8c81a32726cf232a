#include "services/ride/repeating/keeper.h"

#include "common/base/clock.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"
#include "common/runtime/zone.h"
#include "services/ride/booking/booking.h"
#include "services/ride/repeating/store.h"
#include "services/ride/store/commit.h"

METRIC(COUNTER, series_problems_total, "Dates of a series that could not be booked as asked, by reason.");

enum {
    TURN_MS = 3000, /* After this a turn begins no more bookings, so that a slow router holds nobody up. */
    RETRY_MS = 2000,
    SPREAD_MS = 60 * 60 * 1000, /* Over which the fleet's series take their turns after midnight. */
    CLAIM_LIMIT = 4,
    CLAIM_MS = 20000,
    POLL_MS = 1000,
};

struct turn {
    struct context *context;
    struct arena *arena;
    char *request_id;
    struct series series;
    GTimeZone *zone;
    int64_t start_ms, due_ms;
    bool has_withdrawn;
};

static struct identity actor_of(const struct series *series, enum role role) {
    struct identity actor = {.role = role};
    g_snprintf(actor.subject, sizeof actor.subject, SERIES_ACTOR "%s", series->series_id);
    return actor;
}

static const Terms *wanted_terms(const struct turn *turn, int64_t day) {
    return content_skips(turn->series.content, day) ? NULL : content_terms_on(turn->series.content, day);
}

static enum occurrence_need need_of(const struct turn *turn, const struct series_date *date) {
    const Terms *terms = wanted_terms(turn, date->day);
    struct occurrence occurrence = {
        .ride = date->ride, .was_changed = date->was_changed, .has_problem = *date->problem_reason != '\0'};
    if (terms != NULL) {
        occurrence.pickup_ms = terms_pickup_ms(terms, turn->zone, date->day);
        occurrence.is_outdated = strcmp(date->terms_digest, terms_digest(terms, turn->arena)) != 0;
    }
    return occurrence_need(occurrence, clock_unix_ms());
}

static enum err withdraw(struct turn *turn, struct series_date *date) {
    struct identity actor = actor_of(&turn->series, turn->series.editor_role);
    struct change change = {.actor = &actor};
    struct ride_event event = {role_is_staff(actor.role) ? MOVE_FORCE_CANCEL : MOVE_CANCEL,
                               .by_dispatcher = actor.role == ROLE_DISPATCHER};
    turn->has_withdrawn = true;
    TRY(commit_change(turn->context, date->ride, event, turn->arena, &change));
    date->ride = NULL;
    return ERR_OK;
}

static void set_problem(const struct turn *turn, struct series_date *date, const char *reason,
                        const char *message) {
    date->problem_reason = arena_text(turn->arena, reason);
    date->problem_message = arena_text(turn->arena, message);
}

static enum err save_date(const struct turn *turn, const struct series_date *date) {
    return series_save_date(turn->context->db, &turn->series, date);
}

static enum err try_booking(struct turn *turn, const Terms *terms, struct series_date *date) {
    struct identity actor = actor_of(&turn->series, turn->series.booker_role);
    struct ride ride;
    TRY(terms_make_ride(turn->context, terms, date->pickup_ms, turn->arena, &ride));
    ride.rider_id = turn->series.rider_id;
    ride.series_id = turn->series.series_id;
    ride.request_id = turn->request_id;

    date->ride_id = ride.ride_id;
    date->terms_digest = terms_digest(terms, turn->arena);
    set_problem(turn, date, "", "");
    TRY(save_date(turn, date));
    enum err err = booking_make(turn->context, &actor, ride.ride_id, terms->driver_id, turn->arena, &ride);
    if (err == ERR_OK || strcmp(err_reason(), DRIVER_PROBLEM) != 0) {
        return err;
    }
    /* Another driver serves the passenger better than none. */
    set_problem(turn, date, err_reason(), err_message());
    TRY(save_date(turn, date));
    return booking_make(turn->context, &actor, ride.ride_id, "", turn->arena, &ride);
}

static enum err book(struct turn *turn, const Terms *terms, struct series_date *date) {
    if (clock_unix_ms() - turn->start_ms > TURN_MS) {
        return FAIL(ERR_EXHAUSTED, "TURN_OVER", "the rest of the series' dates wait for its next turn");
    }
    enum err err = try_booking(turn, terms, date);
    /* Neither is a refusal, and after the first the ride may be there. */
    if (err == ERR_OK || err == ERR_UNAVAILABLE || err == ERR_STALE) {
        return err;
    }
    set_problem(turn, date, err_reason(), err_message());
    turn->due_ms = MIN(turn->due_ms, occurrence_retry_ms(date->pickup_ms, clock_unix_ms()));
    return save_date(turn, date);
}

static enum err settle(struct turn *turn, struct series_date *date) {
    const Terms *terms = wanted_terms(turn, date->day);
    const char *earlier_reason = date->problem_reason;
    date->pickup_ms = terms != NULL ? terms_pickup_ms(terms, turn->zone, date->day) : date->pickup_ms;
    enum occurrence_need need = need_of(turn, date);
    if (need == OCCURRENCE_BOOK) {
        TRY(book(turn, terms, date));
    } else if (need == OCCURRENCE_MISS) {
        set_problem(turn, date, "TIME_PASSED", "its time passed before the ride service could book it");
        TRY(save_date(turn, date));
    } else if (need == OCCURRENCE_FORGET) {
        set_problem(turn, date, "", "");
        TRY(save_date(turn, date));
    }
    if (*date->problem_reason != '\0' && strcmp(date->problem_reason, earlier_reason) != 0) {
        metric_add(metric_with(&series_problems_total, "reason", g_intern_string(date->problem_reason)), 1);
        log_warn("a date of a series could not be booked as asked",
                 LOG_TEXT("series_id", turn->series.series_id),
                 LOG_TEXT("date", terms_day_text(turn->arena, date->day)),
                 LOG_TEXT("reason", date->problem_reason));
    }
    return ERR_OK;
}

static enum err settle_all(struct turn *turn) {
    struct series *series = &turn->series;
    TRY(zone_open("its time zone", series->time_zone, &turn->zone));
    int64_t today = day_at(turn->zone, turn->start_ms);
    int64_t first_day = MIN(series->checked_day, today - SERIES_ATTENTION_DAYS - 1);
    int64_t count = today + SERIES_WINDOW_DAYS - first_day + 1;
    turn->due_ms = day_time_ms(turn->zone, today + 1, 0) + g_random_int_range(0, SPREAD_MS);
    struct series_date *dates = NULL;
    TRY(series_load_dates(turn->context->db, series->series_id, first_day, first_day + count - 1, turn->arena,
                          &dates));

    /* Cancellations come first, since they free credit, a driver and room among the rider's bookings. Then
     * the nearest date has the first claim on those. */
    for (int64_t i = 0; i < count; i++) {
        TRY(need_of(turn, &dates[i]) == OCCURRENCE_WITHDRAW ? withdraw(turn, &dates[i]) : ERR_OK);
    }
    for (int64_t i = 0; i < count; i++) {
        TRY(settle(turn, &dates[i]));
    }
    series->checked_day = today;
    turn->due_ms = series->end_ms <= turn->start_ms ? 0 : turn->due_ms;
    return ERR_OK;
}

static void log_unfinished(const char *series_id, enum err err) {
    bool needs_someone = err == ERR_INTERNAL || err == ERR_INVALID;
    log_at(needs_someone ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "a series must wait",
           LOG_TEXT("series_id", series_id), LOG_ERROR);
}

static enum err take_turn(struct turn *turn, const char *series_id) {
    TRY(series_begin_turn(turn->context->db, series_id, turn->arena, &turn->series));
    turn->start_ms = clock_unix_ms();
    enum err err = settle_all(turn);
    g_clear_pointer(&turn->zone, g_time_zone_unref);
    if (err != ERR_OK) {
        log_unfinished(series_id, err);
        turn->due_ms = clock_unix_ms() + (err == ERR_INTERNAL || err == ERR_INVALID ? CLAIM_MS : RETRY_MS);
    }
    /* Nothing stops a cancellation after its turn, and the next worker may have seen the ride before it. */
    return series_end_turn(turn->context->db, &turn->series, turn->due_ms, turn->has_withdrawn);
}

void keeper_work_on(struct context *context, const char *series_id, const char *request_id) {
    g_auto(Arena) arena = {0};
    struct turn turn = {context, &arena, .request_id = arena_text(&arena, request_id)};
    enum err err = take_turn(&turn, series_id);
    if (err != ERR_OK) {
        log_unfinished(series_id, err);
    }
}

static enum err work_on_claimed(void *context, struct claimed *claimed) {
    for (int i = 0; i < rows_count(claimed->rows); i++) {
        char request_id[UUID_SIZE];
        uuid_make(request_id);
        keeper_work_on(context, row_text(rows_at(claimed->rows, i), "series_id"), request_id);
    }
    return ERR_OK;
}

struct claimer *keeper_start(struct context *context) {
    struct claim_rules rules = {
        .name = "series",
        .sql = CLAIM_DUE_ROWS("series", "series_id", CLAIM_LOOKING_BACK) "RETURNING series_id::text",
        .limit = CLAIM_LIMIT,
        .claim_ms = CLAIM_MS,
        .poll_ms = POLL_MS,
        .work = work_on_claimed,
        .context = context,
    };
    return claimer_start(context->db, rules);
}
