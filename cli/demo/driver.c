#include "cli/demo/driver.h"

#include "cli/demo/phone.h"
#include "common/base/clock.h"

#include <flagfall/v1/fleet_service.pb-c.h>
#include <flagfall/v1/ride_service.pb-c.h>

/* In simulated time. */
static const double answer_s = 2, boarding_s = 10;

/* What the latest state asks of the driver. It ends in one call. */
struct task {
    enum activity activity;
    char ride_id[UUID_SIZE], offer_id[UUID_SIZE];
};

struct driver {
    struct world *world;
    struct driver_plan plan;
    char id[SUBJECT_SIZE];
    char *token;
    struct vehicle vehicle;
    struct phone phone;

    bool registered, calling;
    struct task task;
    bool task_called; /* Its call is under way, or has been answered. */
    int64_t act_ms;   /* No call is made before this. */
};

static struct task task_for(const Flagfall__V1__DriverState *state) {
    struct task task = {.activity = ACTIVITY_FREE};
    if (state->ride != NULL) {
        task.activity =
            state->ride->state == FLAGFALL__V1__RIDE_STATE__RIDE_STATE_ACCEPTED  ? ACTIVITY_FETCHING
            : state->ride->state == FLAGFALL__V1__RIDE_STATE__RIDE_STATE_ARRIVED ? ACTIVITY_BOARDING
                                                                                 : ACTIVITY_CARRYING;
        g_strlcpy(task.ride_id, state->ride->ride_id, sizeof task.ride_id);
    } else if (state->offer != NULL) {
        task.activity = ACTIVITY_OFFERED;
        g_strlcpy(task.ride_id, state->offer->ride_id, sizeof task.ride_id);
        g_strlcpy(task.offer_id, state->offer->offer_id, sizeof task.offer_id);
    }
    return task;
}

static bool is_same_task(const struct task *a, const struct task *b) {
    return a->activity == b->activity && g_str_equal(a->ride_id, b->ride_id) &&
           g_str_equal(a->offer_id, b->offer_id);
}

static void drive_to(struct driver *driver, const Flagfall__V1__Place *place) {
    if (place != NULL && place->location != NULL && !driver->world->closing) {
        vehicle_drive_to(&driver->vehicle,
                         (struct point){place->location->latitude, place->location->longitude});
    }
}

static void on_state(void *context, const Flagfall__V1__DriverState *state) {
    struct driver *driver = context;
    struct task task = task_for(state);
    if (is_same_task(&task, &driver->task)) {
        return;
    }
    driver->task = task;
    driver->task_called = false;
    driver->act_ms = clock_steady_ms();
    vehicle_park(&driver->vehicle);
    switch (task.activity) {
    case ACTIVITY_OFFERED:
        driver->plan.on_offer(driver->plan.context, task.ride_id);
        driver->act_ms += world_wall_ms(driver->world, answer_s);
        break;
    case ACTIVITY_FETCHING: drive_to(driver, state->ride->pickup); break;
    case ACTIVITY_BOARDING: driver->act_ms += world_wall_ms(driver->world, boarding_s); break;
    case ACTIVITY_CARRYING: drive_to(driver, state->ride->destination); break;
    default:                break;
    }
}

struct driver *driver_new(struct world *world, const struct driver_plan *plan) {
    struct driver *driver = g_new(struct driver, 1);
    *driver =
        (struct driver){.world = world, .plan = *plan, .vehicle = {.world = world, .position = plan->stand}};
    g_snprintf(driver->id, sizeof driver->id, "demo-driver-%zu", plan->number);
    driver->token = auth_sign(world->auth, ROLE_DRIVER, driver->id, TOKEN_LIFETIME_S);
    driver->phone =
        (struct phone){.world = world, .token = driver->token, .context = driver, .on_state = on_state};
    return driver;
}

void driver_free(struct driver *driver) {
    vehicle_park(&driver->vehicle);
    g_free(driver->token);
    g_free(driver);
}

static void on_registered(void *context, enum err err, G_GNUC_UNUSED const void *reply) {
    struct driver *driver = context;
    driver->world->operator_calls--;
    driver->calling = false;
    driver->registered = err == ERR_OK;
    if (err != ERR_OK) {
        tally_error(&driver->world->tally, "PutDriver");
        driver->act_ms = clock_steady_ms() + RETRY_AFTER_MS;
    }
}

