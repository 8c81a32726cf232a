#include "services/ride/store/rounds.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/id.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/clients/postgres/batch.h"
#include "common/flagfall/explain/explain.h"
#include "common/runtime/log.h"
#include "common/wire/wire.h"

enum { PERIOD_MS = 1000, PURGE_PERIOD_MS = 10000, RIDES_AT_ONCE = 256, MAX_WAITING = 500000 };

struct waiting {
    char ride_id[UUID_SIZE];
    int64_t due_ms;
};

struct round_mover {
    struct db *db;
    struct redis *redis;
    int64_t settle_ms, next_purge_ms;
    struct worker *worker;

    pthread_mutex_t mutex;
    GQueue waiting; /* The soonest due first. */
};

void round_mover_add(struct round_mover *mover, const char *ride_id) {
    LOCKED(&mover->mutex);
    if (mover->waiting.length < MAX_WAITING) {
        struct waiting *ride = g_new(struct waiting, 1);
        g_strlcpy(ride->ride_id, ride_id, UUID_SIZE);
        ride->due_ms = clock_steady_ms() + mover->settle_ms;
        g_queue_push_tail(&mover->waiting, ride);
    }
}

static GPtrArray *take_due(struct round_mover *mover) {
    GPtrArray *due = g_ptr_array_new_with_free_func(g_free);
    int64_t now_ms = clock_steady_ms();
    LOCKED(&mover->mutex);
    while (due->len < RIDES_AT_ONCE && mover->waiting.head != NULL &&
           ((const struct waiting *)mover->waiting.head->data)->due_ms <= now_ms) {
        g_ptr_array_add(due, g_queue_pop_head(&mover->waiting));
    }
    return due;
}

static enum err move_rounds(struct round_mover *mover, const GPtrArray *rides) {
    static const char sql[] =
        "INSERT INTO dispatch_rounds SELECT ride_id, round, expire_time FROM (@given) AS given"
        " WHERE NOT EXISTS (SELECT FROM ride_erasures WHERE ride_id = given.ride_id AND is_done OFFSET 0)";
    g_autoptr(RedisBatch) reads = redis_batch_new();
    for (size_t i = 0; i < rides->len; i++) {
        explain_ask(reads, ((const struct waiting *)rides->pdata[i])->ride_id);
    }
    TRY(redis_run(mover->redis, reads));

    g_auto(DbBatch) inserts = {0};
    g_autoptr(RedisBatch) removals = redis_batch_new();
    struct failure outcome = {0}; /* It is the same for all. */
    for (size_t i = 0; i < rides->len; i++) {
        const char *ride_id = ((const struct waiting *)rides->pdata[i])->ride_id;
        const redisReply *list = redis_batch_reply(reads, 2 * i);
        int64_t expire_ms = clock_unix_ms() + redis_batch_reply(reads, 2 * i + 1)->integer;
        for (size_t j = 0; j < list->elements; j++) {
            ProtobufCBinaryData round = {list->element[j]->len, (uint8_t *)list->element[j]->str};
            db_batch_add(&inserts, sql,
                         PARAMETERS(sql_uuid("ride_id", ride_id), sql_bytes("round", round),
                                    sql_time("expire_time", expire_ms)),
                         (struct db_answer){.outcome = &outcome});
            explain_remove(removals, ride_id, round);
        }
    }
    db_batch_run(mover->db, &inserts);
    TRY(failure_raise(&outcome));
    return redis_run(mover->redis, removals);
}

static enum err purge(struct round_mover *mover) {
    static const char sql[] =
        "DELETE FROM dispatch_rounds WHERE ctid = ANY (ARRAY (SELECT ctid FROM dispatch_rounds"
        "  WHERE expire_time < now() ORDER BY expire_time LIMIT 50000 FOR UPDATE SKIP LOCKED))";
    if (clock_steady_ms() < mover->next_purge_ms) {
        return ERR_OK;
    }
    mover->next_purge_ms = clock_steady_ms() + PURGE_PERIOD_MS;
    return db_run(mover->db, sql, NO_PARAMETERS, NULL);
}

static int64_t step(void *context) {
    struct round_mover *mover = context;
    g_autoptr(GPtrArray) due = take_due(mover);
    if (move_rounds(mover, due) != ERR_OK || purge(mover) != ERR_OK) {
        log_debug("cannot move or delete dispatch rounds", LOG_ERROR);
        return PERIOD_MS;
    }
    return due->len == RIDES_AT_ONCE ? 0 : PERIOD_MS;
}

struct round_mover *round_mover_start(struct db *db, struct redis *redis, int64_t settle_ms) {
    struct round_mover *mover = g_new(struct round_mover, 1);
    *mover = (struct round_mover){db, redis, settle_ms, .mutex = PTHREAD_MUTEX_INITIALIZER};
    mover->worker = worker_start_dozing("round-mover", step, mover, DOZE_DEEP_MS);
    return mover;
}

void round_mover_stop(struct round_mover *mover) {
    worker_stop(mover->worker);
    g_queue_clear_full(&mover->waiting, g_free);
    g_free(mover);
}

static void drop_repeats(GPtrArray *rounds, struct arena *arena) {
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t i = rounds->len; i-- > 0;) {
        ProtobufCBinaryData packed = wire_pack(arena, rounds->pdata[i]);
        if (!g_hash_table_add(seen, g_bytes_new_static(packed.data, packed.len))) {
            g_ptr_array_remove_index(rounds, i);
        }
    }
}

/* In this order, a round that is moved meanwhile is found twice, and never missed. */
enum err rounds_read(struct db *db, struct redis *redis, const char *ride_id, struct arena *arena,
                     GPtrArray *rounds) {
    static const char sql[] =
        "SELECT round FROM (SELECT * FROM dispatch_rounds WHERE ride_id = @ride_id OFFSET 0) AS kept"
        " WHERE expire_time > now() ORDER BY expire_time DESC LIMIT 256";
    TRY(explain_read(redis, ride_id, arena, rounds));
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_uuid("ride_id", ride_id)), &rows));
    for (int i = 0; i < rows_count(rows); i++) {
        explain_unpack(row_bytes(rows_at(rows, i), "round"), arena, rounds);
    }
    drop_repeats(rounds, arena);
    return ERR_OK;
}
