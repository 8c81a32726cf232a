/* A driver who answers each offer, and makes the first visit of whatever plan the phone shows. */
#include "cli/demo/phone.h"
#include "common/base/clock.h"
#include "tests/soak/crowd/told.h"

enum { PARKING_RADIUS_M = 80, LEAST_STEP_MS = 100, MOST_STEP_MS = 300, AWAIT_STATE_MS = 3000 };
enum { DECLINES_PERCENT = 3 };

struct task {
    const char *kind; /* Of the event that it makes. NULL for no task. */
    char ride_id[UUID_SIZE], offer_id[UUID_SIZE];
    Flagfall__V1__RideAction action;
};

struct driver {
    struct crowd *crowd;
    char id[SUBJECT_SIZE];
    int town;
    GRand *chance;
    struct vehicle vehicle;
    struct phone phone;

    struct task next, in_hand;
    int64_t act_ms;
};

static struct task answer_to(struct driver *driver, const Flagfall__V1__Offer *offer) {
    if (g_str_equal(offer->offer_id, driver->next.offer_id)) {
        return driver->next;
    }
    tell((struct told){"offer", driver->id, offer->ride_id, driver->town, .detail = offer->offer_id}, NULL);
    bool declines = g_rand_int_range(driver->chance, 0, 100) < DECLINES_PERCENT;
    struct task task = {.kind = declines ? "declined" : "accepted"};
    g_strlcpy(task.ride_id, offer->ride_id, sizeof task.ride_id);
    g_strlcpy(task.offer_id, offer->offer_id, sizeof task.offer_id);
    return task;
}

static struct task step_of(const Ride *ride) {
    struct task task = {"completed", .action = FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_COMPLETE};
    if (ride->state == FLAGFALL__V1__RIDE_STATE__RIDE_STATE_ACCEPTED) {
        task = (struct task){"arrived", .action = FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_ARRIVE};
    } else if (ride->state == FLAGFALL__V1__RIDE_STATE__RIDE_STATE_ARRIVED) {
        task = (struct task){"started", .action = FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_START};
    }
    g_strlcpy(task.ride_id, ride->ride_id, sizeof task.ride_id);
    return task;
}

static void on_state(void *context, const Flagfall__V1__DriverState *state) {
    struct driver *driver = context;
    struct task task = {0};
    for (size_t i = 0; i < state->n_rides; i++) {
        tell((struct told){"seen", driver->id, .town = driver->town}, state->rides[i]);
        if (state->n_plan > 0 && g_str_equal(state->rides[i]->ride_id, state->plan[0]->ride_id)) {
            task = step_of(state->rides[i]);
        }
    }
    driver->next = state->offer != NULL ? answer_to(driver, state->offer) : task;
    driver->act_ms = clock_steady_ms() + g_rand_int_range(driver->chance, LEAST_STEP_MS, MOST_STEP_MS);
}

struct driver *driver_new(struct crowd *crowd, int number) {
    struct driver *driver = g_new(struct driver, 1);
    *driver = (struct driver){crowd, .town = number % TOWNS,
                              .chance = g_rand_new_with_seed_array((guint32[]){crowd->seed, 0, number}, 3)};
    g_snprintf(driver->id, sizeof driver->id, "soak-driver-%d", number);
    driver->vehicle.position = somewhere_in(driver->town, PARKING_RADIUS_M, driver->chance);
    driver->phone = (struct phone){
        .world = &crowd->world,
        .token = auth_sign(crowd->world.auth, ROLE_DRIVER, driver->id, TOKEN_LIFETIME_S),
        .context = driver,
        .on_state = on_state,
        .reconnect_ms = clock_steady_ms() + g_rand_int_range(driver->chance, 0, 2 * RETRY_AFTER_MS),
    };
    return driver;
}

static void finish(struct driver *driver, enum err err, const Ride *ride) {
    struct task task = driver->in_hand;
    driver->in_hand.kind = NULL;
    int64_t retry_ms = retry_time_ms(err);
    if (retry_ms != 0) {
        driver->act_ms = MIN(driver->act_ms, retry_ms);
    } else if (err == ERR_OK) {
        tell((struct told){task.kind, driver->id, task.ride_id, .town = driver->town}, ride);
        if (g_str_equal(task.kind, "accepted")) {
            driver->crowd->accepted_ms[driver->town] = clock_unix_ms();
        } else if (g_str_equal(task.kind, "completed")) {
            rider_learn_end(driver->crowd, task.ride_id);
        }
    } else if (err != ERR_WRONG_STATE && err != ERR_NOT_FOUND) { /* The ride can go on without the driver. */
        tell_surprise(driver->id, task.ride_id, task.kind);
    }
}

static void on_answered(void *driver, enum err err, const void *reply) {
    finish(driver, err, reply != NULL ? ((const Flagfall__V1__AnswerOfferResponse *)reply)->ride : NULL);
}

static void on_advanced(void *driver, enum err err, const void *ride) {
    finish(driver, err, ride);
}

/* If no new state comes, it does the same again, as a person would whose screen had not changed. */
static void act(struct driver *driver, int64_t now_ms) {
    struct task *task = &driver->in_hand;
    *task = driver->next;
    driver->act_ms = now_ms + AWAIT_STATE_MS;
    if (*task->offer_id != '\0') {
        Flagfall__V1__AnswerOfferRequest answer = FLAGFALL__V1__ANSWER_OFFER_REQUEST__INIT;
        answer.ride_id = task->ride_id;
        answer.offer_id = task->offer_id;
        answer.action = g_str_equal(task->kind, "accepted")
                            ? FLAGFALL__V1__OFFER_ACTION__OFFER_ACTION_ACCEPT
                            : FLAGFALL__V1__OFFER_ACTION__OFFER_ACTION_DECLINE;
        crowd_call(driver->crowd, "AnswerOffer", driver->phone.token, &answer, driver, on_answered);
    } else {
        Flagfall__V1__AdvanceRideRequest advance = FLAGFALL__V1__ADVANCE_RIDE_REQUEST__INIT;
        advance.ride_id = task->ride_id;
        advance.action = task->action;
        crowd_call(driver->crowd, "AdvanceRide", driver->phone.token, &advance, driver, on_advanced);
    }
}

void driver_tick(struct driver *driver, int64_t now_ms) {
    driver->phone.replaced = false; /* It has no other phone, so that was by a stream of its own. */
    phone_tick(&driver->phone, &driver->vehicle, now_ms);
    if (driver->next.kind != NULL && driver->in_hand.kind == NULL && now_ms >= driver->act_ms) {
        act(driver, now_ms);
    }
}

bool driver_is_online(const struct driver *driver) {
    return driver->phone.online;
}
