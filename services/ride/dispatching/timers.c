#include "services/ride/dispatching/timers.h"

#include "common/base/clock.h"
#include "common/base/cohort.h"
#include "common/base/pool.h"
#include "common/base/worker.h"
#include "common/clients/postgres/claimer.h"
#include "common/flagfall/geoindex/feeding.h"
#include "common/runtime/log.h"
#include "services/ride/dispatching/ahead.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/fares.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/save.h"
#include "services/ride/store/sightings.h"
#include "services/ride/watching/pickup_eta.h"

#include <assert.h>

enum {
    TICK_MS = 100,
    BATCH_SIZE = 96,
    THREAD_COUNT = 3,
    CLAIM_MS = 2000,    /* If this replica dies, another fires the timer that much later. */
    PATIENCE_MS = 2500, /* Over one lock's timeout. */
    PURGE_PERIOD_MS = 10000,
};

struct timers {
    struct context *context;
    struct claimer *claimer;
    struct worker *purger;
    struct pool *pool;
    int64_t working_since_ms; /* Of the claim that is being fired. */
};

/* One thread's share of the timers that are due. */
struct firing {
    const struct timers *timers;
    const Rows *rides;
    int first, count;
};

static enum err read_news(struct redis *redis, const struct ride *ride, struct driver_news *out) {
    int64_t fed_since_ms = 0;
    TRY(geoindex_fed_since(redis, &fed_since_ms));
    if (fed_since_ms == 0) {
        return FAIL(ERR_UNAVAILABLE, "NO_GATEWAY", "no location gateway is running");
    }
    struct driver_news news = {0};
    TRY(sightings_read_latest(redis, ride, &news));
    *out = (struct driver_news){.heard_ms = MAX(news.heard_ms, fed_since_ms), .car = news.car};
    return ERR_OK;
}

/* The silence counts only while we could have heard: an outage of ours must not take a driver's ride away. */
static struct driver_news news_of(const struct timers *timers, const struct ride *ride, int64_t now_ms) {
    struct driver_news news = {.heard_ms = now_ms};
    if (ride_is_under_way(ride->state) && read_news(timers->context->redis, ride, &news) != ERR_OK) {
        log_debug("cannot tell whether a driver is silent", LOG_TEXT("ride_id", ride->ride_id), LOG_ERROR);
    }
    /* Without us, a gateway cannot learn that a driver who has reconnected is on a ride. */
    news.heard_ms = MAX(news.heard_ms, timers->working_since_ms);
    return news;
}

/* Without a sighting, a queued ride overruns only once its promised time has passed. */
static enum err expect_arrival(const struct context *context, const struct ride *ride, struct arena *arena,
                               struct driver_news *news) {
    if (ride->state != RIDE_ACCEPTED || !ride_is_queued(ride) || news->car.seen_ms == 0) {
        return ERR_OK;
    }
    struct plan plan;
    TRY(store_load_plan(context->db, ride->driver_id, arena, &plan));
    news->arrival_ms =
        clock_unix_ms() + pickup_eta_after_plan_ms(context->router, &plan,
                                                   road_place_or(news->road, news->car.position),
                                                   news->road.heading, ride->ride_id, ride_pickup(ride));
    return ERR_OK;
}

struct due_ride {
    const struct timers *timers;
    const char *ride_id;
};

static enum err fire_one(void *item) {
    const struct due_ride *due = item;
    const struct context *context = due->timers->context;
    g_auto(Arena) arena = {0};
    struct ride ride;
    TRY(store_load(context->db, due->ride_id, &arena, &ride));
    TRY(state_is_in(ride.state, SCHEDULED | UNDER_WAY) ? cohort_require_alone()
                                                       : ERR_OK); /* It asks Redis. */
    if (ride.state == RIDE_SCHEDULED) {
        return ahead_fire(context, &ride, &arena);
    }
    int64_t now_ms = clock_unix_ms();
    struct driver_news news = news_of(due->timers, &ride, now_ms);
    TRY(expect_arrival(context, &ride, &arena, &news));
    struct ride_event event = ride_timer_event(&context->rules, &ride, news, now_ms);
    if (event.move != MOVE_NONE) {
        return commit_change(context, &ride, event, &arena, &(struct change){0});
    }
    /* A restore makes the timers of waiting rides fire early, because their requests were lost with Kafka. */
    TRY(ride.state == RIDE_REQUESTED ? store_repeat_request(context->db, &ride, &arena) : ERR_OK);
    struct ride postponed = ride_postpone(&context->rules, &ride, news, now_ms);
    return store_postpone(context->db, &postponed);
}

static void fire(void *argument) {
    const struct firing *firing = argument;
    g_auto(Arena) arena = {0};
    struct due_ride *due = arena_array(&arena, struct due_ride, firing->count);
    struct member *members = arena_array(&arena, struct member, firing->count);
    for (int i = 0; i < firing->count; i++) {
        due[i] = (struct due_ride){firing->timers,
                                   row_copy(rows_at(firing->rides, firing->first + i), "ride_id", &arena)};
        members[i] = (struct member){.work = fire_one, .item = &due[i]};
    }
    cohort_run_all(members, (size_t)firing->count, PATIENCE_MS);
    for (int i = 0; i < firing->count; i++) {
        if (failure_raise(&members[i].outcome) != ERR_OK) {
            log_warn("timer failed; it will fire again", LOG_TEXT("ride_id", due[i].ride_id), LOG_ERROR);
        }
    }
}

static enum err fire_all(void *context, struct claimed *claimed) {
    struct timers *timers = context;
    const Rows *rides = claimed->rows;
    timers->working_since_ms = claimed->working_since_ms;
    struct firing firings[THREAD_COUNT];
    int share = (rows_count(rides) + THREAD_COUNT - 1) / THREAD_COUNT;
    for (int i = 0; i * share < rows_count(rides); i++) {
        firings[i] = (struct firing){timers, rides, i * share, MIN(share, rows_count(rides) - i * share)};
        bool queued = pool_submit(timers->pool, fire, &firings[i]);
        assert(queued);
    }
    pool_wait(timers->pool);
    return ERR_OK;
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
    *timers = (struct timers){.context = context, .pool = pool_new("timers", THREAD_COUNT, THREAD_COUNT)};
    struct claim_rules rules = {
        .name = "timer-tick",
        .sql = CLAIM_DUE_ROWS("rides", "ride_id", CLAIM_LOOKING_BACK) "RETURNING ride_id",
        .limit = BATCH_SIZE,
        .claim_ms = CLAIM_MS,
        .poll_ms = TICK_MS,
        .is_punctual = true,
        .work = fire_all,
        .context = timers,
    };
    timers->claimer = claimer_start(context->db, rules);
    timers->purger = worker_start("fare-purge", purge, context);
    return timers;
}

void timers_stop(struct timers *timers) {
    worker_stop(timers->purger);
    claimer_stop(timers->claimer);
    pool_free(timers->pool);
    g_free(timers);
}
