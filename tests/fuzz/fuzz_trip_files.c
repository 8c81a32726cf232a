/* A CSV file of trips. */
#include "cli/trips/trips.h"
#include "tests/fuzz/support/fuzz.h"

#include <math.h>

static void assert_sound(const struct trip_list *list) {
    size_t skipped = 0;
    for (enum trip_skip reason = 0; reason < TRIP_SKIP_COUNT; reason++) {
        skipped += list->skipped[reason];
    }
    g_assert(list->trips->len > 0 && list->rows_skipped == skipped);
    g_assert(list->rows_read == list->trips->len + skipped);

    int64_t previous_ms = 1;
    for (size_t i = 0; i < list->trips->len; i++) {
        const struct trip *trip = &g_array_index(list->trips, struct trip, i);
        g_assert(point_is_valid(trip->pickup) && point_is_valid(trip->dropoff));
        g_assert(trip->request_ms >= previous_ms && trip->passengers > 0);
        g_assert(trip->duration_s >= 0 && isfinite(trip->duration_s));
        previous_ms = trip->request_ms;
    }
    g_autofree char *description = trip_list_describe(list);
    g_assert(g_utf8_validate(description, -1, NULL) && strchr(description, '\033') == NULL);
}

void fuzz(const uint8_t *bytes, size_t size) {
    if (size >= 4 && memcmp(bytes, "PAR1", 4) == 0) {
        return; /* Arrow decodes Parquet, and is fuzzed by its makers. */
    }
    g_auto(TripList) list = {0};
    enum err err = trips_read(&(struct trip_settings){.path = fuzz_file(bytes, size)}, &list);
    if (err == ERR_OK) {
        assert_sound(&list);
    } else {
        assert_refusal(err, ERR_INVALID);
        g_assert(strchr(err_message(), '\033') == NULL); /* A file cannot steer the terminal. */
    }
}
