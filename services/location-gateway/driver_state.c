#include "services/location-gateway/driver_state.h"

#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "domain/plan/plan.h"

void driver_state_clear(struct driver_state *state) {
    g_free(state->rides);
    g_free(state->visits);
    g_free(state->features);
    g_free(state->packed.data);
    *state = (struct driver_state){0};
}

static bool read_place(const Flagfall__V1__Place *place, struct point *out) {
    return place != NULL && wire_read_point(place->location, "place", out) == ERR_OK;
}

static int64_t booked_pickup_ms(const Flagfall__V1__DriverState *shown, const char *ride_id) {
    for (size_t i = 0; i < shown->n_rides; i++) {
        if (strcmp(shown->rides[i]->ride_id, ride_id) == 0 && shown->rides[i]->fare != NULL) {
            return wire_timestamp_ms(shown->rides[i]->fare->pickup_time);
        }
    }
    return 0;
}

/* NULL if there are none, or one makes no sense. */
static struct car_visit *read_visits(const Flagfall__V1__DriverState *shown) {
    struct car_visit *visits = g_new0(struct car_visit, shown->n_plan);
    for (size_t i = 0; i < shown->n_plan; i++) {
        const Flagfall__V1__Visit *visit = shown->plan[i];
        int kind = visits[i].kind = (int)visit->kind;
        if (kind < VISIT_PICKUP || kind > VISIT_DROP_OFF || !read_place(visit->place, &visits[i].position)) {
            g_free(visits);
            return NULL;
        }
        visits[i].not_before_ms = kind == VISIT_PICKUP ? booked_pickup_ms(shown, visit->ride_id) : 0;
    }
    return visits;
}

/* Only a plan that dispatch can use goes to the index. */
static void describe_plan(const DriverSnapshot *snapshot, struct driver_state *state, struct car *car) {
    const Flagfall__V1__DriverState *shown = snapshot->state;
    bool has_room = shown->n_rides < snapshot->max_rides;
    bool can_be_awaited = snapshot->max_rides <= 1 && shown->n_plan == 1;
    if (shown->ride != NULL && shown->offer == NULL && (has_room || can_be_awaited)) {
        state->visits = read_visits(shown);
    }
    car->has_dropoff = state->visits != NULL;
    car->has_room = car->has_dropoff && has_room;
    car->visits = state->visits;
    car->visit_count = car->has_dropoff ? shown->n_plan - 1 : 0;
    car->dropoff = car->has_dropoff ? state->visits[car->visit_count].position : (struct point){0};
    car->plan_version = car->has_room ? snapshot->plan_version : 0;

    const Flagfall__V1__Reservation *reservation = shown->next_reservation;
    bool is_reserved = reservation != NULL && read_place(reservation->pickup, &car->reserved_pickup);
    car->reserved_ms = is_reserved ? wire_timestamp_ms(reservation->pickup_time) : 0;
}

static void describe_car(const DriverSnapshot *snapshot, struct driver_state *state, struct car *car) {
    const Flagfall__V1__DriverState *shown = snapshot->state;
    car->on_duty =
        shown->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_AVAILABLE && !snapshot->suspended;
    car->engaged = shown->offer != NULL || shown->ride != NULL;
    car->vehicle_kind = car_vehicle_kind(snapshot->vehicle_type);
    car->seats = (uint8_t)snapshot->seats;
    car->rating = snapshot->rating;
    car->features = state->features = g_new(uint32_t, snapshot->n_features);
    for (car->feature_count = 0; car->feature_count < snapshot->n_features; car->feature_count++) {
        state->features[car->feature_count] = car_feature_code(snapshot->features[car->feature_count]);
    }
    describe_plan(snapshot, state, car);
}

static struct ride_span *copy_rides(const DriverSnapshot *snapshot) {
    struct ride_span *spans = g_new(struct ride_span, snapshot->n_rides);
    for (size_t i = 0; i < snapshot->n_rides; i++) {
        g_strlcpy(spans[i].ride_id, snapshot->rides[i]->ride_id, UUID_SIZE);
        spans[i].accept_ms = snapshot->rides[i]->accept_unix_ms;
        spans[i].end_ms = snapshot->rides[i]->end_unix_ms;
    }
    return spans;
}

bool driver_state_update(struct driver_state *state, const DriverSnapshot *snapshot, struct car *car) {
    const Flagfall__V1__DriverState *shown = snapshot->state;
    if (shown == NULL || (state->known && shown->version <= state->version)) {
        return false;
    }
    driver_state_clear(state);
    *state = (struct driver_state){
        .known = true,
        .version = shown->version,
        .offer_expire_ms = snapshot->offer_expire_unix_ms,
        .rides = copy_rides(snapshot),
        .ride_count = snapshot->n_rides,
        .packed.data = g_malloc(protobuf_c_message_get_packed_size(&shown->base)),
    };
    state->packed.len = protobuf_c_message_pack(&shown->base, state->packed.data);
    g_strlcpy(state->offer_id, shown->offer != NULL ? shown->offer->offer_id : "", UUID_SIZE);
    g_strlcpy(state->ride_id, shown->ride != NULL ? shown->ride->ride_id : "", UUID_SIZE);
    describe_car(snapshot, state, car);
    return true;
}

Flagfall__V1__DriverState *driver_state_message(const struct driver_state *state, struct arena *arena,
                                                int32_t ping_interval_ms, int64_t now_ms) {
    Flagfall__V1__DriverState *message =
        wire_unpack(arena, &flagfall__v1__driver_state__descriptor, state->packed.data, state->packed.len);
    message->ping_interval = wire_duration(arena, ping_interval_ms);
    if (message->offer != NULL) {
        message->offer->time_to_answer = wire_duration(arena, MAX(state->offer_expire_ms - now_ms, 0));
    }
    return message;
}
