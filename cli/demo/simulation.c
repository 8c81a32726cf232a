#include "cli/demo/simulation.h"

#include "cli/demo/own_car.h"
#include "cli/demo/rider.h"
#include "common/base/clock.h"

/* One tick moves everyone, so that a tick's pings share their system calls. */
enum { TICK_MS = 50, ROUTE_THREADS = 2, USUAL_SEATS = 4, CARS_FOR_EACH_FEATURE = 3 };
/* Queued: the one that it needs, and one for a ride that has been taken from it. */
enum { ROUTES_FOR_EACH_VEHICLE = 2 };
/* Past these, trips wait their turn, and the lag is reported. */
enum { MOST_RIDERS_BOOKING = 64, MOST_RIDERS_WAITING = 5000 };

struct simulation {
    struct world world;
    struct street street;
    struct schedule *schedule;
    GPtrArray *drivers, *riders;
    struct own_car *own_car;
    int64_t opened_ms, closed_ms; /* 0 until then. */
    bool hung_up;
};

static void admit_riders(struct simulation *simulation, size_t booking, int64_t now_ms) {
    struct world *world = &simulation->world;
    struct schedule *schedule = simulation->schedule;
    while (!schedule_is_over(schedule)) {
        int64_t lag_ms =
            now_ms - simulation->opened_ms - world_wall_ms(world, (double)schedule->due_ms / 1000);
        world->tally.demand_lag_ms = MAX(world->tally.demand_lag_ms, lag_ms);
        if (lag_ms < 0 || booking++ >= MOST_RIDERS_BOOKING ||
            simulation->riders->len >= simulation->drivers->len + MOST_RIDERS_WAITING) {
            return;
        }
        struct trip trip = schedule_take(schedule);
        g_ptr_array_add(simulation->riders, rider_new(&simulation->street, &trip));
    }
}

static void tick(void *context) {
    struct simulation *simulation = context;
    if (simulation->hung_up) {
        return;
    }
    int64_t now_ms = clock_steady_ms();
    for (size_t i = 0; i < simulation->drivers->len; i++) {
        driver_tick(simulation->drivers->pdata[i], now_ms);
    }
    own_car_tick(simulation->own_car, now_ms);
    size_t booking = 0;
    for (guint i = simulation->riders->len; i-- > 0;) {
        struct rider *rider = simulation->riders->pdata[i];
        rider_tick(rider, now_ms);
        booking += rider_stage(rider) < RIDER_WATCHING;
        if (rider_stage(rider) == RIDER_GONE) {
            g_ptr_array_remove_index_fast(simulation->riders, i);
        }
    }
    if (simulation->opened_ms != 0 && simulation->closed_ms == 0) {
        admit_riders(simulation, booking, now_ms);
    }
}

static void on_offer(void *context, const char *ride_id) {
    struct street *street = context;
    offer_timer_saw(&street->offers, ride_id, clock_steady_ms());
}

/* A trip file does not say which cars the fleet had, so every car takes the largest party. */
static uint32_t seats_needed(const GArray *trips) {
    uint32_t seats = USUAL_SEATS;
    for (size_t i = 0; i < trips->len; i++) {
        seats = MAX(seats, g_array_index(trips, struct trip, i).passengers);
    }
    return seats;
}

static void hire_drivers(struct simulation *simulation, const GArray *stands, uint32_t max_rides) {
    struct driver_plan plan = {.seats = seats_needed(simulation->schedule->list.trips),
                               .max_rides = max_rides,
                               .context = &simulation->street,
                               .on_offer = on_offer};
    for (size_t i = 0; i < stands->len; i++) {
        plan.number = i + 1;
        plan.has_feature = i % CARS_FOR_EACH_FEATURE == 0;
        plan.stand = g_array_index(stands, struct point, i);
        g_ptr_array_add(simulation->drivers, driver_new(&simulation->world, &plan));
    }
}

/* As an app does: with no certificate of its own. */
static enum err dial(const struct stack_status *stack, const char *peer, const char *address,
                     struct rpc_client **out) {
    const struct rpc_client_tls tls = {
        .files = {.chain.path = "", .key.path = "", .roots = {"ride-ca-file", stack->ca_file}},
        .server_name = stack->server_name,
    };
    return rpc_client_dial(peer, address, &tls, out);
}

