#include "services/location-gateway/recorder.h"

#include "common/base/agenda.h"
#include "common/flagfall/live/tracks.h"

#include <math.h>

enum { WAIT_FOR_NEWS_MS = 100, WAIT_FOR_STATE_MS = 2000, MAX_UNSTAMPED_FIXES = 250000 };

static float or_negative(float reading) {
    return isnan(reading) ? -1 : reading;
}

/* A ride that has ended has been billed. */
static void fill_tracks(const struct recorder *recorder, const struct stamp *stamp, const struct fix *fix) {
    struct car_sighting late = tracks_mark_late((struct car_sighting){fix->ping.position, fix->taken_ms});
    for (size_t i = 0; i < recorder->state->ride_count; i++) {
        const struct ride_span *ride = &recorder->state->rides[i];
        bool is_its = stamp->ride_id == ride->ride_id;
        for (size_t other = 0; other < stamp->sharing_count; other++) {
            is_its |= stamp->sharing_ids[other] == ride->ride_id;
        }
        if (is_its && ride->end_ms == 0) {
            live_feed_extend_track(recorder->gateway->live_feed, ride->ride_id, recorder->driver_id, late);
        }
    }
}

static void record(const struct recorder *recorder, const struct fix *fix) {
    const struct driver_state *state = recorder->state;
    struct stamp stamp = ping_stamp(state->rides, state->ride_count, fix->taken_ms);

    if (fix->late) {
        fill_tracks(recorder, &stamp, fix);
    }
    /* A backlog can come before the driver's state, so it is here that it is known to be a meter's. */
    struct good_fix good;
    if (fix->late && state->is_metered && strcmp(stamp.ride_id, state->ride_id) == 0 &&
        good_fix_of(&fix->ping, fix->taken_ms, &good)) {
        good.is_late = true;
        live_feed_extend_meter(recorder->gateway->live_feed, state->ride_id, recorder->driver_id, &good);
    }

    Flagfall__Events__V1__Fix message = FLAGFALL__EVENTS__V1__FIX__INIT;
    message.driver_id = (char *)recorder->driver_id;
    message.ride_id = (char *)stamp.ride_id;
    message.sharing_ride_ids = (char **)stamp.sharing_ids;
    message.n_sharing_ride_ids = stamp.sharing_count;
    message.ride_unknown = !state->known;
    message.unix_ms = fix->taken_ms;
    message.phone_unix_ms = fix->ping.phone_ms;
    message.late = fix->late;
    message.sequence = fix->ping.sequence;
    message.latitude = fix->ping.position.lat_deg;
    message.longitude = fix->ping.position.lng_deg;
    message.accuracy_meters = or_negative(fix->ping.accuracy_m);
    message.heading_degrees = or_negative(fix->ping.heading_deg);
    message.speed_meters_per_second = or_negative(fix->ping.speed_m_per_s);
    ping_log_add(recorder->gateway->ping_log, &message, stamp.matters_to_trail);
}

void recorder_add(struct recorder *recorder, const struct fix *fix) {
    if (recorder->has_newest) {
        if (recorder->older == NULL) {
            recorder->older = g_array_new(false, false, sizeof *fix);
        }
        g_array_append_val(recorder->older, recorder->newest);
    }
    recorder->newest = *fix;
    recorder->has_newest = true;
    if (++recorder->gateway->unstamped_count > MAX_UNSTAMPED_FIXES) {
        recorder_flush(recorder);
    }
}

static void keep_older(struct recorder *recorder, size_t count) {
    recorder->gateway->unstamped_count -= recorder->older->len - count;
    g_array_set_size(recorder->older, count);
    if (count == 0) {
        g_clear_pointer(&recorder->older, g_array_unref);
    }
}

static void forget_newest(struct recorder *recorder) {
    recorder->gateway->unstamped_count -= recorder->has_newest;
    recorder->has_newest = false;
}

static bool has_waited(const struct recorder *recorder, const struct fix *fix, int64_t now_ms) {
    int64_t waited_ms = now_ms - fix->received_ms;
    return recorder->state->known ? waited_ms >= WAIT_FOR_NEWS_MS
                                  : !fix->late && waited_ms >= WAIT_FOR_STATE_MS;
}

static void tick_older(struct recorder *recorder, int64_t now_ms) {
    struct fix *fixes = &g_array_index(recorder->older, struct fix, 0);
    size_t kept = 0;
    for (size_t i = 0; i < recorder->older->len; i++) {
        if (has_waited(recorder, &fixes[i], now_ms)) {
            record(recorder, &fixes[i]);
        } else {
            fixes[kept++] = fixes[i];
        }
    }
    keep_older(recorder, kept);
}

void recorder_tick(struct recorder *recorder, int64_t now_ms) {
    if (recorder->older != NULL) {
        tick_older(recorder, now_ms);
    }
    if (recorder->has_newest && has_waited(recorder, &recorder->newest, now_ms)) {
        record(recorder, &recorder->newest);
        forget_newest(recorder);
    }
}

int64_t recorder_due_ms(const struct recorder *recorder) {
    if (recorder->older != NULL) {
        return 0;
    }
    return recorder->has_newest ? recorder->newest.received_ms + WAIT_FOR_NEWS_MS : AGENDA_NEVER;
}

void recorder_flush(struct recorder *recorder) {
    for (size_t i = 0; recorder->older != NULL && i < recorder->older->len; i++) {
        record(recorder, &g_array_index(recorder->older, struct fix, i));
    }
    if (recorder->has_newest) {
        record(recorder, &recorder->newest);
    }
    recorder_discard(recorder);
}

void recorder_discard(struct recorder *recorder) {
    if (recorder->older != NULL) {
        keep_older(recorder, 0);
    }
    forget_newest(recorder);
}
