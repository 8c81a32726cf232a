/* Some of the fixes are picked as samples, and OSRM is asked for the road from each sample to the next. It
 * takes only so many at once, and places the ends of a trace badly, so the requests overlap:
 *
 *     samples   0 1 2 3 4 5 6 7 8 9
 *     request   [=========-----]            ===  roads that are kept
 *     request         [-----=======]        ---  context
 */
#include "common/flagfall/routing/match.h"

#include "common/base/clock.h"
#include "common/flagfall/routing/internal.h"

#include <inttypes.h>
#include <math.h>

enum {
    REQUEST_SAMPLES = 100, /* OSRM's default --max-matching-size. */
    CONTEXT_SAMPLES = 5,
    MAX_SAMPLES = 10000,
    GPS_DEVIATION_M = 15, /* OSRM looks for roads within three times this. */
    /* Any closer in space or time, and the jitter of a slow car would be matched as laps of the block. */
    SAMPLE_SPACING_M = 2 * GPS_DEVIATION_M,
    SAMPLE_PERIOD_MS = 10000,
    MAX_SILENCE_MS = 120000, /* Across a longer one, the road would be a guess. */
    LEAST_WAIT_MS = 30000,   /* A longer stand, as at a stop, is shown as two points in one place. */
    SAME_PLACE_M = 1,
};

struct sample {
    const struct timed_point *fix;
    int64_t moving_s; /* Since leaving the sample before. OSRM allows a longer detour for a longer time. */
    int64_t leave_ms; /* Of the last fix that was still there, or 0. */
    bool follows_silence;
    GArray *road; /* Of struct timed_point, as far as the next sample. NULL if there is none. */
};

static void sample_clear(void *sample) {
    g_clear_pointer(&((struct sample *)sample)->road, g_array_unref);
}

static void stretch_clear(void *stretch) {
    g_array_unref(((struct stretch *)stretch)->points);
}

static GArray *points_new(void) {
    return g_array_new(false, false, sizeof(struct timed_point));
}

/* Picking samples */

static bool is_silence(const struct timed_point *from, const struct timed_point *to) {
    return to->unix_ms - from->unix_ms > MAX_SILENCE_MS;
}

/* Adds the samples of fixes that have no silence among them. The first and the last are always samples. */
static void sample_run(const struct timed_point *first, const struct timed_point *last, GArray *samples) {
    g_array_append_val(samples, ((struct sample){first, .follows_silence = true}));
    const struct timed_point *departure = first;
    for (const struct timed_point *fix = first + 1; fix <= last; fix++) {
        struct sample *previous = &g_array_index(samples, struct sample, samples->len - 1);
        bool has_moved = point_distance_m(previous->fix->position, fix->position) >= SAMPLE_SPACING_M;
        bool is_due = has_moved && fix->unix_ms - previous->fix->unix_ms >= SAMPLE_PERIOD_MS;
        if (fix == last && !has_moved && previous->fix != first) {
            previous->fix = fix;
        } else if (fix == last || is_due) {
            int64_t moving_s = 1 + (fix->unix_ms - departure->unix_ms) / 1000;
            g_array_append_val(samples,
                               ((struct sample){fix, .moving_s = MAX(moving_s, SAMPLE_PERIOD_MS / 1000)}));
            departure = fix;
        } else if (!has_moved) {
            departure = fix;
            previous->leave_ms = fix->unix_ms;
        }
    }
}

static GArray *pick_samples(const struct timed_point *fixes, size_t count) {
    GArray *samples = g_array_new(false, false, sizeof(struct sample));
    g_array_set_clear_func(samples, sample_clear);
    for (size_t first = 0, last = 0; last < count; last++) {
        if (last + 1 == count || is_silence(&fixes[last], &fixes[last + 1])) {
            sample_run(&fixes[first], &fixes[last], samples);
            first = last + 1;
        }
    }
    return samples;
}

/* Reading OSRM's answer */

static enum err refuse_answer(const char *trouble) {
    return FAIL(ERR_UNAVAILABLE, "OSRM_UNAVAILABLE", "OSRM could not match the trail: %s", trouble);
}

