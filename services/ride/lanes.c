#include "services/ride/lanes.h"

#include "common/runtime/metrics.h"
#include "common/runtime/settings.h"

#include <sys/statvfs.h>

METRIC(COUNTER, calls_shed_total,
       "Quotes and bookings refused, by the lane that was behind, or for the disk.");

enum {
    QUEUE_LIMIT = 4096,
    BYTES_PER_MB = 1000000,
    RIDER_PATIENCE_MS = 3000, /* Past this, a refusal serves a rider better than a place in the queue. */
    TRAIL_PATIENCE_MS = 10000,
};

static const char *const lane_names[LANE_COUNT] = {"quotes",   "bookings", "records", "trips",
                                                   "dispatch", "sessions", "trails"};

struct lanes {
    struct pool *pools[LANE_COUNT];
    struct lane_settings settings;
};

struct lanes *lanes_new(const struct lane_settings *settings) {
    struct lanes *lanes = g_new(struct lanes, 1);
    lanes->settings = *settings;
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        lanes->pools[lane] = pool_new(lane_names[lane], (size_t)settings->threads, QUEUE_LIMIT);
    }
    return lanes;
}

void lanes_free(struct lanes *lanes) {
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        pool_free(lanes->pools[lane]);
    }
    g_free(lanes);
}

struct pool *lanes_pool(const struct lanes *lanes, enum lane lane) {
    return lanes->pools[lane];
}

static enum err check_delay(const struct lanes *lanes, enum lane lane, int64_t limit_ms) {
    if (pool_delay_ms(lanes->pools[lane]) < limit_ms) {
        return ERR_OK;
    }
    metric_add(metric_with(&calls_shed_total, "lane", lane_names[lane]), 1);
    return FAIL(ERR_EXHAUSTED, "OVERLOADED", "the service is too busy to take new rides: try again shortly");
}

/* The room that is left is for the rides under way. */
static enum err check_disk(const struct lane_settings *settings) {
    struct statvfs disk;
    if (!setting_has_text(settings->disk_dir) || statvfs(settings->disk_dir, &disk) != 0 ||
        disk.f_bavail * disk.f_frsize / BYTES_PER_MB >= (uint64_t)settings->min_free_disk_mb) {
        return ERR_OK;
    }
    metric_add(metric_with(&calls_shed_total, "lane", "disk"), 1);
    return FAIL(ERR_EXHAUSTED, "DISK_FULL",
                "the server's disk is full, so it takes no new rides until space is freed");
}

static enum err check_booking(void *context) {
    const struct lanes *lanes = context;
    TRY(check_disk(&lanes->settings));
    TRY(check_delay(lanes, LANE_TRIPS, lanes->settings.shed_after_ms));
    TRY(check_delay(lanes, LANE_DISPATCH, RIDER_PATIENCE_MS));
    return check_delay(lanes, LANE_BOOKINGS, RIDER_PATIENCE_MS);
}

/* A quote that could not be booked would be wasted. */
static enum err check_quote(void *context) {
    TRY(check_booking(context));
    return check_delay(context, LANE_QUOTES, RIDER_PATIENCE_MS);
}

/* One call can take many seconds, so the queue's length is too loose a bound. */
static enum err check_trail(void *context) {
    const struct lanes *lanes = context;
    return pool_delay_ms(lanes->pools[LANE_TRAILS]) < TRAIL_PATIENCE_MS
               ? ERR_OK
               : FAIL(ERR_EXHAUSTED, "OVERLOADED",
                      "too many trails, tiles and funnels are being read: try again shortly");
}

struct rpc_gate lanes_gate(struct lanes *lanes, enum lane lane) {
    switch (lane) {
    case LANE_QUOTES:   return (struct rpc_gate){check_quote, lanes};
    case LANE_BOOKINGS: return (struct rpc_gate){check_booking, lanes};
    case LANE_TRAILS:   return (struct rpc_gate){check_trail, lanes};
    default:            return (struct rpc_gate){0};
    }
}
