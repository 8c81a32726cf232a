#include "common/flagfall/live/tracks.h"

#include "common/flagfall/live/channels.h"
#include "domain/tracking/meter.h"

/* By ride id and driver id: the bytes of one struct car_sighting after another. A late one has its time
 * negated. */
#define TRACK_KEY "track:%s:%s"
/* Likewise of struct good_fix. */
#define METER_KEY "track:meter:%s:%s"

void tracks_append(struct redis_batch *batch, const char *ride_id, const char *driver_id,
                   struct car_sighting fix) {
    redis_batch_add(batch, "APPEND " TRACK_KEY " %b", ride_id, driver_id, &fix, sizeof fix);
    redis_batch_add(batch, "PEXPIRE " TRACK_KEY " %d", ride_id, driver_id, TRIP_POSITION_TTL_MS);
}

struct car_sighting tracks_mark_late(struct car_sighting fix) {
    return (struct car_sighting){fix.position, -fix.seen_ms};
}

void tracks_forget(struct redis_batch *batch, const char *ride_id, const char *driver_id) {
    redis_batch_add(batch, "DEL " TRACK_KEY, ride_id, driver_id);
}

void tracks_ask(struct redis_batch *batch, const char *ride_id, const char *driver_id) {
    redis_batch_add(batch, "GET " TRACK_KEY, ride_id, driver_id);
}

struct track tracks_read(const redisReply *reply, struct arena *arena) {
    size_t count = reply->type == REDIS_REPLY_STRING ? reply->len / sizeof(struct car_sighting) : 0;
    /* The live ones fill it from the front, and the late ones from the back. */
    struct car_sighting *fixes = arena_array(arena, struct car_sighting, count);
    size_t live_count = 0, late_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct car_sighting fix;
        memcpy(&fix, reply->str + i * sizeof fix, sizeof fix);
        if (fix.seen_ms >= 0) {
            fixes[live_count++] = fix;
        } else {
            fixes[count - ++late_count] = (struct car_sighting){fix.position, -fix.seen_ms};
        }
    }
    struct track live = {fixes, live_count};
    return late_count == 0 ? live
                           : track_fill(live, fixes + live_count, late_count,
                                        arena_array(arena, struct car_sighting, count));
}

void tracks_append_to_meter(struct redis_batch *batch, const char *ride_id, const char *driver_id,
                            const struct good_fix *fix) {
    redis_batch_add(batch, "APPEND " METER_KEY " %b", ride_id, driver_id, fix, sizeof *fix);
    redis_batch_add(batch, "PEXPIRE " METER_KEY " %d", ride_id, driver_id, TRIP_POSITION_TTL_MS);
}

void tracks_forget_meter(struct redis_batch *batch, const char *ride_id, const char *driver_id) {
    redis_batch_add(batch, "DEL " METER_KEY, ride_id, driver_id);
}

enum err tracks_read_meter(struct redis *redis, const char *ride_id, const char *driver_id, GArray *fixes) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "GET " METER_KEY, ride_id, driver_id);
    TRY(redis_run(redis, batch));
    const redisReply *reply = redis_batch_reply(batch, 0);
    if (reply->type == REDIS_REPLY_STRING) {
        g_array_append_vals(fixes, reply->str, MIN(reply->len / sizeof(struct good_fix), METER_MOST_FIXES));
    }
    return ERR_OK;
}
