#include "cli/demo/vehicle.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"

#include <math.h>

struct route_job {
    struct world *world;
    struct vehicle *vehicle; /* For the loop only. */
    uint32_t leg;
    struct point from, to;
    GArray *path;
    bool on_roads;
};

static void draw_straight_line(struct route_job *job) {
    struct waypoint line[] = {{job->from, 0}, {job->to, travel_estimate(job->from, job->to).duration_s}};
    g_array_append_vals(g_array_set_size(job->path, 0), line, G_N_ELEMENTS(line));
}

static void depart(void *context) {
    g_autofree struct route_job *job = context;
    g_autoptr(GArray) path = job->path;
    struct vehicle *vehicle = job->vehicle;
    if (job->leg != vehicle->leg || job->world->closing) {
        return;
    }
    if (!job->on_roads) { /* A car in a dead end must not keep its rider for ever. */
        draw_straight_line(job);
        job->world->tally.straight_legs++;
    }
    vehicle->motion = MOTION_DRIVING;
    vehicle->path = g_steal_pointer(&path);
    vehicle->passed = 0;
    vehicle->departed_ms = clock_steady_ms();
}

static void find_route(void *context) {
    struct route_job *job = context;
    struct route route = {0};
    job->on_roads = !job->world->closing &&
                    router_drive(job->world->router, job->from, job->to, &route, job->path) == ERR_OK &&
                    !route.estimated;
    loop_post(job->world->loop, depart, job);
}

void vehicle_drive_to(struct vehicle *vehicle, struct point goal) {
    vehicle_park(vehicle);
    vehicle->motion = MOTION_ROUTING;
    struct route_job *job = g_new(struct route_job, 1);
    *job = (struct route_job){
        .world = vehicle->world,
        .vehicle = vehicle,
        .leg = vehicle->leg,
        .from = vehicle->position,
        .to = goal,
        .path = g_array_new(false, false, sizeof(struct waypoint)),
    };
    if (!pool_submit(vehicle->world->route_pool, find_route, job)) {
        depart(job);
    }
}

static void place_between(struct vehicle *vehicle, const struct waypoint *from, const struct waypoint *to,
                          double elapsed_s) {
    double step_s = to->elapsed_s - from->elapsed_s, share = (elapsed_s - from->elapsed_s) / step_s;
    double north_deg = to->position.lat_deg - from->position.lat_deg;
    double east_deg = remainder(to->position.lng_deg - from->position.lng_deg, 360);
    vehicle->position = (struct point){from->position.lat_deg + share * north_deg,
                                       remainder(from->position.lng_deg + share * east_deg, 360)};
    double heading_rad = atan2(east_deg * cos(from->position.lat_deg * G_PI / 180), north_deg);
    vehicle->heading_deg = (float)fmod(heading_rad * 180 / G_PI + 360, 360);
    vehicle->speed_m_per_s =
        (float)(point_distance_m(from->position, to->position) / step_s * vehicle->world->speed);
}

void vehicle_advance(struct vehicle *vehicle, int64_t now_ms) {
    if (vehicle->motion != MOTION_DRIVING) {
        return;
    }
    const struct waypoint *path = (const struct waypoint *)vehicle->path->data;
    size_t last = vehicle->path->len - 1;
    double elapsed_s = (double)MAX(now_ms - vehicle->departed_ms, 0) / 1000 * vehicle->world->speed;
    while (vehicle->passed < last && path[vehicle->passed + 1].elapsed_s <= elapsed_s) {
        vehicle->passed++;
    }
    if (vehicle->passed < last) {
        place_between(vehicle, &path[vehicle->passed], &path[vehicle->passed + 1], elapsed_s);
    } else {
        vehicle->position = path[last].position;
        vehicle_park(vehicle);
    }
}

void vehicle_park(struct vehicle *vehicle) {
    g_clear_pointer(&vehicle->path, g_array_unref);
    vehicle->motion = MOTION_PARKED;
    vehicle->speed_m_per_s = 0;
    vehicle->leg++;
}

static Google__Protobuf__FloatValue *float_value(struct arena *arena, float number) {
    Google__Protobuf__FloatValue *value = wire_new(arena, &google__protobuf__float_value__descriptor);
    value->value = number;
    return value;
}

Flagfall__V1__Ping *vehicle_ping(const struct vehicle *vehicle, struct arena *arena) {
    Flagfall__V1__Ping *ping = wire_new(arena, &flagfall__v1__ping__descriptor);
    ping->location = wire_lat_lng(arena, vehicle->position);
    ping->heading_degrees = float_value(arena, vehicle->heading_deg);
    ping->speed_meters_per_second = float_value(arena, vehicle->speed_m_per_s);
    return ping;
}
