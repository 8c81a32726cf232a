#include "services/matching/offers.h"

#include "common/base/clock.h"
#include "common/base/pool.h"
#include "common/flagfall/live/lease.h"
#include "common/flagfall/live/tally.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"
#include "services/matching/errand.h"

#include <stdatomic.h>

METRIC(COUNTER, matching_leases_total, "Tries to lease a chosen driver, by result.");
METRIC(HISTOGRAM, matching_position_age_seconds, "How old a chosen driver's position was.");

enum { CALLS_AT_ONCE = 8 };

struct offers {
    struct redis *redis;
    struct peer *ride_service;
    struct pool *callers;
};

/* One round's calls, which the callers share out. */
struct sending {
    struct peer *ride_service;
    GArray *errands;
    _Atomic size_t next;
    _Atomic bool failed;
    struct failure failure; /* The first. */
};

struct offers *offers_new(struct redis *redis, struct peer *ride_service) {
    struct offers *offers = g_new(struct offers, 1);
    *offers = (struct offers){redis, ride_service, pool_new("proposer", CALLS_AT_ONCE, CALLS_AT_ONCE)};
    return offers;
}

void offers_free(struct offers *offers) {
    if (offers != NULL) {
        pool_free(offers->callers);
        g_free(offers);
    }
}

static bool was_claimed_in_vain(const struct candidate *offer) {
    return offer->outcome != OUTCOME_OFFERED && offer->outcome != OUTCOME_LEASE_LOST;
}

/* A lease that cannot be released runs out by itself. */
static void release_leases(struct offers *offers, const struct action *actions, size_t count) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (const struct action *action = actions; action < actions + count; action++) {
        if (action->offer != NULL && was_claimed_in_vain(action->offer)) {
            lease_release(batch, action->offer->car->driver_id, action->offer_id);
        }
    }
    if (redis_run(offers->redis, batch) != ERR_OK) {
        log_debug("leases not released", LOG_ERROR);
    }
}

/* A claim that is not answered goes ahead, since PostgreSQL has the last word. */
void offers_claim(struct offers *offers, struct action *actions, size_t count) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (struct action *action = actions; action < actions + count; action++) {
        if (action->offer != NULL) {
            uuid_make(action->offer_id);
            lease_claim(batch, action->offer->car->driver_id, action->offer_id);
        }
    }
    if (redis_run(offers->redis, batch) != ERR_OK) {
        log_debug("leases not claimed", LOG_ERROR);
    }
    size_t claim = 0;
    for (struct action *action = actions; action < actions + count; action++) {
        const redisReply *reply = action->offer != NULL ? redis_batch_answer(batch, claim++) : NULL;
        if (reply != NULL && !lease_is_held(reply)) {
            action->offer->outcome = OUTCOME_LEASE_LOST;
        }
    }
}

/* One bad ride fails its whole errand. So the rides of one that failed go alone from then on. */
static void add_to_errands(GArray *errands, struct action *action) {
    struct errand *last = errands->len == 0 ? NULL : &g_array_index(errands, struct errand, errands->len - 1);
    if (last != NULL && last->gives_up == action->gives_up && last->count < ERRAND_MAX_RIDES &&
        !last->actions[0]->ride->goes_alone && !action->ride->goes_alone) {
        last->actions[last->count++] = action;
    } else {
        struct errand errand = {.gives_up = action->gives_up, .actions = {action}, .count = 1};
        g_array_append_val(errands, errand);
    }
}

/* Offers come first: somebody is waiting for them. */
static GArray *list_errands(struct action *actions, size_t count) {
    GArray *errands = g_array_new(false, false, sizeof(struct errand));
    for (struct action *action = actions; action < actions + count; action++) {
        if (choice_offer(action->choice) != NULL) {
            action->offer->outcome = OUTCOME_PROPOSAL_FAILED; /* Until it is answered. */
            add_to_errands(errands, action);
        }
    }
    for (struct action *action = actions; action < actions + count; action++) {
        if (action->gives_up) {
            add_to_errands(errands, action);
        }
    }
    return errands;
}

/* A caller stops at its first failure: an outage costs a round one timeout, and a bad ride one caller. */
static void take_errands(void *context) {
    struct sending *sending = context;
    for (size_t i = sending->next++; i < sending->errands->len; i = sending->next++) {
        const struct errand *errand = &g_array_index(sending->errands, struct errand, i);
        enum err err = errand_run(sending->ride_service, errand);
        if (err != ERR_OK) {
            for (size_t each = 0; each < errand->count; each++) {
                errand->actions[each]->ride->goes_alone = true;
            }
            if (!atomic_exchange(&sending->failed, true)) {
                sending->failure = failure_capture(err);
            }
            return;
        }
    }
}

static void count_leases(struct offers *offers, const struct action *actions, size_t count,
                         int64_t chosen_ms) {
    struct lease_tally tally = {0};
    for (const struct action *action = actions; action < actions + count; action++) {
        if (action->offer != NULL) {
            bool met_conflict = action->offer->outcome == OUTCOME_LEASE_LOST;
            int64_t age_ms = MAX(chosen_ms - action->offer->car->seen_ms, 0);
            metric_add(metric_with(&matching_leases_total, "result", met_conflict ? "conflict" : "granted"),
                       1);
            metric_observe(&matching_position_age_seconds, (double)age_ms / 1000);
            lease_tally_count(&tally, age_ms, met_conflict);
        }
    }
    if (tally_add(offers->redis, &tally, chosen_ms) != ERR_OK) {
        log_debug("leases not tallied", LOG_ERROR);
    }
}

enum err offers_send(struct offers *offers, struct action *actions, size_t count) {
    int64_t chosen_ms = clock_unix_ms();
    g_autoptr(GArray) errands = list_errands(actions, count);
    struct sending sending = {.ride_service = offers->ride_service, .errands = errands};
    pool_run_copies(offers->callers, errands->len, take_errands, &sending);

    release_leases(offers, actions, count);
    count_leases(offers, actions, count, chosen_ms);
    return sending.failed ? failure_raise(&sending.failure) : ERR_OK;
}
