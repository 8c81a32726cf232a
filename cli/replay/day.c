#include "cli/replay/day.h"

#include "cli/replay/sample.h"
#include "cli/stack/terminal.h"
#include "common/base/lock.h"
#include "common/base/pool.h"

#include <math.h>
#include <stdatomic.h>

enum { ROUTING_THREADS = 4, PROGRESS_EVERY = 256 };

struct routing {
    const struct roads *truth;
    const GArray *trips;
    float *seconds;
    _Atomic size_t next;
};

static void route_trips(void *context) {
    static pthread_mutex_t terminal = PTHREAD_MUTEX_INITIALIZER;
    struct routing *routing = context;
    for (size_t i = routing->next++; i < routing->trips->len; i = routing->next++) {
        const struct trip *trip = &g_array_index(routing->trips, struct trip, i);
        routing->seconds[i] = (float)roads_seconds(routing->truth, trip->pickup, false, trip->dropoff);
        if (i % PROGRESS_EVERY == 0) {
            LOCKED(&terminal);
            terminal_progress("Routing the trips: %zu of %u", i, routing->trips->len);
        }
    }
}

static double fit_travel_scale(const struct trip *trips, const float *routed_s, size_t count) {
    g_autoptr(GArray) recorded = sample_new();
    g_autoptr(GArray) routed = sample_new();
    for (size_t i = 0; i < count; i++) {
        if (trips[i].duration_s > 0 && routed_s[i] > 0 && isfinite(routed_s[i])) {
            sample_add(recorded, trips[i].duration_s);
            sample_add(routed, routed_s[i]);
        }
    }
    sample_sort(recorded);
    sample_sort(routed);
    return routed->len == 0 ? 1 : sample_quantile(recorded, 0.5) / sample_quantile(routed, 0.5);
}

enum err day_prepare(const struct trip_list *list, const struct roads *truth, struct day *out) {
    struct trip *trips = (struct trip *)list->trips->data;
    size_t count = list->trips->len;
    g_autofree float *routed_s = g_new0(float, count);
    struct pool *pool = pool_new("routing", ROUTING_THREADS, ROUTING_THREADS);
    pool_run_copies(pool, ROUTING_THREADS, route_trips,
                    &(struct routing){truth, list->trips, .seconds = routed_s});
    pool_free(pool);

    *out = (struct day){
        .journeys = g_new(struct journey, count),
        .travel_scale = fit_travel_scale(trips, routed_s, count),
    };
    for (size_t i = 0; i < count; i++) {
        if (isfinite(routed_s[i])) {
            out->journeys[out->count++] = (struct journey){trips[i].request_ms, trips[i].pickup,
                                                           trips[i].dropoff, routed_s[i] * out->travel_scale};
        }
    }
    out->off_map = count - out->count;
    if (out->count == 0) {
        return FAIL(
            ERR_INVALID, "TRIPS_OFF_MAP",
            "none of the %zu trips lies on the map. The first starts at latitude %.5f, longitude %.5f: "
            "give a --map that covers it, and check that those two are not swapped",
            count, trips[0].pickup.lat_deg, trips[0].pickup.lng_deg);
    }
    return ERR_OK;
}

void day_clear(struct day *day) {
    g_clear_pointer(&day->journeys, g_free);
}

size_t day_peak_trips(const struct day *day) {
    g_autoptr(GArray) ends_ms = sample_new();
    for (size_t i = 0; i < day->count; i++) {
        sample_add(ends_ms, (double)day->journeys[i].request_ms + day->journeys[i].drive_s * 1000);
    }
    sample_sort(ends_ms);

    size_t peak = 1, ended = 0;
    for (size_t i = 0; i < day->count; i++) {
        while (ended < i && g_array_index(ends_ms, double, ended) <= (double)day->journeys[i].request_ms) {
            ended++;
        }
        peak = MAX(peak, i + 1 - ended);
    }
    return peak;
}
