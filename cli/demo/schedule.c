#include "cli/demo/schedule.h"

#include <assert.h>

/* Keeps a fleet a little over half busy. The hot spots move with each round. */
enum { ROUND_MS = 30 * 60 * 1000, TRIPS_A_ROUND_FOR_EACH_CAR = 4 };

struct schedule schedule_of(struct trip_list *list) {
    struct schedule schedule = {.list = *list};
    list->trips = NULL;
    return schedule;
}

struct schedule schedule_generate(const GArray *places, size_t drivers, uint32_t seed) {
    struct schedule schedule = {.endless = {.places = (const struct point *)places->data,
                                            .place_count = places->len,
                                            .trip_count = drivers * TRIPS_A_ROUND_FOR_EACH_CAR,
                                            .span_ms = ROUND_MS,
                                            .seed = seed}};
    trips_generate(&schedule.endless, &schedule.list);
    return schedule;
}

void schedule_clear(struct schedule *schedule) {
    trip_list_clear(&schedule->list);
}

bool schedule_is_over(const struct schedule *schedule) {
    return schedule->next == schedule->list.trips->len;
}

static struct trip next_trip(const struct schedule *schedule) {
    return g_array_index(schedule->list.trips, struct trip, schedule->next);
}

static void begin_round(struct schedule *schedule) {
    trip_list_clear(&schedule->list);
    schedule->endless.seed++;
    trips_generate(&schedule->endless, &schedule->list);
    schedule->next = 0;
}

struct trip schedule_take(struct schedule *schedule) {
    assert(!schedule_is_over(schedule));
    struct trip trip = next_trip(schedule);
    int64_t taken_ms = trip.request_ms;
    schedule->next++;
    if (schedule_is_over(schedule) && schedule->endless.places != NULL) {
        begin_round(schedule);
        taken_ms -= ROUND_MS;
    }
    if (!schedule_is_over(schedule)) {
        int64_t gap_ms = next_trip(schedule).request_ms - taken_ms;
        schedule->due_ms += gap_ms > LONGEST_GAP_MS ? SKIPPED_GAP_MS : gap_ms;
    }
    return trip;
}
