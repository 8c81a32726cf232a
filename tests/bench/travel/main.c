/* Times tables of drives for travel.py, by a file of travel times as a matcher does, or by OSRM's URL.
 *
 *     bench_travel FILE|URL ROWS COLUMNS < points > figures
 *
 * Both streams are of doubles. In come each table's sources and then its destinations, as latitude and
 * longitude. Out go each table's seconds, a destination at a time, and last its own CPU seconds for them all
 * and its peak memory in MB. */
#include "common/flagfall/dispatch/roads.h"
#include "common/flagfall/routing/osrm.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_SNAP_M = 500, TIMEOUT_MS = 60000 };

struct table {
    size_t rows, columns;
    struct point *points;
    double *seconds;
};

static double cpu_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* getrusage would count what the parent had when it forked. */
static double peak_mb(void) {
    g_autofree char *status = NULL;
    g_assert(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    return g_ascii_strtod(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL) / 1024;
}

static void ask_roads(const struct roads *roads, struct table table) {
    for (size_t to = 0; to < table.columns; to++) {
        for (size_t from = 0; from < table.rows; from++) {
            table.seconds[to * table.rows + from] =
                roads_seconds(roads, table.points[from], false, table.points[table.rows + to]);
        }
    }
}

static double gap_s(const json_t *waypoints, size_t index) {
    double gap_m = osrm_number(json_object_get(json_array_get(waypoints, index), "distance"), 0);
    return travel_off_road(gap_m > MAX_SNAP_M ? INFINITY : gap_m).duration_s;
}

static void ask_osrm(struct osrm *osrm, struct table table) {
    size_t count = table.rows + table.columns;
    g_autoptr(GString) options = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(options, "%s%zu",
                               i == 0            ? "sources="
                               : i == table.rows ? "&destinations="
                                                 : ";",
                               i);
    }
    g_auto(OsrmReply) reply = osrm_ask(osrm, "table", table.points, count, options->str);
    g_assert(reply.outcome == OSRM_OK);
    g_autoptr(GArray) to_gaps_s = g_array_new(false, false, sizeof(double));
    for (size_t to = 0; to < table.columns; to++) {
        double seconds = gap_s(json_object_get(reply.json, "destinations"), to);
        g_array_append_val(to_gaps_s, seconds);
    }
    for (size_t from = 0; from < table.rows; from++) {
        const json_t *row = json_array_get(json_object_get(reply.json, "durations"), from);
        double from_gap_s = gap_s(json_object_get(reply.json, "sources"), from);
        for (size_t to = 0; to < table.columns; to++) {
            table.seconds[to * table.rows + from] = from_gap_s +
                                                    osrm_number(json_array_get(row, to), INFINITY) +
                                                    g_array_index(to_gaps_s, double, to);
        }
    }
}

int main(int argc, char **argv) {
    g_assert(argc == 4);
    size_t rows = strtoul(argv[2], NULL, 10), columns = strtoul(argv[3], NULL, 10), pairs = rows * columns;
    struct osrm *osrm = g_str_has_prefix(argv[1], "http://") ? osrm_new(argv[1], TIMEOUT_MS) : NULL;
    struct router *router = router_new(&(struct router_settings){
        .osrm_url = "", .max_snap_m = MAX_SNAP_M, .travel_times_file = osrm == NULL ? argv[1] : NULL});
    struct roads roads = roads_open(router);
    struct table table = {rows, columns, g_new(struct point, rows + columns), g_new(double, pairs)};
    double spent_s = 0;
    while (fread(table.points, sizeof(struct point), rows + columns, stdin) == rows + columns) {
        spent_s -= cpu_s();
        if (osrm != NULL) {
            ask_osrm(osrm, table);
        } else {
            ask_roads(&roads, table);
        }
        spent_s += cpu_s();
        fwrite(table.seconds, sizeof(double), pairs, stdout);
    }
    fwrite((double[]){spent_s, peak_mb()}, sizeof(double), 2, stdout);
    g_free(table.seconds);
    g_free(table.points);
    roads_close(&roads);
    router_free(router);
    osrm_free(osrm);
    return 0;
}
