#include "domain/tracking/track.h"

#include <stdlib.h>

enum {
    STEP_M = 50, /* More than a parked phone's fixes wander. */
    STEP_MS = 10000,
    SILENCE_MS = 15000, /* Longer than a step, with the wait for the next ping. */
};

bool track_wants(struct car_sighting last, struct car_sighting next) {
    return next.seen_ms - last.seen_ms >= STEP_MS ||
           (next.seen_ms >= last.seen_ms && point_distance_m(last.position, next.position) >= STEP_M);
}

static int by_time(const void *left, const void *right) {
    int64_t one = ((const struct car_sighting *)left)->seen_ms,
            other = ((const struct car_sighting *)right)->seen_ms;
    return (one > other) - (one < other);
}

struct track track_fill(struct track live, struct car_sighting *late, size_t late_count,
                        struct car_sighting *out) {
    qsort(late, late_count, sizeof *late, by_time);
    size_t count = 0, next_late = 0;
    for (size_t i = 0; i <= live.count; i++) {
        int64_t from_ms = i > 0 ? live.fixes[i - 1].seen_ms : 0;
        int64_t to_ms = i < live.count ? live.fixes[i].seen_ms : INT64_MAX;
        for (; next_late < late_count && late[next_late].seen_ms < to_ms; next_late++) {
            if (to_ms - from_ms > SILENCE_MS) {
                out[count++] = late[next_late];
            }
        }
        if (i < live.count) {
            out[count++] = live.fixes[i];
        }
    }
    return (struct track){out, count};
}

struct track track_until(struct track track, int64_t until_ms) {
    while (track.count > 0 && track.fixes[track.count - 1].seen_ms > until_ms) {
        track.count--;
    }
    return track;
}

struct car_sighting track_last(struct track track) {
    return track.count > 0 ? track.fixes[track.count - 1] : (struct car_sighting){0};
}

static double distance_m(struct track track, size_t index, struct point place) {
    return point_distance_m(track.fixes[index].position, place);
}

int64_t track_stay_ms(struct track track, struct point place, double radius_m) {
    const struct car_sighting *first = NULL;
    int64_t stay_ms = -1;
    for (size_t i = 0; i < track.count; i++) {
        if (distance_m(track, i, place) <= radius_m) {
            first = first != NULL ? first : &track.fixes[i];
            stay_ms = track.fixes[i].seen_ms - first->seen_ms;
        }
    }
    return stay_ms;
}

double track_distance_since_m(struct track track, struct point place, int64_t until_ms) {
    size_t from = 0;
    for (size_t i = 1; i < track.count && track.fixes[i].seen_ms <= until_ms; i++) {
        from = distance_m(track, i, place) < distance_m(track, from, place) ? i : from;
    }
    double driven_m = 0;
    for (size_t i = from + 1; i < track.count; i++) {
        double step_m = distance_m(track, i, track.fixes[from].position);
        if (step_m >= STEP_M) {
            driven_m += step_m;
            from = i;
        }
    }
    return driven_m;
}

double track_approach_m(struct track track, struct point place) {
    return track.count > 0 ? distance_m(track, 0, place) - distance_m(track, track.count - 1, place) : 0;
}
