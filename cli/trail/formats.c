#include "cli/trail/formats.h"

#include "common/flagfall/wire/values.h"

#include <math.h>

typedef Flagfall__V1__TrailPoint TrailPoint;

struct line {
    TrailPoint *const *points;
    size_t count; /* At least one. */
    bool snapped;
};

/* A line across the antimeridian would be drawn round the world, so it is cut there. */
static void add_lines(GArray *lines, TrailPoint *const *points, size_t count, bool snapped) {
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count ||
            fabs(points[end]->location->longitude - points[end - 1]->location->longitude) > 180) {
            g_array_append_val(lines, ((struct line){&points[first], end - first, snapped}));
            first = end;
        }
    }
}

static GArray *lines_of(const Flagfall__V1__Trail *trail) {
    GArray *lines = g_array_new(false, false, sizeof(struct line));
    if (trail->n_stretches == 0) {
        add_lines(lines, trail->points, trail->n_points, false);
    }
    for (size_t i = 0; i < trail->n_stretches; i++) {
        const Flagfall__V1__TrailStretch *stretch = trail->stretches[i];
        add_lines(lines, stretch->points, stretch->n_points, stretch->snapped);
    }
    return lines;
}

/* NULL if it has none. */
static const char *time_text(const Google__Protobuf__Timestamp *time, struct arena *arena) {
    return time != NULL ? wire_time_text(arena, wire_timestamp_ms(time)) : NULL;
}

static json_t *position_of(const Flagfall__V1__LatLng *at) {
    return json_pack("[ff]", at->longitude, at->latitude);
}

static json_t *point_geometry(const Flagfall__V1__LatLng *at) {
    return json_pack("{ss so}", "type", "Point", "coordinates", position_of(at));
}

/* A LineString must have two positions. */
static json_t *geometry_of(const struct line *line) {
    if (line->count == 1) {
        return point_geometry(line->points[0]->location);
    }
    json_t *positions = json_array();
    for (size_t i = 0; i < line->count; i++) {
        json_array_append_new(positions, position_of(line->points[i]->location));
    }
    return json_pack("{ss so}", "type", "LineString", "coordinates", positions);
}

static json_t *times_of(const struct line *line) {
    g_auto(Arena) arena = {0};
    json_t *times = json_array();
    for (size_t i = 0; i < line->count; i++) {
        json_array_append_new(times, json_pack("s?", time_text(line->points[i]->time, &arena)));
    }
    return times;
}

/* Takes both. */
static json_t *feature(json_t *geometry, json_t *properties) {
    return json_pack("{ss so so}", "type", "Feature", "geometry", geometry, "properties", properties);
}

json_t *trail_as_geojson(const char *ride_id, const Flagfall__V1__Trail *trail) {
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) lines = lines_of(trail);
    json_t *features = json_array();
    for (size_t i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        json_t *properties = json_pack("{ss sb sb so}", "ride_id", ride_id, "snapped", line->snapped,
                                       "promoted", trail->promote_time != NULL, "times", times_of(line));
        json_array_append_new(features, feature(geometry_of(line), properties));
    }
    for (size_t i = 0; i < trail->n_stops; i++) {
        const Flagfall__V1__Stop *stop = trail->stops[i];
        json_t *properties =
            json_pack("{ss si ss ss?}", "ride_id", ride_id, "stop_index", (int)i, "address",
                      stop->place->address, "reach_time", time_text(stop->reach_time, &arena));
        json_array_append_new(features, feature(point_geometry(stop->place->location), properties));
    }
    return json_pack("{ss so}", "type", "FeatureCollection", "features", features);
}

/* Leaves the element open. */
static void append_point(GString *gpx, const char *opening, const Flagfall__V1__LatLng *at,
                         const Google__Protobuf__Timestamp *time) {
    g_auto(Arena) arena = {0};
    /* GPX's longitudes stop short of 180, after rounding too. */
    double longitude = round(at->longitude * 1e7) / 1e7;
    g_string_append_printf(gpx, "%s lat=\"%.7f\" lon=\"%.7f\">", opening, at->latitude,
                           longitude < 180 ? longitude : -180);
    if (time != NULL) {
        g_string_append_printf(gpx, "<time>%s</time>", time_text(time, &arena));
    }
}

static void append_track(GString *gpx, const char *name, const struct line *line) {
    g_string_append_printf(gpx, "  <trk>\n    <name>%s</name>\n    <type>%s</type>\n    <trkseg>\n", name,
                           line->snapped ? "snapped" : "reported");
    for (size_t i = 0; i < line->count; i++) {
        append_point(gpx, "      <trkpt", line->points[i]->location, line->points[i]->time);
        g_string_append(gpx, "</trkpt>\n");
    }
    g_string_append(gpx, "    </trkseg>\n  </trk>\n");
}

char *trail_as_gpx(const char *ride_id, const Flagfall__V1__Trail *trail) {
    g_autoptr(GArray) lines = lines_of(trail);
    g_autofree char *name = g_markup_escape_text(ride_id, -1);
    GString *gpx = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                "<gpx version=\"1.1\" creator=\"Flagfall\""
                                " xmlns=\"http://www.topografix.com/GPX/1/1\">\n");
    for (size_t i = 0; i < trail->n_stops; i++) { /* Without addresses, since XML cannot hold all text. */
        append_point(gpx, "  <wpt", trail->stops[i]->place->location, trail->stops[i]->reach_time);
        g_string_append_printf(gpx, "<name>Stop %zu</name></wpt>\n", i + 1);
    }
    for (size_t i = 0; i < lines->len; i++) {
        append_track(gpx, name, &g_array_index(lines, struct line, i));
    }
    return g_string_free(g_string_append(gpx, "</gpx>\n"), false);
}
