/* PutFleetPlace, ListFleetPlaces and DeleteFleetPlace. */
#include "common/flagfall/wire/values.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/replies.h"

#include <flagfall/v1/map_service.pb-c.h>

#define SHOWN "place_id, own_name AS name, own_address AS address, latitude, longitude, note"

static enum err wordless_name(void) {
    return INVALID_FIELD("name must have a letter or a digit");
}

enum err handle_put_fleet_place(struct rpc_call *call) {
    static const char sql[] =
        "INSERT INTO places (kind, place_id, own_name, own_address, note, latitude, longitude, address, "
        "words,"
        "  context, keys) "
        "SELECT 'own', @place_id, name, address, @note, @latitude, @longitude,"
        "  concat_ws(', ', name, nullif(address, '')), words, context,"
        "  name_keys(words) || context_keys(context) || square_keys(@latitude, @longitude) "
        "FROM btrim(@name) AS name, btrim(@address) AS address, place_words(name) AS words,"
        "  place_words(address) AS context WHERE words <> '' "
        "ON CONFLICT (place_id) WHERE place_id IS NOT NULL DO UPDATE SET"
        "  (own_name, own_address, note, latitude, longitude, address, words, context, keys) ="
        "  (excluded.own_name, excluded.own_address, excluded.note, excluded.latitude, excluded.longitude,"
        "   excluded.address, excluded.words, excluded.context, excluded.keys) RETURNING " SHOWN;
    const Flagfall__V1__PutFleetPlaceRequest *request = call->request;
    struct point point = {0};
    TRY(check_subject("place_id", request->place_id));
    TRY(check_name("name", request->name));
    TRY(check_name("address", request->address));
    TRY(check_name("note", request->note));
    TRY(wire_read_point(request->location, "location", &point));
    return reply_with_row(call, sql,
                          PARAMETERS(sql_text("place_id", request->place_id), sql_text("name", request->name),
                                     sql_text("address", request->address), sql_text("note", request->note),
                                     sql_real("latitude", point.lat_deg),
                                     sql_real("longitude", point.lng_deg)),
                          wordless_name);
}

enum err handle_list_fleet_places(struct rpc_call *call) {
    static const char sql[] = "SELECT " SHOWN ", place_id AS page_token FROM places"
                              " WHERE place_id > @after ORDER BY place_id LIMIT @limit";
    const Flagfall__V1__ListFleetPlacesRequest *request = call->request;
    int page_size = 0;
    TRY(page_read_size(request->page_size, USUAL_PAGE_SIZE, MAX_PAGE_SIZE, &page_size));
    return reply_with_list(
        call, sql, PARAMETERS(sql_text("after", request->page_token), sql_integer("limit", page_size + 1)),
        page_size);
}

enum err handle_delete_fleet_place(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__DeleteFleetPlaceRequest *request = call->request;
    TRY(check_subject("place_id", request->place_id));
    return db_run(context->db, "DELETE FROM places WHERE place_id = @place_id",
                  PARAMETERS(sql_text("place_id", request->place_id)), NULL);
}
