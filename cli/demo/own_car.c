#include "cli/demo/own_car.h"

#include "cli/demo/vehicle.h"
#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"

#include <flagfall/v1/fleet_service.pb-c.h>
#include <flagfall/v1/location_service.pb-c.h>
#include <flagfall/v1/ride_service.pb-c.h>
#include <flagfall/v1/tracker_service.pb-c.h>

enum { CALL_PERIOD_MS = 400 };

/* It makes one call at a time. The last two take turns. */
enum errand { ERRAND_REGISTER, ERRAND_MAKE_KEY, ERRAND_REPORT, ERRAND_READ_RIDE };

struct own_car {
    struct vehicle vehicle;
    struct point goal;
    char *token, *key;
    enum errand errand;
    int64_t due_ms; /* Never, while a call is out. */
};

struct own_car *own_car_new(struct world *world, struct point stand) {
    struct own_car *car = g_new(struct own_car, 1);
    *car = (struct own_car){.vehicle = {.world = world, .position = stand},
                            .token = auth_sign(world->auth, ROLE_DRIVER, OWN_CAR_DRIVER, TOKEN_LIFETIME_S)};
    return car;
}

void own_car_free(struct own_car *car) {
    vehicle_park(&car->vehicle);
    g_free(car->token);
    g_free(car->key);
    g_free(car);
}

static const Flagfall__V1__Place *next_place(const Flagfall__V1__Ride *ride) {
    if (ride->start_time == NULL) {
        return ride->pickup;
    }
    for (size_t i = 0; i < ride->n_stops; i++) {
        if (ride->stops[i]->reach_time == NULL) {
            return ride->stops[i]->place;
        }
    }
    return ride->destination;
}

static void head_for(struct own_car *car, const Flagfall__V1__ListRidesResponse *open) {
    const Flagfall__V1__Place *place = open->n_rides > 0 ? next_place(open->rides[0]) : NULL;
    struct point goal = {0};
    if (place == NULL || wire_read_point(place->location, "place", &goal) != ERR_OK) {
        vehicle_park(&car->vehicle);
    } else if (point_distance_m(goal, car->goal) > 0 && !car->vehicle.world->closing) {
        vehicle_drive_to(&car->vehicle, goal);
    }
    car->goal = goal;
}

static void on_done(void *context, enum err err, const void *reply) {
    struct own_car *car = context;
    car->due_ms = clock_steady_ms() + (err == ERR_OK ? CALL_PERIOD_MS : RETRY_AFTER_MS);
    if (err != ERR_OK) {
        tally_error(&car->vehicle.world->tally, "your car's call");
        return;
    }
    if (car->errand == ERRAND_MAKE_KEY) {
        car->key = g_strdup(((const Flagfall__V1__TrackerKey *)reply)->key);
    } else if (car->errand == ERRAND_READ_RIDE) {
        head_for(car, reply);
    }
    car->errand = car->errand == ERRAND_READ_RIDE ? ERRAND_REPORT : car->errand + 1;
}

static void call(struct own_car *car, const ProtobufCServiceDescriptor *service, const char *method,
                 const void *message) {
    struct world *world = car->vehicle.world;
    struct rpc_request request = {service, method,
                                  car->errand == ERRAND_REGISTER ? world->operator_token : car->token,
                                  message, .timeout_ms = CALL_TIMEOUT_MS};
    car->due_ms = INT64_MAX;
    rpc_client_start(car->errand == ERRAND_REPORT ? world->gateway : world->ride_service, world->loop,
                     &request, car, on_done);
}

static void register_driver(struct own_car *car) {
    Flagfall__V1__Driver record = FLAGFALL__V1__DRIVER__INIT;
    record.driver_id = OWN_CAR_DRIVER;
    record.display_name = "You";
    record.call_sign = "YOU";
    record.plate = "FF 0000";
    Flagfall__V1__PutDriverRequest put = FLAGFALL__V1__PUT_DRIVER_REQUEST__INIT;
    put.driver = &record;
    call(car, &flagfall__v1__fleet_service__descriptor, "PutDriver", &put);
}

static void report(struct own_car *car) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__ReportTrackerFixRequest fix = FLAGFALL__V1__REPORT_TRACKER_FIX_REQUEST__INIT;
    fix.key = car->key;
    fix.ping = vehicle_ping(&car->vehicle, &arena);
    call(car, &flagfall__v1__location_service__descriptor, "ReportTrackerFix", &fix);
}

static void read_ride(struct own_car *car) {
    Flagfall__V1__RideState states[] = {FLAGFALL__V1__RIDE_STATE__RIDE_STATE_ACCEPTED,
                                        FLAGFALL__V1__RIDE_STATE__RIDE_STATE_ARRIVED,
                                        FLAGFALL__V1__RIDE_STATE__RIDE_STATE_IN_PROGRESS};
    Flagfall__V1__ListRidesRequest list = FLAGFALL__V1__LIST_RIDES_REQUEST__INIT;
    list.states = states;
    list.n_states = G_N_ELEMENTS(states);
    call(car, &flagfall__v1__ride_service__descriptor, "ListRides", &list);
}

void own_car_tick(struct own_car *car, int64_t now_ms) {
    static const Flagfall__V1__TrackerKeyRequest own_key = FLAGFALL__V1__TRACKER_KEY_REQUEST__INIT;
    vehicle_advance(&car->vehicle, now_ms);
    if (now_ms < car->due_ms || car->vehicle.world->closing) {
        return;
    }
    switch (car->errand) {
    case ERRAND_REGISTER: register_driver(car); break;
    case ERRAND_MAKE_KEY:
        call(car, &flagfall__v1__tracker_service__descriptor, "MakeTrackerKey", &own_key);
        break;
    case ERRAND_REPORT:    report(car); break;
    case ERRAND_READ_RIDE: read_ride(car); break;
    }
}
