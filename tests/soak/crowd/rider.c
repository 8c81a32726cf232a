/* A rider who gets a quote, books it with one key until that is answered, and sees the ride to its end. */
#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "tests/soak/crowd/told.h"

enum { TOWN_RADIUS_M = 150, POLL_MS = 5000, AWAIT_PAYMENT_MS = 1500, CANCELS_WITHIN_MS = 1500 };
enum { BY_CARD_PERCENT = 10, SHARES_PERCENT = 25, CANCELS_PERCENT = 3, WATCHES_PERCENT = 5 };

struct rider {
    struct crowd *crowd;
    char id[SUBJECT_SIZE], *token;
    int town;
    GRand *chance;

    void (*next)(struct rider *rider); /* NULL while idle. */
    int64_t act_ms;
    bool is_calling;

    struct point pickup, destination;
    bool by_card, shares, watches;
    int64_t cancels_after_ms; /* 0 for never. */
    char fare_id[UUID_SIZE], ride_id[UUID_SIZE];
};

struct rider *rider_new(struct crowd *crowd, int number) {
    struct rider *rider = g_new(struct rider, 1);
    *rider = (struct rider){crowd, .town = number % TOWNS,
                            .chance = g_rand_new_with_seed_array((guint32[]){crowd->seed, 1, number}, 3)};
    g_snprintf(rider->id, sizeof rider->id, "soak-rider-%d", number);
    rider->token = auth_sign(crowd->world.auth, ROLE_RIDER, rider->id, TOKEN_LIFETIME_S);
    g_queue_push_tail(&crowd->idle_riders, rider);
    return rider;
}

static void plan(struct rider *rider, void (*next)(struct rider *rider), int64_t after_ms) {
    rider->next = next;
    rider->act_ms = clock_steady_ms() + after_ms;
}

static void go_home(struct rider *rider) {
    g_hash_table_remove(rider->crowd->riding, rider->ride_id);
    *rider->ride_id = '\0';
    rider->next = NULL;
    g_queue_push_tail(&rider->crowd->idle_riders, rider);
}

static void call(struct rider *rider, const char *method, const void *message,
                 void (*on_done)(void *context, enum err err, const void *reply)) {
    rider->is_calling = true;
    crowd_call(rider->crowd, method, rider->token, message, rider, on_done);
}

/* If not, the rider will try again or give up. Nothing that a rider asks here may be refused. */
static bool has_succeeded(struct rider *rider, enum err err, const char *method) {
    rider->is_calling = false;
    rider->act_ms = retry_time_ms(err);
    if (err != ERR_OK && rider->act_ms == 0) {
        tell_surprise(rider->id, rider->ride_id, method);
        go_home(rider);
    }
    return err == ERR_OK;
}

static void look(struct rider *rider);

static void on_looked(void *context, enum err err, const void *reply) {
    struct rider *rider = context;
    const Ride *ride = reply;
    if (!has_succeeded(rider, err, "GetRide")) {
        return;
    }
    tell((struct told){"seen", rider->id, .town = rider->town}, ride);
    bool is_paying =
        ride->payment_state == FLAGFALL__V1__PAYMENT_STATE__PAYMENT_STATE_PENDING && !ride->bill_held;
    plan(rider, !ride->ended || is_paying ? look : go_home,
         !ride->ended ? POLL_MS : is_paying * AWAIT_PAYMENT_MS);
}

static void look(struct rider *rider) {
    Flagfall__V1__GetRideRequest request = FLAGFALL__V1__GET_RIDE_REQUEST__INIT;
    request.ride_id = rider->ride_id;
    call(rider, "GetRide", &request, on_looked);
}

void rider_learn_end(struct crowd *crowd, const char *ride_id) {
    struct rider *rider = g_hash_table_lookup(crowd->riding, ride_id);
    if (rider != NULL && !rider->is_calling) {
        plan(rider, rider->by_card ? look : go_home, rider->by_card ? AWAIT_PAYMENT_MS : 0);
    }
}

static void on_cancelled(void *context, enum err err, const void *ride) {
    struct rider *rider = context;
    bool is_too_late = err == ERR_WRONG_STATE;
    if (has_succeeded(rider, is_too_late ? ERR_OK : err, "CancelRide")) {
        if (!is_too_late) {
            tell((struct told){"cancelled", rider->id, .town = rider->town}, ride);
        }
        plan(rider, is_too_late ? look : go_home, 0);
    }
}

static void cancel(struct rider *rider) {
    Flagfall__V1__CancelRideRequest request = FLAGFALL__V1__CANCEL_RIDE_REQUEST__INIT;
    request.ride_id = rider->ride_id;
    call(rider, "CancelRide", &request, on_cancelled);
}

