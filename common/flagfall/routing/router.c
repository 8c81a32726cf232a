#include "common/flagfall/routing/router.h"

#include "common/flagfall/routing/internal.h"

const struct setting router_setting_rows[] = {
    {"osrm-url", SETTING_SECRET, offsetof(struct router_settings, osrm_url), "",
     .help = "OSRM's address, such as http://127.0.0.1:5000. Without it, travel is estimated from the "
             "straight line."},
    {"osrm-timeout-ms", SETTING_INTEGER, offsetof(struct router_settings, timeout_ms), "2000", .min = 10,
     .max = 600000, .help = "How long to wait for OSRM before estimating."},
    {"travel-times-file", SETTING_TEXT, offsetof(struct router_settings, travel_times_file), "",
     .help =
         "What `flagfall travel-times` made of OSRM's map. Without it, dispatch goes by straight lines. It "
         "may be missing, and is read again when it changes."},
    {"max-snap-m", SETTING_INTEGER, offsetof(struct router_settings, max_snap_m), ROUTER_DEFAULT_MAX_SNAP_M,
     .min = 10, .max = 100000, .help = "A place further than this from any road is off the map."},
    {"corrections-file", SETTING_TEXT, offsetof(struct router_settings, corrections_file), "",
     .help =
         "A table of travel-time corrections from analytics/. It may be missing, and is read again when it "
         "changes."},
    {0},
};

struct router *router_new(const struct router_settings *settings) {
    struct router *router = g_new(struct router, 1);
    *router = (struct router){
        .osrm = *settings->osrm_url != '\0' ? osrm_new(settings->osrm_url, settings->timeout_ms) : NULL,
        .max_snap_m = (double)settings->max_snap_m,
    };
    if (setting_has_text(settings->travel_times_file)) {
        router->travel_file =
            travel_file_watch(settings->travel_times_file, router->osrm, router->max_snap_m);
    }
    if (setting_has_text(settings->corrections_file)) {
        router->corrections = corrections_watch(settings->corrections_file);
    }
    return router;
}

void router_free(struct router *router) {
    if (router != NULL) {
        corrections_stop(router->corrections);
        travel_file_stop(router->travel_file);
        osrm_free(router->osrm);
        g_free(router);
    }
}

struct corrections *router_corrections(const struct router *router) {
    return router->corrections;
}

struct travel_file *router_travel_file(const struct router *router) {
    return router->travel_file;
}
