#include "common/clients/postgres/claimer.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/worker.h"
#include "common/runtime/log.h"

#include <stdatomic.h>

enum { LOOK_BACK_MS = 3000, SWEEP_PERIOD_MS = 5000 };

/* One of the threads. */
struct hand {
    struct claimer *claimer;
    struct worker *worker;
    int64_t working_since_ms; /* 0 while PostgreSQL is away. */
    int64_t cleared_ms;       /* When a claim last left nothing due. */
};

struct claimer {
    struct db *db;
    struct claim_rules rules;
    atomic_bool is_halted;
    struct hand *hands;
};

static enum err claim(const struct hand *hand, int64_t limit, int64_t now_ms, Rows **out) {
    const struct claim_rules *rules = &hand->claimer->rules;
    bool sweeps = now_ms / SWEEP_PERIOD_MS != hand->cleared_ms / SWEEP_PERIOD_MS;
    return db_run(hand->claimer->db, rules->sql,
                  PARAMETERS(sql_time("from", sweeps ? 1 : hand->cleared_ms - LOOK_BACK_MS),
                             sql_time("due", now_ms - rules->grace_ms),
                             sql_time("claimed_until", now_ms + rules->claim_ms), sql_integer("limit", limit),
                             rules->queue != NULL ? sql_text("queue", rules->queue) : (struct parameter){0}),
                  out);
}

static enum err claim_and_work(struct hand *hand, bool *has_more) {
    const struct claim_rules *rules = &hand->claimer->rules;
    int64_t limit = rules->limit;
    TRY(rules->make_room != NULL ? rules->make_room(rules->context, &limit) : ERR_OK);
    if (limit == 0 || hand->claimer->is_halted) {
        return ERR_OK;
    }
    int64_t now_ms = clock_unix_ms();
    struct claimed claimed = {0};
    TRY(claim(hand, limit, now_ms, &claimed.rows));
    hand->working_since_ms = hand->working_since_ms != 0 ? hand->working_since_ms : clock_unix_ms();
    claimed.working_since_ms = hand->working_since_ms;
    *has_more = rows_count(claimed.rows) == limit;
    hand->cleared_ms = *has_more ? hand->cleared_ms : now_ms;
    enum err err = rows_count(claimed.rows) > 0 ? rules->work(rules->context, &claimed) : ERR_OK;
    PQclear(claimed.rows);
    return err;
}

/* Several threads spread out, so that they cost little while idle and a new row still meets one soon. */
static int64_t idle_ms(const struct claim_rules *rules) {
    int poll_ms = (int)rules->poll_ms;
    return rules->threads == 1 ? poll_ms
                               : g_random_int_range(poll_ms / 2, poll_ms * ((int)rules->threads + 1));
}

static int64_t step(void *argument) {
    struct hand *hand = argument;
    const struct claim_rules *rules = &hand->claimer->rules;
    bool has_more = false;
    enum err err = claim_and_work(hand, &has_more);
    if (err != ERR_OK) {
        log_at(err == ERR_INTERNAL ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "work that is due must wait",
               LOG_TEXT("queue", rules->queue != NULL ? rules->queue : rules->name), LOG_ERROR);
        hand->working_since_ms = hand->cleared_ms = 0;
        return rules->poll_ms; /* After an outage, a backlog may be waiting for every thread. */
    }
    return has_more ? 0 : idle_ms(rules);
}

struct claimer *claimer_start(struct db *db, struct claim_rules rules) {
    rules.threads = MAX(rules.threads, 1);
    struct claimer *claimer = g_new(struct claimer, 1);
    *claimer = (struct claimer){db, rules, .hands = g_new0(struct hand, rules.threads)};
    for (int64_t i = 0; i < rules.threads; i++) {
        struct hand *hand = &claimer->hands[i];
        hand->claimer = claimer;
        hand->worker =
            worker_start_dozing(rules.name, step, hand, rules.is_punctual ? DOZE_LIGHT_MS : DOZE_DEEP_MS);
    }
    return claimer;
}

void claimer_wake(struct claimer *claimer) {
    worker_wake(claimer->hands->worker);
}

void claimer_halt(struct claimer *claimer) {
    claimer->is_halted = true;
}

void claimer_stop(struct claimer *claimer) {
    claimer_halt(claimer);
    for (int64_t i = 0; i < claimer->rules.threads; i++) {
        worker_stop(claimer->hands[i].worker);
    }
    g_free(claimer->hands);
    g_free(claimer);
}
