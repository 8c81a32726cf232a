/* Times tables of drives as a matcher would, for travel.py. Every point is new to it, and so is snapped.
 *
 *     bench_travel FILE ROWS COLUMNS < points > figures
 *
 * Both streams are of doubles. In come each table's sources and then its destinations, as latitude and
 * longitude. Out go each table's seconds, a destination at a time, and last the CPU seconds for them all. */
#include "common/flagfall/dispatch/roads.h"

#include <stdlib.h>
#include <time.h>

static double cpu_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    g_assert(argc == 4);
    size_t rows = strtoul(argv[2], NULL, 10), columns = strtoul(argv[3], NULL, 10);
    struct router *router = router_new(
        &(struct router_settings){.osrm_url = "", .max_snap_m = 500, .travel_times_file = argv[1]});
    struct roads roads = roads_open(router);
    g_autofree struct point *points = g_new(struct point, rows + columns);
    g_autofree double *seconds = g_new(double, rows *columns);
    double spent_s = 0;
    while (fread(points, sizeof *points, rows + columns, stdin) == rows + columns) {
        spent_s -= cpu_s();
        for (size_t to = 0; to < columns; to++) {
            for (size_t from = 0; from < rows; from++) {
                seconds[to * rows + from] = roads_seconds(&roads, points[from], false, points[rows + to]);
            }
        }
        spent_s += cpu_s();
        fwrite(seconds, sizeof *seconds, rows * columns, stdout);
    }
    fwrite(&spent_s, sizeof spent_s, 1, stdout);
    roads_close(&roads);
    router_free(router);
    return 0;
}
