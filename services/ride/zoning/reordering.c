/* ListRanks and MoveInRank. */
#include "common/runtime/log.h"
#include "common/wire/wire.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"
#include "services/ride/zoning/queue.h"

#include <flagfall/v1/zone.pb-c.h>

typedef Flagfall__V1__Rank Rank;

/* A `zone_id` of "" gives every rank. */
static enum err read_ranks(struct db *db, const char *zone_id, struct arena *arena,
                           Flagfall__V1__ListRanksResponse *out) {
    static const char sql[] =
        "SELECT zone_id, position, standing, join_time, keep_time, driver_id, vehicle_type, seats, features,"
        "  display_name, plate, call_sign, availability, count(driver_id) OVER (PARTITION BY zone_id) AS cars"
        " FROM ranks LEFT JOIN rank_places USING (zone_id) LEFT JOIN drivers USING (driver_id)"
        " WHERE @zone_id IN ('', zone_id) ORDER BY zone_id, turn";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_text("zone_id", zone_id)), &rows));
    out->ranks = arena_array(arena, Rank *, rows_count(rows));
    for (int first = 0; first < rows_count(rows);) {
        int count = (int)row_integer(rows_at(rows, first), "cars");
        Rank *rank = out->ranks[out->n_ranks++] = wire_new(arena, &flagfall__v1__rank__descriptor);
        rank->zone_id = row_copy(rows_at(rows, first), "zone_id", arena);
        rank->cars = arena_array(arena, Flagfall__V1__QueuedCar *, count);
        for (int i = 0; i < count; i++) {
            rank->cars[rank->n_cars++] = wire_new(arena, &flagfall__v1__queued_car__descriptor);
            fill_from_row(rank->cars[i], rows_at(rows, first + i), arena);
        }
        first += MAX(count, 1);
    }
    return out->n_ranks == 0 && *zone_id != '\0' ? no_such_rank() : ERR_OK;
}

enum err handle_list_ranks(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ListRanksRequest *request = call->request;
    return read_ranks(context->db, request->zone_id, call->arena, call->reply);
}

static enum err find_place(const struct queue *queue, const char *field, const char *driver_id, size_t *out) {
    for (*out = 0; *out < queue->count; ++*out) {
        if (strcmp(queue->places[*out].driver_id, driver_id) == 0) {
            return ERR_OK;
        }
    }
    return FAIL(ERR_WRONG_STATE, "NOT_IN_QUEUE", "%s is not a driver in the rank's queue", field);
}

static enum err try_move(void *item) {
    struct rpc_call *call = item;
    const struct context *context = call->context;
    const Flagfall__V1__MoveInRankRequest *request = call->request;
    struct queue queue;
    TRY(queue_load(context->db, request->zone_id, call->arena, &queue));
    size_t from = 0, before = queue.count;
    TRY(find_place(&queue, "driver_id", request->driver_id, &from));
    if (*request->before_driver_id != '\0') {
        TRY(find_place(&queue, "before_driver_id", request->before_driver_id, &before));
    }
    rank_move(queue.places, from, before);
    return queue_save(context, &queue);
}

enum err handle_move_in_rank(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__MoveInRankRequest *request = call->request;
    TRY(check_subject("zone_id", request->zone_id));
    TRY(check_subject("driver_id", request->driver_id));
    TRY(queue_retry(try_move, call));
    log_info("driver moved in a rank", LOG_TEXT("request_id", call->request_id),
             LOG_TEXT("zone_id", request->zone_id), LOG_TEXT("driver_id", request->driver_id),
             LOG_TEXT("before_driver_id", request->before_driver_id),
             LOG_TEXT("actor_id", call->caller.subject));
    Flagfall__V1__ListRanksResponse found = FLAGFALL__V1__LIST_RANKS_RESPONSE__INIT;
    TRY(read_ranks(context->db, request->zone_id, call->arena, &found));
    call->reply = found.ranks[0];
    return ERR_OK;
}
