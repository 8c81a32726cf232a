#include "cli/replay/day.h"

#include "cli/replay/sample.h"
#include "cli/stack/terminal.h"

#include <math.h>

enum { TRIPS_AT_ONCE = 256 };

static void route_trips(const struct roads *roads, struct trip *trips, size_t count, float *seconds) {
    for (size_t first = 0; first < count; first += TRIPS_AT_ONCE) {
        terminal_progress("Routing the trips: %zu of %zu", first, count);
        struct travel_table tables[TRIPS_AT_ONCE];
        size_t length = MIN(count - first, TRIPS_AT_ONCE);
        for (size_t i = 0; i < length; i++) {
            struct trip *trip = &trips[first + i];
            tables[i] =
                (struct travel_table){&trip->pickup, &trip->dropoff, 1, 1, .seconds = &seconds[first + i]};
        }
        roads->fill_tables(roads->context, tables, length);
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

enum err day_prepare(const struct trip_list *list, const struct roads *roads, struct day *out) {
    struct trip *trips = (struct trip *)list->trips->data;
    size_t count = list->trips->len;
    g_autofree float *routed_s = g_new0(float, count);
    route_trips(roads, trips, count, routed_s);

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
