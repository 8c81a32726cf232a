/* CreateSeries, ChangeSeries, CancelSeries and SkipOccurrences. Each saves only what is wanted, and the
 * keeper then books and cancels to match. */
#include "common/base/clock.h"
#include "common/clients/postgres/batch.h"
#include "common/runtime/zone.h"
#include "services/ride/booking/booking.h"
#include "services/ride/booking/limits.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/repeating/keeper.h"
#include "services/ride/repeating/views.h"
#include "services/ride/store/credit.h"

#include <inttypes.h>

enum { EDIT_TRIES = 5 };

/* Refuses terms on which no ride could be booked, while there is someone to tell. Of a change it asks less,
 * since the rides that are to be replaced still count against the driver, the credit and the rider's
 * bookings. */
static enum err check_first_ride(struct rpc_call *call, const struct series *series, const Terms *terms,
                                 GTimeZone *zone, bool is_new) {
    struct context *context = call->context;
    if (*terms->driver_id != '\0' && !role_is_staff(call->caller.role)) {
        return FAIL(ERR_DENIED, "ROLE_NOT_ALLOWED", "only staff may set driver_id");
    }
    struct change booking = {.actor = &call->caller};
    struct ride *ride = &booking.step.ride;
    int64_t pickup_ms = terms_pickup_ms(terms, zone, repeat_first(terms_repeat(terms)));
    TRY(terms_make_ride(context, terms, pickup_ms, call->arena, ride));
    ride->rider_id = series->rider_id;
    ride->reserved_driver_id = terms->driver_id;
    TRY(booking_check_rider(context, ride, terms->driver_id, call->arena, &booking.bans));
    TRY(credit_check_reference(context->db, &call->caller, ride));
    if (is_new) {
        TRY(limits_check_ahead(context, &call->caller, ride, &ride->fare));
    } else {
        TRY(*terms->driver_id != '\0' ? directing_check_fit(context->db, terms->driver_id, &ride->fare)
                                      : ERR_OK);
        ride->fare.price = 0;
    }
    return credit_explain_refusal(context->db, &booking);
}

/* A series that begins far ahead has no bookings yet, to count against the limit. */
static enum err check_riders_share(const struct context *context, const char *rider_id) {
    int64_t count = 0;
    TRY(series_count_own(context->db, rider_id, &count));
    return count < context->max_bookings_ahead
               ? ERR_OK
               : FAIL(ERR_WRONG_STATE, "TOO_MANY_BOOKINGS",
                      "the rider has %" PRId64 " series, which is the limit: ask the desk for more", count);
}

static enum err create(struct rpc_call *call, const char *key, char *request_digest, char *series_id) {
    const struct context *context = call->context;
    const Flagfall__V1__CreateSeriesRequest *request = call->request;
    Content content = FLAGFALL__V1__SERIES__INIT;
    struct series series = {
        .series_id = series_id,
        .time_zone = arena_text(call->arena, g_time_zone_get_identifier(context->zone)),
        .request_digest = request_digest,
        .content = &content,
        .create_ms = clock_unix_ms(),
    };
    Terms *terms = NULL;
    TRY(booking_choose_rider(call, request->rider_id, series_id, &series.rider_id));
    TRY(terms_read(request->terms, context->zone, series.create_ms, call->arena, &terms));
    TRY(check_first_ride(call, &series, terms, context->zone, true));
    TRY(call->caller.role == ROLE_RIDER ? check_riders_share(context, series.rider_id) : ERR_OK);
    content.terms = &terms;
    content.n_terms = 1;
    series.end_ms = content_end_ms(&content, context->zone);
    series.checked_day = day_at(context->zone, series.create_ms);
    return series_insert(context->db, &call->caller, key, &series);
}

/* The key is asked about last, since a retry can be refused for the sake of the rides that its first try
 * made. */
enum err handle_create_series(struct rpc_call *call) {
    struct context *context = call->context;
    Flagfall__V1__CreateSeriesRequest request = *(const Flagfall__V1__CreateSeriesRequest *)call->request;
    const char *key = NULL;
    TRY(read_idempotency_key(call, request.idempotency_key, &key));
    request.idempotency_key = "";
    char *digest = message_digest(&request, call->arena), series_id[UUID_SIZE];
    uuid_make(series_id);

    struct failure outcome = failure_capture(create(call, key, digest, series_id));
    struct series series;
    enum err err = series_load_by_key(context->db, &call->caller, key, call->arena, &series);
    TRY(err == ERR_NOT_FOUND && outcome.err != ERR_OK ? failure_raise(&outcome) : err);
    if (strcmp(series.request_digest, digest) != 0) {
        return FAIL(ERR_INVALID, "IDEMPOTENCY_KEY_REUSED",
                    "idempotency_key was already used for another series");
    }
    if (strcmp(series.series_id, series_id) == 0) {
        keeper_work_on(context, series_id, call->request_id);
    } else {
        TRY(db_await_standby(context->db));
    }
    return reply_with_series(call, series.series_id);
}

