/* GetMap and GetMapTile. */
#include "common/flagfall/wire/values.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"

#include <flagfall/v1/map_service.pb-c.h>

enum { DEEPEST_ZOOM = 22 };

enum err handle_get_map(struct rpc_call *call) {
    const struct context *context = call->context;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, "SELECT * FROM street_map", NO_PARAMETERS, &rows));
    if (rows_count(rows) == 0) {
        return ERR_OK;
    }
    struct row row = rows_at(rows, 0);
    Flagfall__V1__StreetMap *map = call->reply;
    map->version = row_copy(row, "version", call->arena);
    map->attribution = row_copy(row, "attribution", call->arena);
    map->south_west =
        wire_lat_lng(call->arena, (struct point){row_real(row, "south"), row_real(row, "west")});
    map->north_east =
        wire_lat_lng(call->arena, (struct point){row_real(row, "north"), row_real(row, "east")});
    map->min_zoom = (uint32_t)row_integer(row, "min_zoom");
    map->max_zoom = (uint32_t)row_integer(row, "max_zoom");
    return ERR_OK;
}

enum err handle_get_map_tile(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetMapTileRequest *request = call->request;
    TRY(check_range("zoom", request->zoom, 0, DEEPEST_ZOOM));
    uint32_t last = (1U << request->zoom) - 1;
    TRY(check_range("x", request->x, 0, last));
    TRY(check_range("y", request->y, 0, last));

    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, "SELECT data FROM map_tiles WHERE zoom = @zoom AND x = @x AND y = @y",
               PARAMETERS(sql_integer("zoom", request->zoom), sql_integer("x", request->x),
                          sql_integer("y", request->y)),
               &rows));
    Google__Api__HttpBody *body = call->reply;
    body->content_type = "application/vnd.mapbox-vector-tile";
    if (rows_count(rows) > 0) {
        ProtobufCBinaryData tile = row_bytes(rows_at(rows, 0), "data");
        body->data = (ProtobufCBinaryData){tile.len, arena_alloc(call->arena, tile.len)};
        memcpy(body->data.data, tile.data, tile.len);
    }
    return ERR_OK;
}
