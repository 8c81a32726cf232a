#include "cli/demo/driver.h"

#include "cli/demo/phone.h"
#include "cli/demo/wishes.h"
#include "common/base/clock.h"

#include <flagfall/v1/fleet_service.pb-c.h>
#include <flagfall/v1/ride_service.pb-c.h>

/* In simulated time. */
static const double answer_s = 2, boarding_s = 10, stop_s = 60;
/* On the wall clock. A sped-up car is blocks past its last fix, so the bill needs the one from where it
 * parks. */
enum { FIX_HEAD_START_MS = 300 };

/* A call that is made once, when it is due, and again if it fails. */
struct errand {
    bool is_wanted;
    int64_t due_ms;
};

/* What the plan's first visit asks of the driver. It ends in one call. */
struct task {
    char ride_id[UUID_SIZE];
    Flagfall__V1__RideAction action; /* Unspecified with an empty plan. */
    uint32_t stop_index;
    struct point goal;
};

struct driver {
    struct world *world;
    struct driver_plan plan;
    char id[SUBJECT_SIZE];
    char *token;
    struct vehicle vehicle;
    struct phone phone;

    /* An offer can come in the middle of a task. */
    char offer_id[UUID_SIZE], offered_ride_id[UUID_SIZE];
    struct task task;
    struct point advised; /* Not valid without advice. */
    bool must_set_off, needs_code;
    char code[8]; /* What the passenger has said. */

    struct errand registering, answering, advancing;
    struct errand *calling;
    bool registered;
};

#define ACTION(name) FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_##name

static struct task task_for(const Flagfall__V1__DriverState *state) {
    const Flagfall__V1__Visit *visit = state->n_plan > 0 ? state->plan[0] : NULL;
    if (visit == NULL || visit->place == NULL || visit->place->location == NULL || state->ride == NULL) {
        return (struct task){0};
    }
    struct task task = {.action = ACTION(COMPLETE),
                        .stop_index = visit->stop_index,
                        .goal = {visit->place->location->latitude, visit->place->location->longitude}};
    g_strlcpy(task.ride_id, visit->ride_id, sizeof task.ride_id);
    if (visit->kind == FLAGFALL__V1__VISIT_KIND__VISIT_KIND_PICKUP) {
        task.action = state->ride->arrive_time == NULL ? ACTION(ARRIVE) : ACTION(START);
    } else if (visit->kind == FLAGFALL__V1__VISIT_KIND__VISIT_KIND_STOP) {
        task.action = ACTION(REACH_STOP);
    }
    return task;
}

static bool is_same_task(const struct task *a, const struct task *b) {
    return a->action == b->action && g_str_equal(a->ride_id, b->ride_id) && a->stop_index == b->stop_index &&
           point_distance_m(a->goal, b->goal) == 0;
}

static struct errand errand_after(const struct driver *driver, double simulated_s) {
    return (struct errand){true, clock_steady_ms() + world_wall_ms(driver->world, simulated_s)};
}

static void see_offer(struct driver *driver, const Flagfall__V1__Offer *offer) {
    if (offer == NULL) {
        driver->offer_id[0] = '\0';
    } else if (!g_str_equal(offer->offer_id, driver->offer_id)) {
        g_strlcpy(driver->offer_id, offer->offer_id, sizeof driver->offer_id);
        g_strlcpy(driver->offered_ride_id, offer->ride_id, sizeof driver->offered_ride_id);
        driver->answering = errand_after(driver, answer_s);
        driver->plan.on_offer(driver->plan.context, offer->ride_id);
    }
}

static void see_plan(struct driver *driver, const Flagfall__V1__DriverState *state) {
    driver->needs_code = state->ride != NULL && state->ride->needs_pickup_code;
    struct task task = task_for(state);
    if (is_same_task(&task, &driver->task)) {
        return;
    }
    bool is_boarding = task.action == ACTION(START);
    bool is_at_stop = driver->task.action == ACTION(REACH_STOP) && !driver->advancing.is_wanted;
    driver->advancing = errand_after(driver, is_boarding ? boarding_s : is_at_stop ? stop_s : 0);
    driver->must_set_off = task.action != ACTION(UNSPECIFIED) && !is_boarding;
    driver->task = task;
    driver->code[0] = '\0';
    vehicle_park(&driver->vehicle);
}

