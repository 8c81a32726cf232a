#include "cli/demo/stands.h"

#include "cli/demo/interrupt.h"

/* After so many pickups off the map, cars share the stands found so far. */
enum { MOST_MISSES = 1000 };

enum err stands_choose(struct router *router, const GArray *trips, size_t count, uint32_t seed,
                       GArray *stands) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct waypoint));
    for (size_t misses = 0; stands->len < count && misses < MOST_MISSES;) {
        TRY(interrupts_check());
        struct point pickup =
            g_array_index(trips, struct trip, g_rand_int_range(random, 0, (gint32)trips->len)).pickup;
        struct route route;
        if (router_route(router, pickup, pickup, &route, path) == ERR_OK) {
            g_array_append_val(stands, g_array_index(path, struct waypoint, 0).position);
        } else {
            misses++;
        }
    }
    size_t found = stands->len;
    if (found == 0) {
        return FAIL(ERR_INVALID, "TRIPS_OFF_MAP", "none of %d pickups drawn at random is near a road",
                    MOST_MISSES);
    }
    while (stands->len < count) {
        struct point shared = g_array_index(stands, struct point, stands->len - found);
        g_array_append_val(stands, shared);
    }
    return ERR_OK;
}
