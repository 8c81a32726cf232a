/* OSRM's answer, to a route, a table and a match. libcurl reads it from a file, so nothing is connected to.
 */
#include "common/base/worker.h"
#include "common/flagfall/routing/match.h"
#include "domain/pricing/price.h"
#include "tests/fuzz/support/fuzz.h"

#include <curl/curl.h>
#include <math.h>

CURLMcode begin(CURLM *connections, CURL *curl) ORIGINAL_OF(curl_multi_add_handle);
CURLMcode read_answer(CURLM *connections, CURL *curl) STANDS_IN_FOR(curl_multi_add_handle);
struct worker *start_no_prober(const char *name, int64_t (*step)(void *), void *context, int64_t dozing_ms)
    STANDS_IN_FOR(worker_start_dozing);
void stop_no_prober(struct worker *worker) STANDS_IN_FOR(worker_stop);

static const struct point drivers[] = {{48.85, 2.35}, {48.86, 2.35}, {48.87, 2.35}}, pickup = {48.84, 2.35};
static const char *answer_path;

CURLMcode read_answer(CURLM *connections, CURL *curl) {
    g_autofree char *url = g_strconcat("file://", answer_path, NULL);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "file");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    return begin(connections, curl);
}

struct worker *start_no_prober(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED int64_t (*step)(void *),
                               G_GNUC_UNUSED void *context, G_GNUC_UNUSED int64_t dozing_ms) {
    return NULL;
}

void stop_no_prober(G_GNUC_UNUSED struct worker *worker) {}

static void ask_for_route(struct router *router) {
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct waypoint));
    struct route route;
    enum err err = router_route(router, pickup, drivers[0], &route, path);
    if (err != ERR_OK) {
        assert_refusal(err, ERR_INVALID);
        return;
    }
    g_assert(route.travel.distance_m >= 0 && route.travel.duration_s >= 0);
    /* The price is the tariff's, and not what is left of an overflow. */
    const struct vehicle_type type = {.usual = {.base = 300, .per_km = 155, .per_minute = 35}};
    struct price price;
    price_trip(&(struct tariff){.round_to = 1}, &(struct trip){&type, .travel = route.travel}, &price);
    g_assert((double)price.total >= (double)type.usual.per_km * route.travel.distance_m / 1000);
    g_assert((double)price.total >= (double)type.usual.per_minute * route.travel.duration_s / 60);

    g_assert(path->len >= 2);
    double elapsed_s = 0;
    for (size_t i = 0; i < path->len; i++) {
        const struct waypoint *waypoint = &g_array_index(path, struct waypoint, i);
        g_assert(point_is_valid(waypoint->position));
        g_assert(waypoint->elapsed_s >= elapsed_s && waypoint->elapsed_s <= route.travel.duration_s);
        elapsed_s = waypoint->elapsed_s;
    }
}

static void ask_for_drive(struct router *router) {
    struct route route;
    if (router_drive(router, drivers[0], pickup, &route, NULL) == ERR_OK) {
        g_assert(route.travel.duration_s >= 0);
    }
}

static void ask_for_match(struct router *router) {
    const struct timed_point fixes[] = {{drivers[0], 1000}, {drivers[1], 61000}, {drivers[2], 121000}};
    g_autoptr(GArray) stretches = NULL;
    if (router_match(router, fixes, G_N_ELEMENTS(fixes), &stretches) != ERR_OK) {
        return;
    }
    int64_t time_ms = fixes[0].unix_ms;
    for (size_t i = 0; i < stretches->len; i++) {
        const GArray *points = g_array_index(stretches, struct stretch, i).points;
        g_assert(g_array_index(points, struct timed_point, 0).unix_ms == time_ms);
        time_ms = g_array_index(points, struct timed_point, points->len - 1).unix_ms;
        for (size_t j = 0; j < points->len; j++) {
            g_assert(point_is_valid(g_array_index(points, struct timed_point, j).position));
        }
    }
    g_assert(time_ms == fixes[2].unix_ms);
}

void fuzz(const uint8_t *bytes, size_t size) {
    answer_path = fuzz_file(bytes, size);
    struct router *router = router_new(
        &(struct router_settings){.osrm_url = "http://127.0.0.1:1", .timeout_ms = 60000, .max_snap_m = 500});
    ask_for_route(router);
    ask_for_drive(router);
    ask_for_match(router);
    router_free(router);
}
