#include "cli/replay/day.h"

#include "cli/replay/sample.h"
#include "cli/stack/terminal.h"
#include "common/base/lock.h"
#include "common/base/pool.h"

#include <math.h>
#include <stdatomic.h>

enum { ROUTING_THREADS = 4, PROGRESS_EVERY = 256 };

struct routing {
    const struct truth *truth;
    const GArray *trips;
    struct travel *drives;
    _Atomic size_t next;
};

static void route_trips(void *context) {
    static pthread_mutex_t terminal = PTHREAD_MUTEX_INITIALIZER;
    struct routing *routing = context;
    for (size_t i = routing->next++; i < routing->trips->len; i = routing->next++) {
        const struct trip *trip = &g_array_index(routing->trips, struct trip, i);
        routing->drives[i] = routing->truth->drive(routing->truth->context, trip->pickup, trip->dropoff);
        if (i % PROGRESS_EVERY == 0) {
            LOCKED(&terminal);
            terminal_progress("Routing the trips: %zu of %u", i, routing->trips->len);
        }
    }
}

static double fit_travel_scale(const struct trip *trips, const struct travel *drives, size_t count) {
    g_autoptr(GArray) recorded = sample_new();
    g_autoptr(GArray) routed = sample_new();
    for (size_t i = 0; i < count; i++) {
        if (trips[i].duration_s > 0 && drives[i].duration_s > 0 && isfinite(drives[i].duration_s)) {
            sample_add(recorded, trips[i].duration_s);
            sample_add(routed, drives[i].duration_s);
        }
    }
    sample_sort(recorded);
    sample_sort(routed);
    return routed->len == 0 ? 1 : sample_quantile(recorded, 0.5) / sample_quantile(routed, 0.5);
}

enum err day_prepare(const struct trip_list *list, const struct truth *truth, struct day *out) {
    struct trip *trips = (struct trip *)list->trips->data;
    size_t count = list->trips->len;
    g_autofree struct travel *drives = g_new0(struct travel, count);
    struct pool *pool = pool_new("routing", ROUTING_THREADS, ROUTING_THREADS);
    pool_run_copies(pool, ROUTING_THREADS, route_trips,
                    &(struct routing){truth, list->trips, .drives = drives});
    pool_free(pool);

    *out = (struct day){
        .journeys = g_new(struct journey, count),
        .travel_scale = fit_travel_scale(trips, drives, count),
    };
    for (size_t i = 0; i < count; i++) {
        if (isfinite(drives[i].duration_s)) {
            out->journeys[out->count++] =
                (struct journey){trips[i].request_ms,  trips[i].pickup,
                                 trips[i].dropoff,     drives[i].duration_s * out->travel_scale,
                                 drives[i].distance_m, .passengers = trips[i].passengers};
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

void day_book_ahead(struct day *day, double share, uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(~seed); /* The fleet draws from `seed` itself. */
    for (size_t i = 0; i < day->count; i++) {
        day->journeys[i].is_ahead = g_rand_double(random) < share;
    }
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
