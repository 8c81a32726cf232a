/* A record of ride.requests, into the matcher's waiting rides and through a round with one car nearby. */
#include "common/flagfall/dispatch/settings.h"
#include "common/wire/wire.h"
#include "domain/dispatch/decide.h"
#include "services/matching/waiting.h"
#include "tests/fuzz/support/fuzz.h"

enum { PARTITION = 3, OFFSET = 70, ROUNDS = 3 };

static enum err find_the_car(void *context, const struct car_search *search, const struct car **cars,
                             size_t *count) {
    struct car *car = context;
    g_assert(point_is_valid(search->center));
    car->position = search->center;
    cars[0] = car;
    *count = search->accepts(car, search->context);
    return ERR_OK;
}

static double take_a_minute(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct point from,
                            G_GNUC_UNUSED bool driving, G_GNUC_UNUSED struct point to) {
    return 60;
}

static void dispatch(struct request *request, const Flagfall__Events__V1__DispatchRequest *message) {
    struct dispatch_rules rules = {.policy = POLICY_LOOKAHEAD, .max_pickup_s = 1800, .travel_scale = 1};
    const struct setting_table tables[] = {{dispatch_setting_rows, &rules, .flags_only = true}, {0}};
    g_assert(settings_parse(&(struct command_line){.tables = tables}, 0, NULL) == ERR_OK);
    struct car car = {"car-1",
                      .seen_ms = FUZZ_NOW_MS,
                      .ping_interval_ms = 4000,
                      .on_duty = true,
                      .vehicle_kind = car_vehicle_kind("standard"),
                      .seats = 4};
    struct city city = {&car, find_the_car, {.seconds = take_a_minute}};

    bool fits = car_vehicle_kind(message->vehicle_type) == car.vehicle_kind &&
                message->passengers <= car.seats && message->n_needs == 0;
    for (size_t i = 0; i < message->n_refused_driver_ids; i++) {
        fits &= strcmp(message->refused_driver_ids[i], car.driver_id) != 0;
    }
    bool offered = false;
    for (int64_t i = 0; i < ROUNDS && !offered; i++) {
        g_auto(Round) round = {0};
        g_assert(round_decide(&rules, &city, &request, 1, FUZZ_NOW_MS + i * rules.tick_ms, &round) == ERR_OK);
        offered = choice_offer(&round.choices[0]) != NULL;
    }
    g_assert(offered == fits);
}

void fuzz(const uint8_t *bytes, size_t size) {
    g_auto(Arena) arena = {0};
    const Flagfall__Events__V1__DispatchRequest *message =
        wire_unpack(&arena, &flagfall__events__v1__dispatch_request__descriptor, bytes, size);
    struct waiting *waiting = waiting_new();
    for (int64_t delivery = 0; delivery < 2; delivery++) {
        enum err err = waiting_add(waiting, message, PARTITION, OFFSET + delivery, FUZZ_NOW_MS);
        if (err != ERR_OK) {
            assert_refusal(err, ERR_INVALID);
        }
        g_assert(waiting_rides(waiting)->len == (err == ERR_OK && message->deadline_unix_ms > FUZZ_NOW_MS));
    }
    if (waiting_rides(waiting)->len > 0) {
        struct waiting_ride *ride = waiting_rides(waiting)->pdata[0];
        g_assert_cmpstr(ride->ride_id, ==, message->ride_id);
        g_assert(waiting_resume_offset(waiting, PARTITION, OFFSET + 2) == OFFSET);
        dispatch(&ride->request, message);
        waiting_sweep(waiting, ride->request.deadline_ms);
    }
    g_assert(waiting_resume_offset(waiting, PARTITION, OFFSET + 2) == OFFSET + 2);
    waiting_free(waiting);
}