/* SIZE_MAX for a sample that OSRM dropped, whose tracepoint is null. */
static size_t index_in(const json_t *tracepoint, const char *key) {
    const json_t *index = json_object_get(tracepoint, key);
    return json_is_integer(index) ? (size_t)json_integer_value(index) : SIZE_MAX;
}

static size_t count_segments(const json_t *leg) {
    return json_array_size(json_object_get(json_object_get(leg, "annotation"), "distance"));
}

/* A matching has one line, of which each leg takes as many segments as it has distances. */
static enum err read_leg(const json_t *matching, size_t leg, GArray *road) {
    const json_t *legs = json_object_get(matching, "legs");
    const json_t *line = json_object_get(json_object_get(matching, "geometry"), "coordinates");
    size_t segment_count = count_segments(json_array_get(legs, leg));
    if (segment_count == 0) {
        return refuse_answer("its answer lacks a leg");
    }
    size_t start = 0;
    for (size_t i = 0; i < leg; i++) {
        start += count_segments(json_array_get(legs, i));
    }
    for (size_t i = start; i <= start + segment_count; i++) {
        const json_t *position = json_array_get(line, i);
        struct timed_point point = {.position = {.lat_deg = osrm_number(json_array_get(position, 1), NAN),
                                                 .lng_deg = osrm_number(json_array_get(position, 0), NAN)}};
        if (!point_is_valid(point.position)) {
            return refuse_answer("its answer has a point that is nowhere");
        }
        g_array_append_val(road, point);
    }
    return ERR_OK;
}

/* OSRM routes past a sample that it dropped. That road is not taken, since the car may have left it. */
static enum err read_road(const json_t *answer, size_t index, struct sample *sample) {
    const json_t *tracepoints = json_object_get(answer, "tracepoints");
    const json_t *from = json_array_get(tracepoints, index), *to = json_array_get(tracepoints, index + 1);
    if (from == NULL || to == NULL) {
        return refuse_answer("its answer lacks a tracepoint");
    }
    size_t matching = index_in(from, "matchings_index");
    if (matching == SIZE_MAX || matching != index_in(to, "matchings_index")) {
        return ERR_OK;
    }
    GArray *road = sample->road = points_new();
    TRY(read_leg(json_array_get(json_object_get(answer, "matchings"), matching),
                 index_in(from, "waypoint_index"), road));
    g_array_index(road, struct timed_point, 0).unix_ms = sample[0].fix->unix_ms;
    g_array_index(road, struct timed_point, road->len - 1).unix_ms = sample[1].fix->unix_ms;
    if (sample->leave_ms - sample->fix->unix_ms >= LEAST_WAIT_MS) {
        struct timed_point leaving = {g_array_index(road, struct timed_point, 0).position, sample->leave_ms};
        g_array_insert_val(road, 1, leaving);
    }
    return ERR_OK;
}

/* Asking */

static char *describe_samples(const struct sample *samples, size_t count) {
    GString *options = g_string_new("gaps=ignore&overview=full&geometries=geojson&annotations=distance");
    int64_t time_s = 0;
    for (size_t i = 0; i < count; i++) {
        time_s += samples[i].moving_s;
        g_string_append_printf(options, "%s%" PRId64, i == 0 ? "&timestamps=" : ";", time_s);
    }
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(options, "%s%d", i == 0 ? "&radiuses=" : ";", GPS_DEVIATION_M);
    }
    return g_string_free(options, false);
}

