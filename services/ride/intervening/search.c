/* SearchDrivers and NameDrivers. */
#include "common/flagfall/geoindex/search.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"

#include <flagfall/v1/fleet_service.pb-c.h>
#include <flagfall/v1/overview_service.pb-c.h>

#define ACTIVITY(name) FLAGFALL__V1__CAR_ACTIVITY__CAR_ACTIVITY_##name

enum { DEFAULT_RADIUS_M = 3000, DEFAULT_LIMIT = 20, MAX_LIMIT = 10000, MAX_NAMED = 500 };

static bool is_available(const struct car *car, void *now_ms) {
    return car_is_available(car, *(const int64_t *)now_ms);
}

static Flagfall__V1__CarActivity activity_of(const struct car *car, struct row row) {
    if (row_is_null(row, "is_carrying")) {
        return car->on_duty ? ACTIVITY(FREE) : ACTIVITY(PAUSED);
    }
    return row_boolean(row, "is_carrying") ? ACTIVITY(CARRYING) : ACTIVITY(ON_THE_WAY);
}

static enum err add_labels(struct rpc_call *call, const struct geoindex_hit *hits) {
    static const char sql[] =
        "SELECT (SELECT call_sign FROM drivers WHERE driver_id = found_id) AS call_sign,"
        "  (SELECT bool_or(start_time IS NOT NULL) FROM rides"
        "    WHERE holder(driver_id, end_time) = found_id AND accept_time IS NOT NULL) AS is_carrying "
        "FROM unnest(@driver_ids::text[]) WITH ORDINALITY AS found (found_id, place) ORDER BY place";
    const struct context *context = call->context;
    Flagfall__V1__SearchDriversResponse *response = call->reply;
    char **ids = arena_array(call->arena, char *, response->n_drivers);
    for (size_t i = 0; i < response->n_drivers; i++) {
        ids[i] = response->drivers[i]->driver_id;
    }
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql, PARAMETERS(sql_array(call->arena, "driver_ids", ids, response->n_drivers)),
               &rows));
    response->labels = arena_array(call->arena, Flagfall__V1__CarLabel *, response->n_drivers);
    for (int i = 0; i < rows_count(rows); i++) {
        Flagfall__V1__CarLabel *label = wire_new(call->arena, &flagfall__v1__car_label__descriptor);
        fill_from_row(label, rows_at(rows, i), call->arena);
        label->activity = activity_of(hits[i].car, rows_at(rows, i));
        response->labels[response->n_labels++] = label;
    }
    return ERR_OK;
}

enum err handle_search_drivers(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__SearchDriversRequest *request = call->request;
    Flagfall__V1__SearchDriversResponse *response = call->reply;
    int64_t now_ms = clock_unix_ms();
    struct geoindex_query query = {
        .radius_m = request->radius_meters == 0 ? DEFAULT_RADIUS_M : request->radius_meters,
        .limit = request->limit == 0 ? DEFAULT_LIMIT : (size_t)request->limit,
        .accepts = request->include_busy ? NULL : is_available,
        .context = &now_ms,
        .takes_part = true,
    };
    TRY(wire_read_point(request->center, "center", &query.center));
    TRY(check_range("radius_meters", request->radius_meters, 0, GEOINDEX_MAX_RADIUS_M));
    TRY(check_range("limit", request->limit, 0, MAX_LIMIT));

    g_autoptr(GeoindexView) view = geoindex_view_new(context->index, now_ms);
    struct geoindex_hit *hits = arena_array(call->arena, struct geoindex_hit, query.limit);
    TRY(geoindex_nearest(view, &query, hits, &response->n_drivers));
    response->drivers = arena_array(call->arena, Flagfall__V1__DriverPosition *, response->n_drivers);
    for (size_t i = 0; i < response->n_drivers; i++) {
        response->drivers[i] = wire_driver_position(call->arena, hits[i].car, now_ms);
    }
    response->search_time = wire_timestamp(call->arena, now_ms);
    return request->with_labels ? add_labels(call, hits) : ERR_OK;
}

enum err handle_name_drivers(struct rpc_call *call) {
    static const char sql[] = "SELECT driver_id, display_name, call_sign, plate FROM drivers"
                              " WHERE driver_id = ANY (@driver_ids::text[])";
    const Flagfall__V1__NameDriversRequest *request = call->request;
    TRY(check_count("driver_ids", request->n_driver_ids, MAX_NAMED));
    return reply_with_list(
        call, sql,
        PARAMETERS(sql_array(call->arena, "driver_ids", request->driver_ids, request->n_driver_ids)),
        MAX_NAMED);
}
