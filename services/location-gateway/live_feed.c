#include "services/location-gateway/live_feed.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/flagfall/geoindex/writer.h"
#include "common/flagfall/live/channels.h"
#include "common/flagfall/live/tracks.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/metrics.h"
#include "common/wire/wire.h"

METRIC(COUNTER, position_flushes_failed_total, "Writes of positions to Redis that failed.");

enum { FLUSH_EVERY_MS = 100, MAX_WAITING_TRACK_COMMANDS = 200000 };

struct live_feed {
    struct redis *redis;
    struct geoindex_writer *index;
    struct worker *worker;

    pthread_mutex_t mutex;
    GHashTable *trips; /* Of struct car, by ride id. */
    struct redis_batch *tracks;
};

static GHashTable *trips_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* NULL if there are none. */
static GHashTable *take_trips(struct live_feed *feed) {
    LOCKED(&feed->mutex);
    GHashTable *trips = feed->trips;
    if (g_hash_table_size(trips) == 0) {
        return NULL;
    }
    feed->trips = trips_new();
    return trips;
}

/* A position that fails is not retried, because the next is two seconds behind it. */
static enum err flush_trips(struct live_feed *feed, int64_t now_ms) {
    g_autoptr(GHashTable) trips = take_trips(feed);
    if (trips == NULL) {
        return ERR_OK;
    }
    g_auto(Arena) arena = {0};
    g_autoptr(RedisBatch) batch = redis_batch_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, trips);
    for (void *ride_id, *car; g_hash_table_iter_next(&each, &ride_id, &car);) {
        ProtobufCBinaryData position = wire_pack(&arena, wire_driver_position(&arena, car, now_ms));
        redis_batch_add(batch, "SET " CHANNEL_TRIP " %b PX %d", ride_id, position.data, position.len,
                        TRIP_POSITION_TTL_MS);
        redis_batch_add(batch, "PUBLISH " CHANNEL_TRIP " %b", ride_id, position.data, position.len);
    }
    return redis_run(feed->redis, batch);
}

static struct redis_batch *take_tracks(struct live_feed *feed) {
    LOCKED(&feed->mutex);
    struct redis_batch *tracks = feed->tracks;
    feed->tracks = redis_batch_new();
    return tracks;
}

static int64_t flush(void *context) {
    struct live_feed *feed = context;
    int64_t now_ms = clock_unix_ms();
    bool indexed = geoindex_flush(feed->index, now_ms) == ERR_OK;
    bool published = flush_trips(feed, now_ms) == ERR_OK;
    g_autoptr(RedisBatch) tracks = take_tracks(feed);
    bool tracked = redis_run(feed->redis, tracks) == ERR_OK;
    metric_add(&position_flushes_failed_total, !indexed || !published || !tracked);
    return FLUSH_EVERY_MS;
}

struct live_feed *live_feed_new(struct redis *redis) {
    struct live_feed *feed = g_new(struct live_feed, 1);
    *feed = (struct live_feed){
        .redis = redis,
        .index = geoindex_writer_new(redis),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .trips = trips_new(),
        .tracks = redis_batch_new(),
    };
    feed->worker = worker_start_dozing("live-feed", flush, feed, DOZE_LIGHT_MS);
    return feed;
}

void live_feed_free(struct live_feed *feed) {
    if (feed == NULL) {
        return;
    }
    worker_stop(feed->worker);
    flush(feed);
    geoindex_writer_free(feed->index);
    g_hash_table_unref(feed->trips);
    redis_batch_free(feed->tracks);
    g_free(feed);
}

void live_feed_put_car(struct live_feed *feed, const struct car *car) {
    geoindex_put(feed->index, car);
}

void live_feed_remove_car(struct live_feed *feed, const struct car *car) {
    geoindex_remove(feed->index, car);
}

void live_feed_put_trip(struct live_feed *feed, const char *ride_id, const struct car *car) {
    LOCKED(&feed->mutex);
    g_hash_table_replace(feed->trips, g_strdup(ride_id), g_memdup2(car, sizeof *car));
}

void live_feed_extend_track(struct live_feed *feed, const char *ride_id, const char *driver_id,
                            struct car_sighting fix) {
    LOCKED(&feed->mutex);
    if (redis_batch_size(feed->tracks) < MAX_WAITING_TRACK_COMMANDS) {
        tracks_append(feed->tracks, ride_id, driver_id, fix);
    }
}

void live_feed_extend_meter(struct live_feed *feed, const char *ride_id, const char *driver_id,
                            const struct good_fix *fix) {
    LOCKED(&feed->mutex);
    if (redis_batch_size(feed->tracks) < MAX_WAITING_TRACK_COMMANDS) {
        tracks_append_to_meter(feed->tracks, ride_id, driver_id, fix);
    }
}
