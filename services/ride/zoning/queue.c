#include "services/ride/zoning/queue.h"

#include "services/ride/store/snapshots.h"

#include <jansson.h>

enum { MAX_TRIES = 8 };

/* What has become of offers and jobs is read from their own rows. So saving a ride does nothing for ranks,
 * and no crash can come between a decline and its cost. A queue with no cars has one row of NULLs. */
/* clang-format off */
static const char load_sql[] =
    "SELECT ranks.version, place.*, driver.*, held.*, past.*,"
    "  (SELECT state FROM offers WHERE offer_id = place.offer_id) AS offer_state "
    "FROM ranks LEFT JOIN rank_places AS place USING (zone_id) "
    "LEFT JOIN LATERAL ("
    "  SELECT suspended OR lapse IS NOT NULL OR availability = 'OFF_DUTY' AS has_quit, availability = 'PAUSED' AS is_paused"
    "  FROM drivers WHERE driver_id = place.driver_id LIMIT 1) AS driver ON true "
    "CROSS JOIN LATERAL ("
    "  SELECT count(accept_time) > 0 AS holds_ride, max(distance_m) FILTER (WHERE start_time IS NOT NULL) AS open_trip_m"
    "  FROM rides WHERE holder(driver_id, end_time) = place.driver_id) AS held "
    "CROSS JOIN LATERAL ("
    "  SELECT max(end_time) AS job_end_time, max((SELECT greatest(distance_m, (meter -> 'distance_m')::float8)" "  FROM rides"
    "    WHERE ride_id = job.ride_id AND job.state = 'FINISHED' AND start_time IS NOT NULL)) AS past_trip_m"
    "  FROM (SELECT ride_id, state, end_time FROM offers WHERE driver_id = place.driver_id"
    "    AND accept_time IS NOT NULL AND end_time IS NOT NULL ORDER BY number DESC LIMIT 2) AS job"
    "  WHERE end_time > place.join_time) AS past "
    "WHERE ranks.zone_id = @zone_id ORDER BY turn";

static const char save_sql[] =
    "WITH won AS (UPDATE ranks SET version = version + 1 WHERE zone_id = @zone_id AND version = @version"
    "  RETURNING zone_id),"
    "listed AS (SELECT * FROM won, jsonb_to_recordset(@places::jsonb) AS place (driver_id text, turn integer,"
    "  position integer, standing text, offer_id uuid, join_ms bigint, leave_ms bigint, keep_ms bigint)),"
    "gone AS (DELETE FROM rank_places WHERE zone_id = (SELECT zone_id FROM won)"
    "  AND driver_id NOT IN (SELECT driver_id FROM listed) RETURNING driver_id),"
    "put AS (INSERT INTO rank_places"
    "  SELECT zone_id, driver_id, turn, position, standing, offer_id, to_timestamp(join_ms / 1000.0),"
    "    to_timestamp(nullif(leave_ms, 0) / 1000.0), to_timestamp(nullif(keep_ms, 0) / 1000.0) FROM listed"
    "  ON CONFLICT (driver_id, zone_id) DO UPDATE SET (turn, position, standing, offer_id, join_time, leave_time, keep_time) ="
    "    (excluded.turn, excluded.position, excluded.standing, excluded.offer_id, excluded.join_time,"
    "     excluded.leave_time, excluded.keep_time)"
    "  WHERE rank_places IS DISTINCT FROM excluded RETURNING driver_id),"
    "told AS (UPDATE drivers SET version = version + 1 WHERE driver_id = ANY (ARRAY ("
    "  SELECT driver_id FROM drivers WHERE driver_id = ANY (ARRAY (TABLE gone UNION ALL TABLE put))"
    "  ORDER BY driver_id FOR NO KEY UPDATE)) RETURNING driver_id) "
    "SELECT driver_id FROM won LEFT JOIN told ON true";
/* clang-format on */

enum err no_such_rank(void) {
    return FAIL(ERR_NOT_FOUND, "RANK_NOT_FOUND", "no zone with that zone_id is a rank");
}

static struct rank_place read_place(struct row row, struct arena *arena) {
    return (struct rank_place){
        .driver_id = row_copy(row, "driver_id", arena),
        .offer_id = row_copy(row, "offer_id", arena),
        .standing = row_choice(row, "standing", rank_standing_names),
        .position = row_integer(row, "position"),
        .join_ms = row_unix_ms(row, "join_time"),
        .leave_ms = row_unix_ms(row, "leave_time"),
        .keep_ms = row_unix_ms(row, "keep_time"),
    };
}

static struct rank_news read_news(struct row row) {
    return (struct rank_news){
        .has_quit = row_boolean(row, "has_quit"),
        .is_paused = row_boolean(row, "is_paused"),
        .holds_ride = row_boolean(row, "holds_ride"),
        .longest_trip_m = MAX(row_real(row, "open_trip_m"), row_real(row, "past_trip_m")),
        .job_end_ms = row_unix_ms(row, "job_end_time"),
        .offer = row_choice(row, "offer_state", offer_state_names),
    };
}

enum err queue_load(struct db *db, const char *zone_id, struct arena *arena, struct queue *out) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, load_sql, PARAMETERS(sql_text("zone_id", zone_id)), &rows));
    if (rows_count(rows) == 0) {
        return no_such_rank();
    }
    int count = row_is_null(rows_at(rows, 0), "driver_id") ? 0 : rows_count(rows);
    *out = (struct queue){zone_id, row_integer(rows_at(rows, 0), "version"), (size_t)count,
                          arena_array(arena, struct rank_place, count),
                          arena_array(arena, struct rank_news, count)};
    for (int i = 0; i < count; i++) {
        out->places[i] = read_place(rows_at(rows, i), arena);
        out->news[i] = read_news(rows_at(rows, i));
    }
    return ERR_OK;
}

enum err queue_save(const struct context *context, struct queue *queue) {
    rank_number(queue->places, queue->count);
    json_auto_t *places = json_array();
    for (size_t i = 0; i < queue->count; i++) {
        const struct rank_place *place = &queue->places[i];
        json_array_append_new(places,
                              json_pack("{ss sI sI ss ss sI sI sI}", "driver_id", place->driver_id, "turn",
                                        (json_int_t)i, "position", (json_int_t)place->position, "standing",
                                        rank_standing_names[place->standing], "offer_id", place->offer_id,
                                        "join_ms", (json_int_t)place->join_ms, "leave_ms",
                                        (json_int_t)place->leave_ms, "keep_ms", (json_int_t)place->keep_ms));
    }
    g_autofree char *text = json_dumps(places, JSON_COMPACT);
    g_autoptr(Rows) told = NULL;
    TRY(db_run(context->db, save_sql,
               PARAMETERS(sql_text("zone_id", queue->zone_id), sql_integer("version", queue->version),
                          sql_text("places", text)),
               &told));
    if (rows_count(told) == 0) {
        return FAIL(ERR_STALE, "QUEUE_CHANGED", "the rank's queue changed while this call was under way");
    }
    snapshots_refresh_rows(context->db, context->redis, told);
    return ERR_OK;
}

enum err queue_retry(enum err (*change)(void *item), void *item) {
    enum err err = ERR_STALE;
    for (int i = 0; i < MAX_TRIES && err == ERR_STALE; i++) {
        err = change(item);
    }
    return err;
}
