/* ListNearbyCars. Any rider may ask about any place, so nothing in the answer may single out a driver. */
#include "common/base/clock.h"
#include "common/flagfall/geoindex/search.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/context.h"
#include "services/ride/methods.h"
#include "services/ride/pricing/tariffs.h"

#include <flagfall/v1/ride_service.pb-c.h>

enum { RADIUS_M = 3000, MAX_CARS = 10 };

struct wish {
    int64_t now_ms;
    bool takes_any_kind;
    uint32_t vehicle_kind;
};

static bool is_wished(const struct car *car, void *context) {
    const struct wish *wish = context;
    return car_is_available(car, wish->now_ms) &&
           (wish->takes_any_kind || car->vehicle_kind == wish->vehicle_kind);
}

static Flagfall__V1__NearbyCar *view_car(struct arena *arena, const struct car *car) {
    Flagfall__V1__NearbyCar *message = wire_new(arena, &flagfall__v1__nearby_car__descriptor);
    message->location = wire_lat_lng(arena, point_blurred(car->position));
    message->heading_degrees = wire_float(arena, heading_blurred(car->heading_deg));
    return message;
}

enum err handle_list_nearby_cars(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ListNearbyCarsRequest *request = call->request;
    const struct vehicle_type *type = NULL;
    const struct tariff *tariff = NULL;
    TRY(tariffs_current(context->tariffs, &tariff));
    TRY(tariff_find(tariff, request->vehicle_type, "vehicle_type", &type));
    struct wish wish = {clock_unix_ms(), *request->vehicle_type == '\0', car_vehicle_kind(type->name)};
    struct geoindex_query query = {
        .radius_m = RADIUS_M, .limit = MAX_CARS, .accepts = is_wished, .context = &wish, .takes_part = true};
    TRY(wire_read_point(request->center, "center", &query.center));
    /* Otherwise small steps of the center would show just where a car drops out of range. */
    query.center = point_blurred(query.center);

    Flagfall__V1__ListNearbyCarsResponse *response = call->reply;
    g_autoptr(GeoindexView) view = geoindex_view_new(context->index, wish.now_ms);
    struct geoindex_hit hits[MAX_CARS];
    TRY(geoindex_nearest(view, &query, hits, &response->n_cars));
    response->cars = arena_array(call->arena, Flagfall__V1__NearbyCar *, response->n_cars);
    for (size_t i = 0; i < response->n_cars; i++) {
        response->cars[i] = view_car(call->arena, hits[i].car);
    }
    return ERR_OK;
}
