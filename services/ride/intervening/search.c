/* SearchDrivers. */
#include "common/flagfall/geoindex/search.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"

#include <flagfall/v1/fleet_service.pb-c.h>

enum { DEFAULT_RADIUS_M = 3000, DEFAULT_LIMIT = 20, MAX_LIMIT = 10000 };

static bool is_available(const struct car *car, void *now_ms) {
    return car_is_available(car, *(const int64_t *)now_ms);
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
    return ERR_OK;
}
