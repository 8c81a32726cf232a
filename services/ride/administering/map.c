/* GetFleet and GetRoadTile. */
#include "common/flagfall/routing/map.h"

#include "common/flagfall/wire/values.h"
#include "common/runtime/log.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/pricing/tariffs.h"
#include "services/ride/replies.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/overview_service.pb-c.h>

/* Leaves `out` NULL if nothing says where the fleet is. */
static enum err find_center(const struct context *context, struct arena *arena, Flagfall__V1__LatLng **out) {
    static const char sql[] =
        "(SELECT 1 AS choice, pickup_latitude AS latitude, pickup_longitude AS longitude FROM rides"
        " ORDER BY ride_id DESC LIMIT 1) "
        "UNION ALL SELECT 2, latitude, longitude FROM street_map ORDER BY choice";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql, NO_PARAMETERS, &rows));
    struct point center = {0};
    if (rows_count(rows) > 0) {
        struct row best = rows_at(rows, 0);
        center = (struct point){row_real(best, "latitude"), row_real(best, "longitude")};
    } else if (router_find_road(context->router, &center) != ERR_OK) {
        log_debug("no center for the map", LOG_ERROR);
        return ERR_OK;
    }
    *out = wire_lat_lng(arena, center);
    return ERR_OK;
}

enum err handle_get_fleet(struct rpc_call *call) {
    static const char features_sql[] =
        "SELECT jsonb_agg(feature ORDER BY feature) AS features FROM ("
        "  SELECT DISTINCT jsonb_array_elements_text(features) AS feature FROM drivers"
        "  WHERE features IS NOT NULL AND NOT suspended ORDER BY feature LIMIT 100) AS offered";
    const struct context *context = call->context;
    const struct tariff *tariff = NULL;
    TRY(tariffs_current(context->tariffs, &tariff));
    Flagfall__V1__Fleet *fleet = call->reply;
    fleet->currency_code = (char *)tariff->currency;
    fleet->vehicle_types = view_vehicle_types(call->arena, tariff, &fleet->n_vehicle_types);
    fleet->tile_url = (char *)context->map.tile_url;
    fleet->tile_attribution = (char *)context->map.tile_attribution;
    fleet->role = (char *)role_name(call->caller.role);
    fleet->has_roads = router_has_map(context->router);
    fleet->time_zone = arena_text(call->arena, g_time_zone_get_identifier(context->zone));
    TRY(reply_with_row(call, features_sql, NO_PARAMETERS, NULL));
    return find_center(context, call->arena, &fleet->center);
}

enum err handle_get_road_tile(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetRoadTileRequest *request = call->request;
    TRY(check_range("zoom", request->zoom, TILE_MIN_ZOOM, TILE_MAX_ZOOM));
    uint32_t last = (1U << request->zoom) - 1;
    TRY(check_range("x", request->x, 0, last));
    TRY(check_range("y", request->y, 0, last));

    g_autoptr(GString) tile = NULL;
    TRY(router_draw_tile(context->router, (struct tile){request->zoom, request->x, request->y}, &tile));
    Google__Api__HttpBody *body = call->reply;
    body->content_type = "application/vnd.mapbox-vector-tile";
    body->data = (ProtobufCBinaryData){tile->len, arena_alloc(call->arena, tile->len)};
    memcpy(body->data.data, tile->str, tile->len);
    return ERR_OK;
}