static void see_advice(struct driver *driver, const Flagfall__V1__Advice *advice) {
    const Flagfall__V1__LatLng *location = advice != NULL ? advice->location : NULL;
    struct point spot =
        location != NULL ? (struct point){location->latitude, location->longitude} : (struct point){0};
    if (location != NULL && point_distance_m(spot, driver->advised) > 0) {
        vehicle_drive_to(&driver->vehicle, spot);
    }
    driver->advised = spot;
}

static void on_state(void *driver, const Flagfall__V1__DriverState *state) {
    see_offer(driver, state->offer);
    see_plan(driver, state);
    see_advice(driver, state->advice);
}

struct driver *driver_new(struct world *world, const struct driver_plan *plan) {
    struct driver *driver = g_new(struct driver, 1);
    *driver = (struct driver){.world = world,
                              .plan = *plan,
                              .vehicle = {.world = world, .position = plan->stand},
                              .registering.is_wanted = true};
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

/* An offer that has closed, or a ride that was cancelled, is no fault: a new state is on its way. */
static void on_answered(void *context, enum err err, G_GNUC_UNUSED const void *reply) {
    struct driver *driver = context;
    struct errand *errand = g_steal_pointer(&driver->calling);
    if (err != ERR_OK && (err != ERR_WRONG_STATE || errand == &driver->registering)) {
        tally_error(&driver->world->tally, errand == &driver->registering ? "PutDriver" : "a driver's call");
        *errand = (struct errand){true, clock_steady_ms() + RETRY_AFTER_MS};
    }
}

static void call(struct driver *driver, struct errand *errand, struct rpc_request request,
                 void (*on_done)(void *context, enum err err, const void *reply)) {
    request.timeout_ms = CALL_TIMEOUT_MS;
    errand->is_wanted = false;
    driver->calling = errand;
    rpc_client_start(driver->world->ride_service, driver->world->loop, &request, driver, on_done);
}

static void on_registered(void *context, enum err err, const void *reply) {
    struct driver *driver = context;
    driver->world->operator_calls--;
    driver->registered = err == ERR_OK;
    on_answered(driver, err, reply);
}

static void register_driver(struct driver *driver) {
    struct world *world = driver->world;
    g_autofree char *label = g_strdup_printf("Driver %zu", driver->plan.number);
    g_autofree char *call_sign = g_strdup_printf("%zu", driver->plan.number);
    g_autofree char *plate = g_strdup_printf("FF %04zu", driver->plan.number);
    Flagfall__V1__Driver record = FLAGFALL__V1__DRIVER__INIT;
    record.display_name = label;
    record.call_sign = call_sign;
    record.plate = plate;
    record.vehicle_description = "Yellow saloon";
    record.driver_id = driver->id;
    record.seats = driver->plan.seats;
    record.max_rides = driver->plan.max_rides;
    record.features = (char *[]){DEMO_FEATURE};
    record.n_features = driver->plan.has_feature;
    Flagfall__V1__PutDriverRequest put = FLAGFALL__V1__PUT_DRIVER_REQUEST__INIT;
    put.driver = &record;
    world->operator_calls++;
    call(driver, &driver->registering,
         (struct rpc_request){&flagfall__v1__fleet_service__descriptor, "PutDriver",
                              .token = world->operator_token, .message = &put},
         on_registered);
}

static struct rpc_request ride_call(const char *method, const char *token, const void *message) {
    return (struct rpc_request){&flagfall__v1__ride_service__descriptor, method, .token = token,
                                .message = message};
}

static void accept_offer(struct driver *driver) {
    Flagfall__V1__AnswerOfferRequest answer = FLAGFALL__V1__ANSWER_OFFER_REQUEST__INIT;
    answer.ride_id = driver->offered_ride_id;
    answer.offer_id = driver->offer_id;
    answer.action = FLAGFALL__V1__OFFER_ACTION__OFFER_ACTION_ACCEPT;
    call(driver, &driver->answering, ride_call("AnswerOffer", driver->token, &answer), on_answered);
}

static void on_code_told(void *context, enum err err, const void *reply) {
    struct driver *driver = context;
    const Flagfall__V1__Ride *ride = reply;
    if (err == ERR_OK && g_str_equal(ride->ride_id, driver->task.ride_id)) {
        g_strlcpy(driver->code, ride->pickup_code, sizeof driver->code);
        driver->advancing.is_wanted = true;
    }
    on_answered(driver, err, reply);
}

/* An operator's view stands in for the passenger's voice, so that rides from the console start too. */
static void ask_for_code(struct driver *driver) {
    Flagfall__V1__GetRideRequest get = FLAGFALL__V1__GET_RIDE_REQUEST__INIT;
    get.ride_id = driver->task.ride_id;
    call(driver, &driver->advancing, ride_call("GetRide", driver->world->operator_token, &get), on_code_told);
}

static void advance_ride(struct driver *driver) {
    Flagfall__V1__AdvanceRideRequest advance = FLAGFALL__V1__ADVANCE_RIDE_REQUEST__INIT;
    advance.ride_id = driver->task.ride_id;
    advance.action = driver->task.action;
    advance.stop_index = driver->task.stop_index;
    advance.pickup_code = driver->code;
    call(driver, &driver->advancing, ride_call("AdvanceRide", driver->token, &advance), on_answered);
}

static void do_task(struct driver *driver) {
    if (driver->must_set_off) {
        driver->must_set_off = false;
        vehicle_drive_to(&driver->vehicle, driver->task.goal);
    } else if (driver->task.action == ACTION(START) && driver->needs_code && *driver->code == '\0') {
        ask_for_code(driver);
    } else if (driver->task.action != ACTION(UNSPECIFIED)) {
        advance_ride(driver);
    }
}

static bool is_due(const struct driver *driver, struct errand errand, int64_t now_ms) {
    return errand.is_wanted && now_ms >= errand.due_ms && driver->calling == NULL && !driver->world->closing;
}

void driver_tick(struct driver *driver, int64_t now_ms) {
    if (!driver->registered) {
        if (is_due(driver, driver->registering, now_ms) &&
            driver->world->operator_calls < MOST_OPERATOR_CALLS) {
            register_driver(driver);
        }
        return;
    }
    if (driver->vehicle.motion != MOTION_PARKED) {
        driver->advancing.due_ms = now_ms + FIX_HEAD_START_MS;
    }
    vehicle_advance(&driver->vehicle, now_ms);
    phone_tick(&driver->phone, &driver->vehicle, now_ms);
    if (!driver->phone.online) {
        return;
    }
    if (*driver->offer_id != '\0' && is_due(driver, driver->answering, now_ms)) {
        accept_offer(driver);
    } else if (is_due(driver, driver->advancing, now_ms)) {
        do_task(driver);
    }
}

void driver_hang_up(struct driver *driver) {
    phone_hang_up(&driver->phone);
}

enum activity driver_activity(const struct driver *driver) {
    if (!driver->phone.online) {
        return ACTIVITY_OFFLINE;
    }
    switch (driver->task.action) {
    case ACTION(UNSPECIFIED): return *driver->offer_id != '\0' ? ACTIVITY_OFFERED : ACTIVITY_FREE;
    case ACTION(ARRIVE):      return ACTIVITY_FETCHING;
    case ACTION(START):       return ACTIVITY_BOARDING;
    default:                  return ACTIVITY_CARRYING;
    }
}

bool driver_has_feature(const struct driver *driver) {
    return driver->plan.has_feature;
}

struct point driver_position(const struct driver *driver) {
    return driver->vehicle.position;
}