struct edit {
    const char *series_id;
    int64_t expected_version; /* 0 for any. */
    /* Edits the series' content. */
    enum err (*apply)(struct rpc_call *call, struct series *series, GTimeZone *zone, int64_t now_ms);
};

static enum err try_edit(struct rpc_call *call, struct edit edit, bool *lost_race) {
    const struct context *context = call->context;
    struct series series;
    g_autoptr(GTimeZone) zone = NULL;
    TRY(series_load_for(context->db, &call->caller, edit.series_id, call->arena, &series));
    TRY(zone_open("the series' time zone", series.time_zone, &zone));
    const char *before = message_digest(series.content, call->arena);
    TRY(edit.apply(call, &series, zone, clock_unix_ms()));
    if (strcmp(before, message_digest(series.content, call->arena)) == 0) { /* A retry. */
        return ERR_OK;
    }
    if (edit.expected_version != 0 && edit.expected_version != series.version) {
        return FAIL(ERR_STALE, "SERIES_CHANGED",
                    "expected_version is %" PRId64 ", but the series is at %" PRId64, edit.expected_version,
                    series.version);
    }
    series.editor_role = call->caller.role;
    series.end_ms = content_end_ms(series.content, zone);
    enum err err = series_update(context->db, &series);
    *lost_race = err == ERR_STALE;
    return err;
}

static enum err edit_and_reply(struct rpc_call *call, struct edit edit) {
    enum err err = ERR_OK;
    bool lost_race = true;
    for (int i = 0; i < EDIT_TRIES && lost_race; i++) {
        lost_race = false;
        err = try_edit(call, edit, &lost_race);
    }
    TRY(err);
    keeper_work_on(call->context, edit.series_id, call->request_id);
    return reply_with_series(call, edit.series_id);
}

/* By the last terms to begin by that date. */
static char *reserved_driver_on(const Content *content, const char *date) {
    size_t i = content->n_terms - 1;
    while (i > 0 && strcmp(content->terms[i]->first_date, date) > 0) {
        i--;
    }
    return content->terms[i]->driver_id;
}

static enum err change(struct rpc_call *call, struct series *series, GTimeZone *zone, int64_t now_ms) {
    const Flagfall__V1__ChangeSeriesRequest *request = call->request;
    if (series->end_ms <= now_ms) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE",
                    "the series has ended, so it cannot be changed: make another");
    }
    Terms *terms = NULL;
    TRY(terms_read(request->terms, zone, now_ms, call->arena, &terms));
    TRY(check_first_ride(call, series, terms, zone, false));
    if (!role_is_staff(call->caller.role)) {
        terms->driver_id = reserved_driver_on(series->content, terms->first_date);
    }
    return content_add_terms(series->content, terms, series->checked_day - SERIES_ATTENTION_DAYS - 1,
                             call->arena);
}

enum err handle_change_series(struct rpc_call *call) {
    const Flagfall__V1__ChangeSeriesRequest *request = call->request;
    return edit_and_reply(call, (struct edit){request->series_id, request->expected_version, change});
}

static enum err cancel(struct rpc_call *call, struct series *series, GTimeZone *zone, int64_t now_ms) {
    const Flagfall__V1__CancelSeriesRequest *request = call->request;
    int64_t today = day_at(zone, now_ms), day = 0;
    TRY(terms_read_near_day("first_date", request->first_date, today, today, today, &day));
    content_end_before(series->content, day, call->arena);
    return ERR_OK;
}

enum err handle_cancel_series(struct rpc_call *call) {
    const Flagfall__V1__CancelSeriesRequest *request = call->request;
    return edit_and_reply(call, (struct edit){request->series_id, .apply = cancel});
}

static enum err skip(struct rpc_call *call, struct series *series, GTimeZone *zone, int64_t now_ms) {
    const Flagfall__V1__SkipOccurrencesRequest *request = call->request;
    int64_t today = day_at(zone, now_ms), first_day = 0, last_day = 0;
    TRY(terms_read_near_day("first_date", request->first_date, NO_DAY, today - SERIES_ATTENTION_DAYS, today,
                            &first_day));
    TRY(terms_read_near_day("last_date", request->last_date, first_day, first_day, today, &last_day));
    if (request->restore) { /* A date whose time has passed would only be missed. */
        const Terms *terms = content_terms_on(series->content, today);
        bool is_late = terms != NULL && terms_pickup_ms(terms, zone, today) <= now_ms;
        first_day = MAX(first_day, today + is_late);
    }
    content_set_skipped(series->content, first_day, last_day, !request->restore, call->arena);
    return ERR_OK;
}

enum err handle_skip_occurrences(struct rpc_call *call) {
    const Flagfall__V1__SkipOccurrencesRequest *request = call->request;
    return edit_and_reply(call, (struct edit){request->series_id, .apply = skip});
}