enum err simulation_start(const struct simulation_plan *plan, struct simulation **out) {
    g_autoptr(RpcClient) gateway = NULL;
    g_autoptr(RpcClient) ride_service = NULL;
    TRY(dial(plan->stack, "the location gateway", plan->stack->gateway, &gateway));
    TRY(dial(plan->stack, "the ride service", plan->stack->ride, &ride_service));

    struct simulation *simulation = g_new(struct simulation, 1);
    *simulation = (struct simulation){
        .world = {.loop = loop_new(),
                  .gateway = g_steal_pointer(&gateway),
                  .ride_service = g_steal_pointer(&ride_service),
                  .auth = &plan->stack->auth,
                  .operator_token = auth_sign(&plan->stack->auth, ROLE_OPERATOR, "demo", TOKEN_LIFETIME_S),
                  .router = plan->router,
                  .route_pool =
                      pool_new("routes", ROUTE_THREADS, (plan->stands->len + 1) * ROUTES_FOR_EACH_VEHICLE),
                  .speed = plan->speed},
        .schedule = plan->schedule,
        .drivers = g_ptr_array_new_with_free_func((GDestroyNotify)driver_free),
        .riders = g_ptr_array_new_with_free_func((GDestroyNotify)rider_free),
    };
    struct world *world = &simulation->world;
    simulation->street = (struct street){.world = world,
                                         .offers = offer_timer_make(&world->tally),
                                         .drivers = simulation->drivers,
                                         .demand = &plan->schedule->endless};
    hire_drivers(simulation, plan->stands, plan->max_rides);
    simulation->own_car = own_car_new(world, g_array_index(plan->stands, struct point, 0));
    loop_every(world->loop, TICK_MS, tick, simulation);
    *out = simulation;
    return ERR_OK;
}

static void open_street(void *context) {
    struct simulation *simulation = context;
    simulation->opened_ms = clock_steady_ms();
}

void simulation_open(struct simulation *simulation) {
    loop_run(simulation->world.loop, open_street, simulation);
}

static void close_street(void *context) {
    struct simulation *simulation = context;
    simulation->closed_ms = clock_steady_ms();
    simulation->world.closing = true;
}

void simulation_close(struct simulation *simulation) {
    loop_run(simulation->world.loop, close_street, simulation);
}

static void hang_up(void *context) {
    struct simulation *simulation = context;
    simulation->hung_up = simulation->world.closing = true;
    for (size_t i = 0; i < simulation->drivers->len; i++) {
        driver_hang_up(simulation->drivers->pdata[i]);
    }
    for (size_t i = 0; i < simulation->riders->len; i++) {
        rider_hang_up(simulation->riders->pdata[i]);
    }
}

void simulation_free(struct simulation *simulation) {
    struct world *world = &simulation->world;
    loop_run(world->loop, hang_up, simulation);
    pool_free(world->route_pool); /* First, as its jobs post to the loop. */
    loop_stop(world->loop);

    offer_timer_clear(&simulation->street.offers);
    g_ptr_array_unref(simulation->riders);
    g_ptr_array_unref(simulation->drivers);
    own_car_free(simulation->own_car);
    rpc_client_free(world->gateway);
    rpc_client_free(world->ride_service);
    loop_free(world->loop);
    g_free(world->operator_token);
    g_free(simulation);
}

struct look {
    const struct simulation *simulation;
    struct snapshot *snapshot;
};

static void take_snapshot(void *context) {
    const struct look *look = context;
    const struct simulation *simulation = look->simulation;
    int64_t until_ms = simulation->closed_ms != 0 ? simulation->closed_ms : clock_steady_ms();
    *look->snapshot = (struct snapshot){
        .tally = simulation->world.tally,
        .drivers = simulation->drivers->len,
        .riders = simulation->riders->len,
        .waiting = simulation->street.offers.waits->len,
        .demand_is_over = schedule_is_over(simulation->schedule),
        .closed = simulation->closed_ms != 0,
        .speed = simulation->world.speed,
        .elapsed_s = simulation->opened_ms == 0 ? 0 : (double)(until_ms - simulation->opened_ms) / 1000,
    };
    for (size_t i = 0; i < simulation->drivers->len; i++) {
        look->snapshot->cars[driver_activity(simulation->drivers->pdata[i])]++;
    }
}

void simulation_look(struct simulation *simulation, struct snapshot *out) {
    loop_run(simulation->world.loop, take_snapshot, &(struct look){simulation, out});
}