static void on_watch_message(void *context, const void *message) {
    const struct rider *rider = context;
    const Flagfall__V1__WatchRideResponse *response = message;
    if (response->kind_case == FLAGFALL__V1__WATCH_RIDE_RESPONSE__KIND_RIDE) {
        tell((struct told){"seen", rider->id, .town = rider->town}, response->ride);
    }
}

static void on_watch_closed(void *context, enum err err) {
    if (err != ERR_OK && retry_time_ms(err) == 0) {
        tell_surprise(((const struct rider *)context)->id, "", "WatchRide");
    }
}

static void watch(struct rider *rider) {
    static const struct rpc_client_handlers handlers = {on_watch_message, on_watch_closed};
    struct world *world = &rider->crowd->world;
    Flagfall__V1__WatchRideRequest message = FLAGFALL__V1__WATCH_RIDE_REQUEST__INIT;
    message.ride_id = rider->ride_id;
    struct rpc_request request = {&flagfall__v1__ride_service__descriptor, "WatchRide", rider->token,
                                  .message = &message};
    rpc_client_open(world->ride_service, world->loop, &request, rider, &handlers);
}

static void on_booked(void *context, enum err err, const void *reply) {
    struct rider *rider = context;
    const Ride *ride = reply;
    if (!has_succeeded(rider, err, "RequestRide")) {
        return;
    }
    tell((struct told){"requested", rider->id, .town = rider->town, .detail = rider->fare_id}, ride);
    g_strlcpy(rider->ride_id, ride->ride_id, sizeof rider->ride_id);
    g_hash_table_insert(rider->crowd->riding, rider->ride_id, rider);
    if (rider->watches) {
        watch(rider);
    }
    plan(rider, rider->cancels_after_ms > 0 ? cancel : look,
         rider->cancels_after_ms > 0 ? rider->cancels_after_ms : POLL_MS);
}

static void book(struct rider *rider) {
    Flagfall__V1__RequestRideRequest request = FLAGFALL__V1__REQUEST_RIDE_REQUEST__INIT;
    request.fare_id = request.idempotency_key = rider->fare_id;
    request.payment_method = rider->by_card ? FLAGFALL__V1__PAYMENT_METHOD__PAYMENT_METHOD_CARD
                                            : FLAGFALL__V1__PAYMENT_METHOD__PAYMENT_METHOD_CASH;
    call(rider, "RequestRide", &request, on_booked);
}

static void on_quoted(void *context, enum err err, const void *reply) {
    struct rider *rider = context;
    if (has_succeeded(rider, err, "QuoteFare")) {
        g_strlcpy(rider->fare_id, ((const Flagfall__V1__Fare *)reply)->fare_id, sizeof rider->fare_id);
        plan(rider, book, 0);
    }
}

static void quote(struct rider *rider) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__Place pickup = FLAGFALL__V1__PLACE__INIT, destination = FLAGFALL__V1__PLACE__INIT;
    pickup.location = wire_lat_lng(&arena, rider->pickup);
    destination.location = wire_lat_lng(&arena, rider->destination);
    Flagfall__V1__QuoteFareRequest request = FLAGFALL__V1__QUOTE_FARE_REQUEST__INIT;
    request.pickup = &pickup;
    request.destination = &destination;
    request.shared = rider->shares;
    call(rider, "QuoteFare", &request, on_quoted);
}

static bool happens(struct rider *rider, int percent) {
    return g_rand_int_range(rider->chance, 0, 100) < percent;
}

void rider_set_out(struct rider *rider) {
    rider->by_card = happens(rider, BY_CARD_PERCENT);
    rider->shares = happens(rider, SHARES_PERCENT);
    rider->watches = happens(rider, WATCHES_PERCENT);
    rider->cancels_after_ms =
        happens(rider, CANCELS_PERCENT) ? g_rand_int_range(rider->chance, 1, CANCELS_WITHIN_MS) : 0;
    rider->pickup = somewhere_in(rider->town, TOWN_RADIUS_M, rider->chance);
    /* A card is charged only for a trip that the car's fixes bear out. */
    rider->destination =
        rider->by_card ? rider->pickup : somewhere_in(rider->town, TOWN_RADIUS_M, rider->chance);
    plan(rider, quote, 0);
}

void rider_tick(struct rider *rider, int64_t now_ms) {
    if (rider->next != NULL && !rider->is_calling && now_ms >= rider->act_ms) {
        rider->next(rider);
    }
}
