#include "cli/replay/figures.h"

#include "cli/replay/sample.h"
#include "common/flagfall/geo/cell.h"

#include <math.h>

enum { AREA_LEVEL = 13, AREA_LEAST_REQUESTS = 50 };

struct area {
    cell_id cell; /* First, so that an area is its own key. */
    size_t requested, served;
};

static double share_of(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

static double worst_area_served_share(const struct run *run, const struct day *day) {
    g_autoptr(GHashTable) areas = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (size_t i = 0; i < day->count; i++) {
        struct area key = {.cell = cell_at(day->journeys[i].pickup, AREA_LEVEL)};
        struct area *area = g_hash_table_lookup(areas, &key);
        if (area == NULL) {
            area = g_memdup2(&key, sizeof key);
            g_hash_table_add(areas, area);
        }
        area->requested++;
        area->served += run->served[i];
    }
    double worst = NAN;
    GHashTableIter each;
    g_hash_table_iter_init(&each, areas);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        const struct area *area = key;
        if (area->requested >= AREA_LEAST_REQUESTS) {
            worst = fmin(worst, share_of((double)area->served, (double)area->requested));
        }
    }
    return worst;
}

struct run_figures run_figures(const struct run *run, const struct day *day) {
    size_t served = 0, booked_ahead = 0;
    for (size_t i = 0; i < day->count; i++) {
        served += run->served[i];
        booked_ahead += day->journeys[i].is_ahead;
    }
    return (struct run_figures){
        .served = served,
        .booked_ahead = booked_ahead,
        .served_share = share_of((double)served, (double)day->count),
        .worst_area_served_share = worst_area_served_share(run, day),
        .ahead_on_time_share = share_of((double)run->ahead_on_time, (double)booked_ahead),
        .mean_wait_s = sample_mean(run->waits_s),
        .median_wait_s = sample_quantile(run->waits_s, 0.5),
        .p90_wait_s = sample_quantile(run->waits_s, 0.9),
        .mean_offer_delay_s = sample_mean(run->offer_delays_s),
        .empty_share = share_of(run->empty_s, run->empty_s + run->loaded_s),
    };
}
