#include "cli/replay/run.h"

#include "cli/replay/fleet.h"
#include "cli/replay/sample.h"
#include "domain/dispatch/crowd.h"

#include <assert.h>
#include <math.h>

/* What a pickup takes if dispatch saw a route and there is none. */
enum { LOST_DRIVER_S = 86400 };

struct rider {
    struct request request; /* First, so that a choice leads back to its rider. */
    size_t journey;
};

struct simulation {
    struct run *run;
    const struct day *day;
    struct fleet *fleet;
    struct city city;
    const struct roads *truth;

    int64_t now_ms;
    size_t booked;      /* How many of the day's journeys. */
    GPtrArray *waiting; /* Of riders, which it owns. */
};

static void rider_free(void *pointer) {
    struct rider *rider = pointer;
    request_clear(&rider->request);
    g_free(rider);
}

static void take_bookings(struct simulation *sim) {
    const struct day *day = sim->day;
    for (; sim->booked < day->count && day->journeys[sim->booked].request_ms <= sim->now_ms; sim->booked++) {
        const struct journey *journey = &day->journeys[sim->booked];
        struct rider *rider = g_new(struct rider, 1);
        rider->journey = sim->booked;
        rider->request = (struct request){
            .pickup = journey->pickup,
            .booked_ms = journey->request_ms,
            .received_ms = journey->request_ms,
            .deadline_ms = journey->request_ms + sim->run->deadline_ms,
        };
        g_ptr_array_add(sim->waiting, rider);
    }
    sim->run->booked = sim->booked;
}

static void dismiss_riders(struct simulation *sim) {
    for (unsigned i = sim->waiting->len; i-- > 0;) {
        const struct rider *rider = sim->waiting->pdata[i];
        if (sim->run->served[rider->journey] || rider->request.deadline_ms <= sim->now_ms) {
            g_ptr_array_remove_index(sim->waiting, i);
        }
    }
}

static void serve(struct simulation *sim, const struct rider *rider, const struct candidate *offer) {
    struct run *run = sim->run;
    const struct journey *journey = &sim->day->journeys[rider->journey];
    double delay_s = (double)(sim->now_ms - journey->request_ms) / 1000;
    double drive_s =
        run->rules.travel_scale * roads_seconds(sim->truth, offer->car->position, false, journey->pickup);
    drive_s = fmin(drive_s, LOST_DRIVER_S);
    fleet_send(sim->fleet, offer->car, journey, sim->now_ms + llround(drive_s * 1000));

    run->served[rider->journey] = true;
    sample_add(run->offer_delays_s, delay_s);
    sample_add(run->waits_s, delay_s + drive_s);
    run->empty_s += drive_s;
    run->loaded_s += journey->drive_s;
}

/* The clock moves as the matcher's does: a tick between rounds, and none after a crowded one. */
static void play_round(struct simulation *sim) {
    const struct dispatch_rules *rules = &sim->run->rules;
    if (sim->waiting->len == 0) {
        sim->now_ms = sim->day->journeys[sim->booked].request_ms + rules->tick_ms;
    }
    take_bookings(sim);
    dismiss_riders(sim);
    fleet_advance(sim->fleet, sim->now_ms);

    g_autoptr(GPtrArray) weighed =
        crowd_thin(rules, (struct request *const *)sim->waiting->pdata, sim->waiting->len, sim->now_ms, 0);
    g_auto(Round) round = {0};
    enum err err = round_decide(rules, &sim->city, (struct request *const *)weighed->pdata, weighed->len,
                                sim->now_ms, &round);
    assert(err == ERR_OK); /* Only a search can fail, and the fleet's cannot. */
    for (const struct choice *choice = round.choices; choice < round.choices + round.ride_count; choice++) {
        if (choice_offer(choice) != NULL) {
            serve(sim, (const struct rider *)choice->request, choice_offer(choice));
        }
    }
    dismiss_riders(sim);
    sim->now_ms += round.crowded ? 0 : rules->tick_ms;
}

void run_simulate(struct run *run, const struct day *day, const struct roads *roads,
                  const struct roads *truth) {
    run->served = g_new0(bool, day->count);
    run->waits_s = sample_new();
    run->offer_delays_s = sample_new();

    g_autoptr(Fleet) fleet = fleet_new(day, &run->rules, run->drivers, run->seed);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(rider_free);
    struct simulation sim = {
        .run = run,
        .day = day,
        .fleet = fleet,
        .city = {.context = fleet, .find_cars = fleet_find_cars, .roads = *roads},
        .truth = truth,
        .waiting = waiting,
    };
    while (sim.booked < day->count || waiting->len > 0) {
        play_round(&sim);
    }
    sample_sort(run->waits_s);
    sample_sort(run->offer_delays_s);
}

void run_clear(struct run *run) {
    g_clear_pointer(&run->served, g_free);
    g_clear_pointer(&run->waits_s, g_array_unref);
    g_clear_pointer(&run->offer_delays_s, g_array_unref);
}

struct run_figures run_figures(const struct run *run, const struct day *day) {
    double driving_s = run->empty_s + run->loaded_s;
    return (struct run_figures){
        .served = run->waits_s->len,
        .served_share = (double)run->waits_s->len / (double)day->count,
        .mean_wait_s = sample_mean(run->waits_s),
        .median_wait_s = sample_quantile(run->waits_s, 0.5),
        .p90_wait_s = sample_quantile(run->waits_s, 0.9),
        .mean_offer_delay_s = sample_mean(run->offer_delays_s),
        .empty_share = driving_s > 0 ? run->empty_s / driving_s : NAN,
    };
}