static void register_driver(struct driver *driver) {
    struct world *world = driver->world;
    g_autofree char *label = g_strdup_printf("Car %zu", driver->plan.number);
    g_autofree char *plate = g_strdup_printf("FF %04zu", driver->plan.number);
    Flagfall__V1__Driver record = FLAGFALL__V1__DRIVER__INIT;
    record.display_name = label;
    record.plate = plate;
    record.driver_id = driver->id;
    record.seats = driver->plan.seats;
    Flagfall__V1__PutDriverRequest put = FLAGFALL__V1__PUT_DRIVER_REQUEST__INIT;
    put.driver = &record;
    struct rpc_request request = {&flagfall__v1__fleet_service__descriptor, "PutDriver",
                                  world->operator_token, &put, CALL_TIMEOUT_MS};
    driver->calling = true;
    world->operator_calls++;
    rpc_client_start(world->ride_service, world->loop, &request, driver, on_registered);
}

static void on_task_answered(void *context, enum err err, G_GNUC_UNUSED const void *reply) {
    struct driver *driver = context;
    driver->calling = false;
    /* An offer that has closed, or a ride that was cancelled, is no fault: a new state is on its way. */
    if (err != ERR_OK && err != ERR_WRONG_STATE) {
        tally_error(&driver->world->tally, "a driver's call");
        driver->task_called = false;
        driver->act_ms = clock_steady_ms() + RETRY_AFTER_MS;
    }
}

static void call(struct driver *driver, const char *method, const void *message) {
    struct rpc_request request = {&flagfall__v1__ride_service__descriptor, method, driver->token, message,
                                  CALL_TIMEOUT_MS};
    driver->calling = driver->task_called = true;
    rpc_client_start(driver->world->ride_service, driver->world->loop, &request, driver, on_task_answered);
}

static void accept_offer(struct driver *driver) {
    Flagfall__V1__AnswerOfferRequest answer = FLAGFALL__V1__ANSWER_OFFER_REQUEST__INIT;
    answer.ride_id = driver->task.ride_id;
    answer.offer_id = driver->task.offer_id;
    answer.action = FLAGFALL__V1__OFFER_ACTION__OFFER_ACTION_ACCEPT;
    call(driver, "AnswerOffer", &answer);
}

static void advance_ride(struct driver *driver, Flagfall__V1__RideAction action) {
    Flagfall__V1__AdvanceRideRequest advance = FLAGFALL__V1__ADVANCE_RIDE_REQUEST__INIT;
    advance.ride_id = driver->task.ride_id;
    advance.action = action;
    call(driver, "AdvanceRide", &advance);
}

static void finish_task(struct driver *driver) {
    switch (driver->task.activity) {
    case ACTIVITY_OFFERED:  accept_offer(driver); break;
    case ACTIVITY_FETCHING: advance_ride(driver, FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_ARRIVE); break;
    case ACTIVITY_BOARDING: advance_ride(driver, FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_START); break;
    case ACTIVITY_CARRYING: advance_ride(driver, FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_COMPLETE); break;
    default:                break;
    }
}

void driver_tick(struct driver *driver, int64_t now_ms) {
    bool may_call = !driver->calling && now_ms >= driver->act_ms && !driver->world->closing;
    if (!driver->registered) {
        if (may_call && driver->world->operator_calls < MOST_OPERATOR_CALLS) {
            register_driver(driver);
        }
        return;
    }
    vehicle_advance(&driver->vehicle, now_ms);
    phone_tick(&driver->phone, &driver->vehicle, now_ms);
    if (may_call && !driver->task_called && driver->phone.online && driver->vehicle.motion == MOTION_PARKED) {
        finish_task(driver);
    }
}

void driver_hang_up(struct driver *driver) {
    phone_hang_up(&driver->phone);
}

enum activity driver_activity(const struct driver *driver) {
    return driver->phone.online ? driver->task.activity : ACTIVITY_OFFLINE;
}

struct point driver_position(const struct driver *driver) {
    return driver->vehicle.position;
}
