#include "services/location-gateway/driver_state.h"

#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"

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

static bool read_visit(const Flagfall__Internal__V1__PlannedVisit *planned, struct visit *out) {
    *out = (struct visit){
        .position = {planned->latitude, planned->longitude},
        .kind = (enum visit_kind)planned->kind,
        .ride = (uint8_t)planned->ride_number,
        .passengers = (uint8_t)planned->passengers,
        .shared = planned->shared,
        .turn = planned->turn,
        .not_before_ms = planned->not_before_unix_ms,
        .latest_ms = planned->latest_unix_ms,
        .max_aboard_ms = planned->max_aboard_ms,
    };
    return out->kind >= VISIT_PICKUP && out->kind <= VISIT_DROP_OFF && point_is_valid(out->position) &&
           planned->ride_number < PLAN_MAX_RIDES;
}

/* NULL if there are none, or one makes no sense. */
static struct visit *read_visits(const DriverSnapshot *snapshot) {
    struct visit *visits = g_new(struct visit, snapshot->n_visits);
    for (size_t i = 0; i < snapshot->n_visits; i++) {
        if (!read_visit(snapshot->visits[i], &visits[i])) {
            g_free(visits);
            return NULL;
        }
    }
    return visits;
}

/* Only a plan that dispatch can use goes to the index. */
static void describe_plan(const DriverSnapshot *snapshot, struct driver_state *state, struct car *car) {
    const Flagfall__V1__DriverState *shown = snapshot->state;
    bool has_room = shown->n_rides < snapshot->max_rides;
    bool can_be_awaited = snapshot->max_rides <= 1 && snapshot->n_visits == 1;
    if (shown->ride != NULL && shown->offer == NULL && (has_room || can_be_awaited)) {
        state->visits = read_visits(snapshot);
    }
    car_set_plan(car, state->visits, state->visits != NULL ? snapshot->n_visits : 0);
    car->has_room = car->has_dropoff && has_room;
    car->has_room_for_two = car_can_take_ride(car) && shown->n_rides + 2 <= snapshot->max_rides;
    car->plan_version = car->has_room ? snapshot->plan_version : 0;

    const Flagfall__V1__Reservation *reservation = shown->next_reservation;
    bool is_reserved = reservation != NULL && read_place(reservation->pickup, &car->reserved_pickup);
    car->reserved_ms = is_reserved ? wire_timestamp_ms(reservation->pickup_time) : 0;
}

static void describe_car(const DriverSnapshot *snapshot, struct driver_state *state, struct car *car) {
    const Flagfall__V1__DriverState *shown = snapshot->state;
    car->on_duty = state->wants_offers =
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
        spans[i].shared = snapshot->rides[i]->shared;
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
        .is_metered = shown->ride != NULL && shown->ride->arrive_time != NULL && shown->ride->fare != NULL &&
                      shown->ride->fare->metered,
        .is_off_work =
            shown->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_OFF_DUTY && shown->ride == NULL,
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
