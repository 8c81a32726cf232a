/* GetRide and ListRides. */
#include "common/base/clock.h"
#include "common/base/id.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/store/listing.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/ride_service.pb-c.h>
#include <inttypes.h>

#define LAST_MS INT64_C(253402300800000) /* The end of the year 9999. */

enum err handle_get_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetRideRequest *request = call->request;
    struct ride ride;
    TRY(store_load_for(context->db, &call->caller, request->ride_id, call->arena, &ride));
    call->reply = view_ride_for(call, &ride);
    return ERR_OK;
}

static enum err read_states(const Flagfall__V1__ListRidesRequest *request, struct ride_filter *filter) {
    for (size_t i = 0; i < request->n_states; i++) {
        enum ride_state state = (enum ride_state)request->states[i];
        if (state <= RIDE_NONE || state >= RIDE_STATE_COUNT) {
            return INVALID_FIELD("states has %d, which is not a ride's state", (int)state);
        }
        filter->states[state] = true;
    }
    return ERR_OK;
}

/* Dates are kept to the millisecond, so a bound between two is as good as the later. */
static enum err read_bound(const char *field, const Google__Protobuf__Timestamp *time, int64_t *ms) {
    if (time == NULL) {
        return ERR_OK;
    }
    if (time->seconds < 0 || time->seconds >= LAST_MS / 1000 || time->nanos < 0 || time->nanos > 999999999) {
        return INVALID_FIELD("%s must be a time in the years 1970 to 9999", field);
    }
    *ms = time->seconds * 1000 + (time->nanos + 999999) / 1000000;
    return ERR_OK;
}

static enum err read_dates(const Flagfall__V1__ListRidesRequest *request, struct ride_filter *filter) {
    filter->is_by_date = request->start_time != NULL || request->end_time != NULL;
    filter->end_ms = LAST_MS;
    TRY(read_bound("start_time", request->start_time, &filter->start_ms));
    TRY(read_bound("end_time", request->end_time, &filter->end_ms));
    return filter->end_ms < filter->start_ms ? INVALID_FIELD("end_time is before start_time") : ERR_OK;
}

static enum err read_filter(const struct rpc_call *call, struct ride_filter *out) {
    const struct context *context = call->context;
    const Flagfall__V1__ListRidesRequest *request = call->request;
    enum role role = call->caller.role;
    *out = (struct ride_filter){
        .role = role,
        .rider_id = role == ROLE_RIDER ? call->caller.subject : "",
        .driver_id = request->driver_id,
        .needs_attention = request->needs_attention,
        .booked_ahead = request->booked_ahead,
        .query = request->query,
        .past_ms = clock_unix_ms() - context->rules.aftermath_ms,
    };
    TRY(read_states(request, out));
    TRY(read_dates(request, out));
    TRY(check_name("query", request->query));
    TRY(*request->driver_id != '\0' ? check_subject("driver_id", request->driver_id) : ERR_OK);
    /* A driver's app gets them only by asking, since it takes any other open ride for one that it holds. */
    out->with_reservations = role_is_staff(role) || (role == ROLE_DRIVER && out->states[RIDE_SCHEDULED]);
    return role == ROLE_DRIVER ? choose_subject(call, "driver_id", request->driver_id, &out->driver_id)
                               : ERR_OK;
}

/* A token is a ride's id, and then its rank unless that is 0. */
static enum err read_token(const char *token, bool is_by_date, struct arena *arena, struct list_place *out) {
    *out = (struct list_place){0};
    if (*token == '\0') {
        return ERR_OK;
    }
    g_auto(GStrv) parts = g_strsplit(token, ".", 2);
    out->ride_id = arena_text(arena, parts[0]);
    bool has_rank = parts[1] == NULL ? !is_by_date
                                     : g_ascii_string_to_signed(parts[1], 10, 1, is_by_date ? LAST_MS : 1,
                                                                &out->rank, NULL);
    return has_rank && uuid_is_valid(out->ride_id) ? ERR_OK : page_bad_token();
}

static char *make_token(struct list_place place, struct arena *arena) {
    if (place.ride_id == NULL) {
        return "";
    }
    return place.rank == 0 ? arena_text(arena, place.ride_id)
                           : arena_printf(arena, "%s.%" PRId64, place.ride_id, place.rank);
}

enum err handle_list_rides(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ListRidesRequest *request = call->request;
    struct ride_filter filter;
    struct list_place after;
    int size = 0;
    TRY(read_filter(call, &filter));
    TRY(page_read_size(request->page_size, USUAL_PAGE_SIZE, MAX_PAGE_SIZE, &size));
    TRY(read_token(request->page_token, filter.is_by_date, call->arena, &after));

    struct ride_page page;
    TRY(store_list_rides(context->db, &filter, after, size, call->arena, &page));

    Flagfall__V1__ListRidesResponse *reply = call->reply;
    reply->rides = arena_array(call->arena, Flagfall__V1__Ride *, page.count);
    for (int i = 0; i < page.count; i++) {
        Flagfall__V1__Ride *view = view_ride_for(call, &page.rides[i]);
        if (filter.role == ROLE_DRIVER && page.rides[i].accept_ms == 0) {
            view->passenger = NULL; /* A reservation shows no more than an offer does. */
            view->rider_id = "";
        }
        reply->rides[reply->n_rides++] = view;
    }
    reply->next_page_token = make_token(page.next, call->arena);
    return ERR_OK;
}
