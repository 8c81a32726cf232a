/* GetSeries, ListSeries and ListOccurrences. */
#include "services/ride/repeating/views.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/zone.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/store/views.h"

enum { MAX_SERIES_IN_PAGE = 100, USUAL_DAYS = 60, MAX_DAYS = 366 };

/* It takes the series' content. */
static Flagfall__V1__Series *view_series(const struct rpc_call *call, struct series *series) {
    Flagfall__V1__Series *view = series->content;
    view->series_id = series->series_id;
    view->rider_id = series->rider_id;
    view->time_zone = series->time_zone;
    view->version = series->version;
    view->ended = series->end_ms <= clock_unix_ms();
    view->needs_attention = series->needs_attention;
    view->create_time = wire_timestamp(call->arena, series->create_ms);
    for (size_t i = 0; i < view->n_terms && !role_is_staff(call->caller.role); i++) {
        view->terms[i]->driver_id = "";
    }
    return view;
}

enum err reply_with_series(struct rpc_call *call, const char *series_id) {
    const struct context *context = call->context;
    struct series series;
    TRY(series_load_for(context->db, &call->caller, series_id, call->arena, &series));
    call->reply = view_series(call, &series);
    return ERR_OK;
}

enum err handle_get_series(struct rpc_call *call) {
    const Flagfall__V1__GetSeriesRequest *request = call->request;
    return reply_with_series(call, request->series_id);
}

enum err handle_list_series(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ListSeriesRequest *request = call->request;
    struct page page;
    TRY(page_read(MIN(request->page_size, MAX_SERIES_IN_PAGE), request->page_token, &page));
    bool for_staff = role_is_staff(call->caller.role);
    struct series_filter filter = {
        .rider_id = for_staff ? request->rider_id : call->caller.subject,
        .before = page.before,
        .for_staff = for_staff,
        .needs_attention = request->needs_attention,
        .include_ended = request->include_ended,
        .limit = page.size + 1,
    };
    struct series *found = NULL;
    size_t count = 0;
    TRY(series_list(context->db, filter, call->arena, &found, &count));

    Flagfall__V1__ListSeriesResponse *reply = call->reply;
    reply->n_series = MIN(count, (size_t)page.size);
    reply->series = arena_array(call->arena, Flagfall__V1__Series *, reply->n_series);
    for (size_t i = 0; i < reply->n_series; i++) {
        reply->series[i] = view_series(call, &found[i]);
    }
    reply->next_page_token = count > reply->n_series ? found[page.size - 1].series_id : "";
    reply->time_zone = arena_text(call->arena, g_time_zone_get_identifier(context->zone));
    return ERR_OK;
}

static Flagfall__V1__OccurrenceState state_of(const struct series_date *date, bool is_skipped,
                                              int64_t pickup_ms) {
    if (date->ride != NULL) {
        return FLAGFALL__V1__OCCURRENCE_STATE__OCCURRENCE_STATE_BOOKED;
    }
    if (is_skipped) {
        return FLAGFALL__V1__OCCURRENCE_STATE__OCCURRENCE_STATE_SKIPPED;
    }
    if (pickup_ms <= clock_unix_ms()) {
        return FLAGFALL__V1__OCCURRENCE_STATE__OCCURRENCE_STATE_MISSED;
    }
    return *date->problem_reason != '\0' ? FLAGFALL__V1__OCCURRENCE_STATE__OCCURRENCE_STATE_FAILED
                                         : FLAGFALL__V1__OCCURRENCE_STATE__OCCURRENCE_STATE_PLANNED;
}

/* NULL for a date on which the series has nothing. */
static Flagfall__V1__Occurrence *view_occurrence(const struct rpc_call *call, const Content *content,
                                                 GTimeZone *zone, const struct series_date *date) {
    const Terms *terms = content_terms_on(content, date->day);
    if (terms == NULL && date->ride == NULL && *date->problem_reason == '\0') {
        return NULL;
    }
    int64_t pickup_ms = terms != NULL ? terms_pickup_ms(terms, zone, date->day) : date->pickup_ms;
    Flagfall__V1__Occurrence *view = wire_new(call->arena, &flagfall__v1__occurrence__descriptor);
    view->date = terms_day_text(call->arena, date->day);
    view->pickup_time =
        wire_timestamp(call->arena, date->ride != NULL ? date->ride->fare.pickup_ms : pickup_ms);
    view->state = state_of(date, content_skips(content, date->day), pickup_ms);
    view->ride = date->ride != NULL ? view_ride_for(call, date->ride) : NULL;
    if (role_is_staff(call->caller.role) || strcmp(date->problem_reason, DRIVER_PROBLEM) != 0) {
        view->problem_reason = date->problem_reason;
        view->problem_message = date->problem_message;
    }
    return view;
}

enum err handle_list_occurrences(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ListOccurrencesRequest *request = call->request;
    struct series series;
    g_autoptr(GTimeZone) zone = NULL;
    TRY(series_load_for(context->db, &call->caller, request->series_id, call->arena, &series));
    TRY(zone_open("the series' time zone", series.time_zone, &zone));
    int64_t first_day = day_at(zone, clock_unix_ms()) - SERIES_ATTENTION_DAYS, last_day = 0;
    TRY(terms_read_day("first_date", request->first_date, first_day, &first_day));
    TRY(terms_read_day("last_date", request->last_date, first_day + USUAL_DAYS, &last_day));
    if (last_day < first_day || last_day > first_day + MAX_DAYS) {
        return INVALID_FIELD("last_date must be from 0 to %d days after first_date", MAX_DAYS);
    }
    struct series_date *dates = NULL;
    TRY(series_load_dates(context->db, series.series_id, first_day, last_day, call->arena, &dates));

    Flagfall__V1__ListOccurrencesResponse *reply = call->reply;
    reply->occurrences = arena_array(call->arena, Flagfall__V1__Occurrence *, last_day - first_day + 1);
    for (int64_t i = 0; i <= last_day - first_day; i++) {
        Flagfall__V1__Occurrence *view = view_occurrence(call, series.content, zone, &dates[i]);
        if (view != NULL) {
            reply->occurrences[reply->n_occurrences++] = view;
        }
    }
    return ERR_OK;
}
