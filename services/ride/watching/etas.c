/* ListEtas. A desk shows many rides at once, and a browser cannot hold a watch for each. */
#include "common/base/clock.h"
#include "common/flagfall/live/channels.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/store/rides.h"
#include "services/ride/watching/pickup_eta.h"

#include <flagfall/v1/overview_service.pb-c.h>
#include <math.h>

enum {
    MAX_RIDES = 200,
    /* After this, a drive that the travel file cannot time is estimated, so that a slow OSRM holds no thread.
     */
    OSRM_BUDGET_MS = 500,
};

/* Those that are asked for and have a car on the move, and all else that their drivers hold. */
struct held_rides {
    struct ride *rides; /* A driver's are together. */
    bool *is_wanted;
    size_t count;
};

static enum err load_rides(struct rpc_call *call, struct held_rides *out) {
    static const char sql[] =
        "SELECT ride.*, ride_id = ANY (@ride_ids::uuid[]) AND state <> 'ARRIVED' AS is_wanted FROM ("
        "  SELECT DISTINCT driver_id AS wanted_id FROM rides WHERE ride_id = ANY (@ride_ids::uuid[])) AS "
        "wanted,"
        "  LATERAL (" SELECT_RIDES "WHERE holder(rides.driver_id, end_time) = wanted_id"
        "    AND accept_time IS NOT NULL LIMIT @most_held) AS ride ORDER BY wanted_id";
    const struct context *context = call->context;
    const Flagfall__V1__ListEtasRequest *request = call->request;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_array(call->arena, "ride_ids", request->ride_ids, request->n_ride_ids),
                          sql_integer("most_held", PLAN_MAX_RIDES)),
               &rows));
    out->count = (size_t)rows_count(rows);
    out->rides = arena_array(call->arena, struct ride, out->count);
    out->is_wanted = arena_array(call->arena, bool, out->count);
    for (int i = 0; i < rows_count(rows); i++) {
        out->rides[i] = store_read_ride(rows_at(rows, i), call->arena);
        out->is_wanted[i] = row_boolean(rows_at(rows, i), "is_wanted");
    }
    return ERR_OK;
}

static void plan_around(const struct held_rides *held, size_t index, struct plan *out) {
    const char *driver_id = held->rides[index].driver_id;
    size_t first = index, end = index;
    while (first > 0 && strcmp(held->rides[first - 1].driver_id, driver_id) == 0) {
        first--;
    }
    while (end < held->count && strcmp(held->rides[end].driver_id, driver_id) == 0) {
        end++;
    }
    plan_of_rides(&held->rides[first], end - first, out);
}

/* To the ride's pickup or, once it has started, to its drop-off. */
static int64_t eta_ms(const struct plan *plan, const struct ride *ride, struct point car,
                      const struct timing *timing) {
    enum visit_kind goal = ride->start_ms == 0 ? VISIT_PICKUP : VISIT_DROP_OFF;
    size_t visit = 0;
    while (plan_ride_at(plan, visit) != ride || plan->visits[visit].kind != goal) {
        visit++;
    }
    return llround(plan_arrival_s(plan, visit, car, plan->visits[visit].position, timing) * 1000);
}

/* NULL if there is no telling. */
static Flagfall__V1__RideEta *time_ride(struct arena *arena, const struct held_rides *held, size_t index,
                                        const redisReply *sighting, const struct roads *roads) {
    const struct ride *ride = &held->rides[index];
    const Flagfall__V1__DriverPosition *position =
        wire_unpack(arena, &flagfall__v1__driver_position__descriptor, sighting->str, sighting->len);
    struct point car;
    /* A sighting may be of a driver who has lost the ride. */
    if (!held->is_wanted[index] || fare_lacks_destination(&ride->fare) || position == NULL ||
        strcmp(position->driver_id, ride->driver_id) != 0 ||
        wire_read_point(position->location, "location", &car) != ERR_OK) {
        return NULL;
    }
    struct road_place road = wire_read_road_place(position);
    const struct timing timing = {roads, 1, .now_ms = clock_unix_ms(), .heading = road.heading};
    struct plan plan;
    plan_around(held, index, &plan);

    Flagfall__V1__RideEta *eta = wire_new(arena, &flagfall__v1__ride_eta__descriptor);
    eta->ride_id = arena_text(arena, ride->ride_id);
    eta->position_time = position->time;
    *(ride->start_ms == 0 ? &eta->pickup_eta : &eta->arrival_eta) =
        wire_duration(arena, eta_ms(&plan, ride, road_place_or(road, car), &timing));
    return eta;
}

enum err handle_list_etas(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ListEtasRequest *request = call->request;
    TRY(check_count("ride_ids", request->n_ride_ids, MAX_RIDES));
    for (size_t i = 0; i < request->n_ride_ids; i++) {
        TRY(uuid_is_valid(request->ride_ids[i]) ? ERR_OK
                                                : INVALID_FIELD("ride_ids[%zu] is not a ride's id", i));
    }
    struct held_rides held;
    TRY(load_rides(call, &held));
    if (held.count == 0) {
        return ERR_OK;
    }
    g_autoptr(RedisBatch) sightings = redis_batch_new();
    for (size_t i = 0; i < held.count; i++) {
        redis_batch_add(sightings, "GET " CHANNEL_TRIP, held.rides[i].ride_id);
    }
    TRY(redis_run(context->redis, sightings));

    Flagfall__V1__ListEtasResponse *reply = call->reply;
    reply->etas = arena_array(call->arena, Flagfall__V1__RideEta *, held.count);
    int64_t hurry_ms = clock_steady_ms() + OSRM_BUDGET_MS;
    for (size_t i = 0; i < held.count; i++) {
        struct roads roads = clock_steady_ms() < hurry_ms ? pickup_eta_roads(context->router)
                                                          : pickup_eta_matchers_roads(context->router);
        Flagfall__V1__RideEta *eta =
            time_ride(call->arena, &held, i, redis_batch_reply(sightings, i), &roads);
        if (eta != NULL) {
            reply->etas[reply->n_etas++] = eta;
        }
    }
    return ERR_OK;
}
