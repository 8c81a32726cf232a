/* A DriverSnapshot from Redis or the ride service, into the gateway's copy and on to the phone. */
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/location-gateway/driver_state.h"
#include "tests/fuzz/support/fuzz.h"

void fuzz(const uint8_t *bytes, size_t size) {
    g_auto(Arena) arena = {0};
    const DriverSnapshot *snapshot =
        wire_unpack(&arena, &flagfall__internal__v1__driver_snapshot__descriptor, bytes, size);
    struct driver_state state = {0};
    struct car car = {0};
    if (snapshot == NULL || !driver_state_update(&state, snapshot, &car)) {
        return;
    }
    g_assert(!driver_state_update(&state, snapshot, &car)); /* A repeat is no news. */
    g_assert(!car.has_dropoff || (car.engaged && point_is_valid(car.dropoff)));
    g_assert(!car.has_room || (car.has_dropoff && snapshot->state->offer == NULL));
    g_assert(!car.on_duty || !snapshot->suspended);
    g_assert(strlen(ping_stamp(state.rides, state.ride_count, FUZZ_NOW_MS).ride_id) < UUID_SIZE);

    const Flagfall__V1__DriverState *shown = driver_state_message(&state, &arena, 4000, FUZZ_NOW_MS);
    g_assert(shown->version == snapshot->state->version);
    g_assert(car.engaged == (shown->offer != NULL || shown->ride != NULL));
    g_assert(shown->offer == NULL || wire_duration_ms(shown->offer->time_to_answer) >= 0);
    driver_state_clear(&state);
}
