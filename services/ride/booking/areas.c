#include "services/ride/booking/areas.h"

#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/flagfall/geo/cell.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"

#include <inttypes.h>

METRIC(GAUGE, busiest_area_waiting_rides, "Rides that wait for a driver, in the area that has the most.");

enum { COUNT_PERIOD_MS = 1000, AREA_LEVEL = 9 };

struct areas {
    struct db *db;
    int64_t max_waiting_rides;
    struct worker *counter;

    pthread_mutex_t mutex;
    GHashTable *waiting; /* From an area to its count. */
};

/* The area that holds a cell, which may be the area itself. */
static cell_id area_of(const char *token) {
    size_t digits = CLAMP(strlen(token), 1, CELL_TOKEN_SIZE - 1);
    cell_id cell = g_ascii_strtoull(token, NULL, 16) << 4 * (CELL_TOKEN_SIZE - 1 - digits);
    return cell == 0 ? 0 : cell_ancestor(cell, AREA_LEVEL);
}

static int64_t waiting_in(const struct areas *areas, cell_id area) {
    return GPOINTER_TO_INT(g_hash_table_lookup(areas->waiting, &area));
}

/* Returns the new count. */
static int64_t add_waiting(struct areas *areas, cell_id area, int64_t more) {
    int64_t count = waiting_in(areas, area) + more;
    g_hash_table_insert(areas->waiting, g_memdup2(&area, sizeof area), GINT_TO_POINTER(count));
    return count;
}

enum err areas_check_room(struct areas *areas, const char *cell) {
    LOCKED(&areas->mutex);
    if (waiting_in(areas, area_of(cell)) >= areas->max_waiting_rides) {
        return FAIL(ERR_EXHAUSTED, "AREA_FULL",
                    "%" PRId64
                    " rides are waiting for a driver in the pickup's area, which is the limit: try "
                    "again shortly",
                    areas->max_waiting_rides);
    }
    return ERR_OK;
}

void areas_count_booking(struct areas *areas, const char *cell) {
    LOCKED(&areas->mutex);
    add_waiting(areas, area_of(cell), 1);
}

static int64_t recount(void *context) {
    static const char sql[] = "SELECT area, count(*) AS waiting FROM rides"
                              " WHERE state IN ('REQUESTED', 'OFFERED') GROUP BY area";
    struct areas *areas = context;
    g_autoptr(Rows) rows = NULL;
    if (db_run(areas->db, sql, NO_PARAMETERS, &rows) != ERR_OK) {
        log_debug("cannot count waiting rides", LOG_ERROR);
        return COUNT_PERIOD_MS;
    }
    if (rows_count(rows) > 0) {
        doze_stir(); /* Their offers and deadlines must end on time. */
    }
    LOCKED(&areas->mutex);
    g_hash_table_remove_all(areas->waiting);
    int64_t most = 0;
    for (int i = 0; i < rows_count(rows); i++) {
        struct row row = rows_at(rows, i);
        int64_t count = add_waiting(areas, area_of(row_text(row, "area")), row_integer(row, "waiting"));
        most = MAX(most, count);
    }
    metric_set(&busiest_area_waiting_rides, most);
    return COUNT_PERIOD_MS;
}

struct areas *areas_start(struct db *db, int64_t max_waiting_rides) {
    struct areas *areas = g_new(struct areas, 1);
    *areas = (struct areas){
        .db = db,
        .max_waiting_rides = max_waiting_rides,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .waiting = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    areas->counter = worker_start_dozing("area-count", recount, areas, DOZE_DEEP_MS);
    return areas;
}

void areas_stop(struct areas *areas) {
    worker_stop(areas->counter);
    g_hash_table_unref(areas->waiting);
    g_free(areas);
}
