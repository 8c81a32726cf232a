#include "services/location-gateway/recorder.h"

#include <math.h>

enum { WAIT_FOR_NEWS_MS = 100, WAIT_FOR_STATE_MS = 2000, MAX_UNSTAMPED_FIXES = 250000 };

static float or_negative(float reading) {
    return isnan(reading) ? -1 : reading;
}

static void record(const struct recorder *recorder, const struct fix *fix) {
    const struct driver_state *state = recorder->state;
    struct stamp stamp = ping_stamp(state->rides, state->ride_count, fix->taken_ms);

    Flagfall__Events__V1__Fix message = FLAGFALL__EVENTS__V1__FIX__INIT;
    message.driver_id = (char *)recorder->driver_id;
    message.ride_id = (char *)stamp.ride_id;
    message.ride_unknown = !state->known;
    message.unix_ms = fix->taken_ms;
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
    if (recorder->waiting == NULL) {
        recorder->waiting = g_array_new(false, false, sizeof *fix);
    }
    g_array_append_val(recorder->waiting, *fix);
    if (++recorder->gateway->unstamped_count > MAX_UNSTAMPED_FIXES) {
        recorder_flush(recorder);
    }
}

static void keep_first(struct recorder *recorder, size_t count) {
    recorder->gateway->unstamped_count -= recorder->waiting->len - count;
    g_array_set_size(recorder->waiting, count);
    if (count == 0) {
        g_clear_pointer(&recorder->waiting, g_array_unref);
    }
}

static bool has_waited(const struct recorder *recorder, const struct fix *fix, int64_t now_ms) {
    int64_t waited_ms = now_ms - fix->received_ms;
    return recorder->state->known ? waited_ms >= WAIT_FOR_NEWS_MS
                                  : !fix->late && waited_ms >= WAIT_FOR_STATE_MS;
}

void recorder_tick(struct recorder *recorder, int64_t now_ms) {
    if (recorder->waiting == NULL) {
        return;
    }
    struct fix *fixes = &g_array_index(recorder->waiting, struct fix, 0);
    size_t kept = 0;
    for (size_t i = 0; i < recorder->waiting->len; i++) {
        if (has_waited(recorder, &fixes[i], now_ms)) {
            record(recorder, &fixes[i]);
        } else {
            fixes[kept++] = fixes[i];
        }
    }
    keep_first(recorder, kept);
}

void recorder_flush(struct recorder *recorder) {
    for (size_t i = 0; recorder->waiting != NULL && i < recorder->waiting->len; i++) {
        record(recorder, &g_array_index(recorder->waiting, struct fix, i));
    }
    recorder_discard(recorder);
}

void recorder_discard(struct recorder *recorder) {
    if (recorder->waiting != NULL) {
        keep_first(recorder, 0);
    }
}
