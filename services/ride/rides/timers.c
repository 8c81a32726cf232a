#include "services/ride/rides/timers.h"

#include "common/base/clock.h"
#include "common/base/pool.h"
#include "common/base/worker.h"
#include "common/geoindex/feeding.h"
#include "common/live/channels.h"
#include "common/log/log.h"
#include "common/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/rides/change.h"
#include "services/ride/rides/fares.h"

#include <assert.h>

enum {
    TICK_MS = 100,
    BATCH_SIZE = 64,
    THREAD_COUNT = 3,
    CLAIM_MS = 2000, /* If this replica dies, another fires the timer that much later. */
    PURGE_PERIOD_MS = 10000,
};

struct timers {
    struct context *context;
    struct worker *ticker, *purger;
    struct pool *pool;
    int64_t working_since_ms; /* 0 while PostgreSQL is away. */
};

struct firing {
    const struct timers *timers;
    const char *ride_id;
};

static enum err read_heard_ms(struct redis *redis, const char *ride_id, int64_t *out_ms) {
    int64_t fed_since_ms = 0;
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "GET " CHANNEL_TRIP, ride_id);
    TRY(redis_run(redis, batch));
    TRY(geoindex_fed_since(redis, &fed_since_ms));
    if (fed_since_ms == 0) {
        return FAIL(ERR_UNAVAILABLE, "NO_GATEWAY", "no location gateway is running");
    }
    g_auto(Arena) arena = {0};
    const redisReply *reply = redis_batch_reply(batch, 0);
    const Flagfall__V1__DriverPosition *position =
        wire_unpack(&arena, &flagfall__v1__driver_position__descriptor, reply->str, reply->len);
    int64_t position_ms = position == NULL ? 0 : wire_timestamp_ms(position->time);
    *out_ms = MAX(position_ms, fed_since_ms);
    return ERR_OK;
}

/* The silence counts only while we could have heard: an outage of ours must not take a driver's ride away. */
static int64_t heard_ms(struct redis *redis, const struct ride_record *record, int64_t now_ms) {
    int64_t heard_ms = now_ms;
    if (ride_is_under_way(record->ride.state) && read_heard_ms(redis, record->ride_id, &heard_ms) != ERR_OK) {
        log_debug("cannot tell whether a driver is silent", LOG_TEXT("ride_id", record->ride_id), LOG_ERROR);
    }
    return heard_ms;
}

static enum err vet_timer(struct change *change, const struct ride_record *record) {
    const struct context *context = change->context;
    const struct ride *ride = &record->ride;
    int64_t now_ms = clock_unix_ms();
    /* Without us, a gateway cannot learn that a driver who has reconnected is on a ride. */
    const struct timers *timers = change->request;
    int64_t driver_heard_ms = heard_ms(context->redis, record, now_ms);
    driver_heard_ms = MAX(driver_heard_ms, timers->working_since_ms);
    change->event = ride_timer_event(&context->rules, ride, driver_heard_ms, now_ms);
    if (change->event.move != MOVE_NONE) {
        return ERR_OK;
    }
    static const char postpone[] =
        "UPDATE rides SET due_time = from_unix_ms(@due) WHERE ride_id = @ride_id AND version = @version";
    return db_run(context->db, postpone,
                  PARAMETERS(sql_integer("due", ride_due_ms(&context->rules, ride, driver_heard_ms, now_ms)),
                             sql_text("ride_id", record->ride_id), sql_integer("version", ride->version)),
                  NULL);
}

static void fire(void *argument) {
    const struct firing *firing = argument;
    g_auto(Arena) arena = {0};
    struct change change = {firing->ride_id, .vet = vet_timer, .request = firing->timers,
                            .context = firing->timers->context, .arena = &arena};
    struct ride_record record;
    if (change_ride(&change, &record) != ERR_OK) {
        log_warn("timer failed; it will fire again", LOG_TEXT("ride_id", firing->ride_id), LOG_ERROR);
    }
}

static int64_t tick(void *argument) {
    static const char claim[] =
        "UPDATE rides SET due_time = from_unix_ms(@now + @claim_ms) WHERE ride_id = ANY (ARRAY ("
        "  SELECT ride_id FROM rides WHERE due_time <= from_unix_ms(@now)"
        "  ORDER BY due_time LIMIT @limit FOR NO KEY UPDATE SKIP LOCKED)) "
        "RETURNING ride_id";
    struct timers *timers = argument;
    g_autoptr(Rows) rows = NULL;
    if (db_run(timers->context->db, claim,
               PARAMETERS(sql_integer("now", clock_unix_ms()), sql_integer("claim_ms", CLAIM_MS),
                          sql_integer("limit", BATCH_SIZE)),
               &rows) != ERR_OK) {
        log_debug("cannot claim timers", LOG_ERROR);
        timers->working_since_ms = 0;
        return TICK_MS;
    }
    if (timers->working_since_ms == 0) {
        timers->working_since_ms = clock_unix_ms();
    }
    struct firing firings[BATCH_SIZE];
    for (int i = 0; i < rows_count(rows); i++) {
        firings[i] = (struct firing){timers, row_text(rows_at(rows, i), "ride_id")};
        bool queued = pool_submit(timers->pool, fire, &firings[i]);
        assert(queued);
    }
    pool_wait(timers->pool);
    return rows_count(rows) == BATCH_SIZE ? 0 : TICK_MS;
}

static int64_t purge(void *argument) {
    const struct context *context = argument;
    if (fares_purge(context->db) != ERR_OK) {
        log_debug("cannot delete old fares", LOG_ERROR);
    }
    return PURGE_PERIOD_MS;
}

struct timers *timers_start(struct context *context) {
    struct timers *timers = g_new(struct timers, 1);
    *timers = (struct timers){.context = context, .pool = pool_new("timers", THREAD_COUNT, BATCH_SIZE)};
    timers->ticker = worker_start("timer-tick", tick, timers);
    timers->purger = worker_start("fare-purge", purge, context);
    return timers;
}

void timers_stop(struct timers *timers) {
    worker_stop(timers->purger);
    worker_stop(timers->ticker);
    pool_free(timers->pool);
    g_free(timers);
}