/* Leaves `out` NULL if none of the samples is on a road. */
static enum err ask(struct osrm *osrm, const struct sample *samples, size_t count, int64_t deadline_ms,
                    json_t **out) {
    struct point points[REQUEST_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        points[i] = samples[i].fix->position;
    }
    g_autofree char *options = describe_samples(samples, count);
    json_auto_t *answer = NULL;
    TRY(osrm_ask_until(osrm, "match", points, count, options, deadline_ms, &answer));

    const char *code = json_string_value(json_object_get(answer, "code"));
    if (strcmp(code, "Ok") == 0) {
        *out = json_incref(answer);
    } else if (strcmp(code, "TooBig") == 0) {
        return FAIL(ERR_WRONG_STATE, "ROUTER_NOT_CONFIGURED",
                    "to snap trails, OSRM's --max-matching-size must allow %d, and --max-matching-radius %d",
                    REQUEST_SAMPLES, GPS_DEVIATION_M);
    } else if (strcmp(code, "NoMatch") != 0 && strcmp(code, "NoSegment") != 0) {
        return refuse_answer(code);
    }
    return ERR_OK;
}

static enum err find_roads_of_run(struct osrm *osrm, struct sample *run, size_t count, int64_t deadline_ms) {
    for (size_t next = 0; next + 1 < count;) {
        size_t first = next - MIN(next, CONTEXT_SAMPLES), end = MIN(first + REQUEST_SAMPLES, count);
        json_auto_t *answer = NULL;
        TRY(ask(osrm, &run[first], end - first, deadline_ms, &answer));
        for (size_t last = end == count ? end - 1 : end - 1 - CONTEXT_SAMPLES; next < last; next++) {
            TRY(answer != NULL ? read_road(answer, next - first, &run[next]) : ERR_OK);
        }
    }
    return ERR_OK;
}

static enum err find_roads(struct osrm *osrm, struct sample *samples, size_t count) {
    int64_t deadline_ms = clock_steady_ms() + MATCH_TIMEOUT_MS;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || samples[end].follows_silence) {
            TRY(find_roads_of_run(osrm, &samples[first], end - first, deadline_ms));
            first = end;
        }
    }
    return ERR_OK;
}

/* Joining the pieces */

static bool continues(const struct stretch *stretch, bool snapped, struct point start) {
    struct point end = g_array_index(stretch->points, struct timed_point, stretch->points->len - 1).position;
    return stretch->snapped == snapped && point_distance_m(end, start) <= SAME_PLACE_M;
}

static void extend(GArray *stretches, bool snapped, const struct timed_point *points, size_t count) {
    struct stretch *last =
        stretches->len > 0 ? &g_array_index(stretches, struct stretch, stretches->len - 1) : NULL;
    if (last != NULL && continues(last, snapped, points->position)) {
        g_array_append_vals(last->points, points + 1, count - 1);
    } else {
        struct stretch stretch = {snapped, g_array_append_vals(points_new(), points, count)};
        g_array_append_val(stretches, stretch);
    }
}

static GArray *join(const struct sample *samples, size_t count) {
    GArray *stretches = g_array_new(false, false, sizeof(struct stretch));
    g_array_set_clear_func(stretches, stretch_clear);
    if (count == 1) {
        extend(stretches, false, samples->fix, 1);
    }
    for (size_t i = 0; i + 1 < count; i++) {
        const GArray *road = samples[i].road;
        if (road != NULL) {
            extend(stretches, true, &g_array_index(road, struct timed_point, 0), road->len);
        } else {
            extend(stretches, false, samples[i].fix, (size_t)(samples[i + 1].fix - samples[i].fix) + 1);
        }
    }
    return stretches;
}

enum err router_match(struct router *router, const struct timed_point *fixes, size_t count, GArray **out) {
    if (router->osrm == NULL) {
        return FAIL(ERR_WRONG_STATE, "ROUTER_NOT_CONFIGURED",
                    "there are no roads to snap to: the ride service has no osrm-url");
    }
    g_autoptr(GArray) picked = pick_samples(fixes, count);
    if (picked->len > MAX_SAMPLES) {
        return FAIL(ERR_WRONG_STATE, "TRAIL_TOO_LONG",
                    "the trail has %u points to snap, and the most is %d: ask for it without snapping",
                    picked->len, MAX_SAMPLES);
    }
    struct sample *samples = (void *)picked->data;
    TRY(find_roads(router->osrm, samples, picked->len));
    *out = join(samples, picked->len);
    return ERR_OK;
}
