#include "common/flagfall/routing/travel_file.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/flagfall/routing/file_watch.h"
#include "common/flagfall/routing/osrm.h"
#include "common/flagfall/travel/stopwatch.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"

#include <math.h>

METRIC(GAUGE, travel_times_loaded_unix_seconds,
       "When the file of travel times that is in use was loaded, or 0 if there is none.");
METRIC(GAUGE, travel_times_file_failing,
       "1 while travel-times-file is missing or refused, or is of another map than OSRM's.");

enum {
    SAMPLES = 16,
    SAME_ROAD_M = 2,
    MOST_STRAYS = 1, /* A map a few days newer is no cause for alarm. */
    COMPARE_EVERY_MS = 60000,
    COMPARE_AGAIN_MS = 5000, /* OSRM and the file seldom change at the same moment. */
    COMPARE_TIMEOUT_MS = 2000,
};

struct travel_file {
    double max_snap_m; /* 0 for the segments alone. */
    pthread_mutex_t mutex;
    struct network *network; /* Only the poller replaces these two. */
    struct stopwatch *stopwatch;

    /* The poller's. */
    struct file_watch watch;
    struct osrm *osrm;
    int64_t next_comparison_ms;
    bool differs;
    struct worker *poller;
};

static enum err load(void *context, const char *path) {
    struct travel_file *file = context;
    g_autoptr(Network) network = NULL;
    bool times_drives = file->max_snap_m > 0;
    TRY(times_drives ? network_read(path, &network) : network_read_segments(path, &network));
    struct stopwatch *stopwatch = times_drives ? stopwatch_new(network, file->max_snap_m) : NULL;
    {
        LOCKED(&file->mutex);
        stopwatch_free(file->stopwatch);
        network_unref(file->network);
        file->stopwatch = stopwatch;
        file->network = network_ref(network);
    }
    file->next_comparison_ms = 0;
    metric_set(&travel_times_loaded_unix_seconds, clock_unix_ms() / 1000);
    log_info("travel times loaded", LOG_TEXT("path", path), LOG_NUMBER("segments", network->segments->len));
    return ERR_OK;
}

/* How many of some points, from all over the network's roads, are on none of OSRM's. */
static enum err count_strays(const struct travel_file *file, int *out) {
    const GArray *segments = file->network->segments;
    int64_t deadline_ms = clock_steady_ms() + COMPARE_TIMEOUT_MS;
    for (size_t i = 0; i < SAMPLES; i++) {
        struct vertex at = g_array_index(segments, struct segment, i * segments->len / SAMPLES).ends[0];
        struct point point = {at.lat / 1e6, at.lng / 1e6};
        json_auto_t *reply = NULL;
        /* A route that goes nowhere, because `nearest` never answers with a tunnel or a motorway. */
        TRY(osrm_ask_until(file->osrm, "route", (struct point[]){point, point}, 2,
                           "overview=false" ON_ANY_ROAD, deadline_ms, &reply));
        const json_t *road = json_array_get(json_object_get(reply, "waypoints"), 0);
        *out += osrm_number(json_object_get(road, "distance"), INFINITY) > SAME_ROAD_M;
    }
    return ERR_OK;
}

/* It stays in use, since it may be OSRM that is behind, and what is off its map is estimated. */
static void compare_with_osrm(struct travel_file *file) {
    int strays = 0;
    bool answered = count_strays(file, &strays) == ERR_OK, differs = strays > MOST_STRAYS;
    if (answered && differs && !file->differs) {
        log_warn(
            "the travel times are of another map than OSRM's; make them again with `flagfall travel-times`",
            LOG_TEXT("path", file->watch.path));
    }
    file->differs = answered ? differs : file->differs;
    file->next_comparison_ms =
        clock_steady_ms() + (answered && !differs ? COMPARE_EVERY_MS : COMPARE_AGAIN_MS);
}

static int64_t poll_file(void *context) {
    struct travel_file *file = context;
    file_watch_poll(&file->watch);
    if (file->osrm != NULL && file->network != NULL && clock_steady_ms() >= file->next_comparison_ms) {
        compare_with_osrm(file);
    }
    metric_set(&travel_times_file_failing, file->watch.is_failing || file->differs);
    return FILE_WATCH_POLL_MS;
}

struct travel_file *travel_file_watch(const char *path, struct osrm *osrm, double max_snap_m) {
    struct travel_file *file = g_new(struct travel_file, 1);
    *file = (struct travel_file){
        .max_snap_m = max_snap_m,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .watch = {g_canonicalize_filename(path, NULL), load, file,
                  .first_warning =
                      max_snap_m > 0
                          ? "travel times not loaded; until they are, dispatch goes by straight lines"
                          : "travel times not loaded; until they are, no car is matched to a road",
                  .later_warning = "travel times not loaded; the last good ones stay in use"},
        .osrm = osrm,
    };
    file_watch_poll(&file->watch);
    file->poller = worker_start_dozing("travel-times", poll_file, file, DOZE_DEEP_MS);
    return file;
}

struct travel_file *travel_file_watch_segments(const char *path) {
    return travel_file_watch(path, NULL, 0);
}

void travel_file_stop(struct travel_file *file) {
    if (file != NULL) {
        worker_stop(file->poller);
        stopwatch_free(file->stopwatch);
        network_unref(file->network);
        g_free(file->watch.path);
        g_free(file);
    }
}

struct network *travel_file_network(struct travel_file *file) {
    if (file == NULL) {
        return NULL;
    }
    LOCKED(&file->mutex);
    return file->network != NULL ? network_ref(file->network) : NULL;
}

double travel_file_drive_s(struct travel_file *file, struct point car, struct heading heading,
                           struct point place) {
    if (file == NULL) {
        return NAN;
    }
    LOCKED(&file->mutex);
    if (file->stopwatch == NULL) {
        return NAN;
    }
    stopwatch_forget(file->stopwatch);
    struct spot *from = heading.is_known ? stopwatch_snap_onward(file->stopwatch, car, heading.deg)
                                         : stopwatch_snap(file->stopwatch, car, true);
    struct spot *to = stopwatch_snap(file->stopwatch, place, false);
    return from != NULL && to != NULL ? stopwatch_seconds(file->stopwatch, from, to) : NAN;
}
