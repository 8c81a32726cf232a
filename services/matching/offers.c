#include "services/matching/offers.h"

#include "common/base/pool.h"
#include "common/live/lease.h"
#include "common/log/log.h"
#include "common/metrics/metrics.h"

#include <flagfall/internal/v1/dispatch_service.pb-c.h>
#include <math.h>

METRIC(COUNTER, matching_give_ups_total, "Rides given up because working searches found no free car.");

enum { CALLS_AT_ONCE = 8, CALL_TIMEOUT_MS = 3000 };

struct offers {
    struct redis *redis;
    struct peer *ride_service;
    struct pool *callers;
};

/* One round's calls, which the callers share out. */
struct sending {
    struct peer *ride_service;
    struct action *actions;
    size_t count;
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

enum err offers_claim(struct offers *offers, struct action *actions, size_t count) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (struct action *action = actions; action < actions + count; action++) {
        if (action->offer != NULL) {
            uuid_make(action->offer_id);
            lease_claim(batch, action->offer->car->driver_id, action->offer_id);
        }
    }
    if (redis_batch_size(batch) > 0) {
        TRY(redis_run(offers->redis, batch));
    }
    size_t reply = 0;
    for (struct action *action = actions; action < actions + count; action++) {
        if (action->offer != NULL && !lease_is_held(redis_batch_reply(batch, reply++))) {
            action->offer->outcome = OUTCOME_LEASE_LOST;
        }
    }
    return ERR_OK;
}

static enum err call(struct peer *ride_service, const char *method, const void *message, struct arena *arena,
                     void *reply) {
    struct rpc_request request = {&flagfall__internal__v1__dispatch_service__descriptor, method,
                                  .message = message, .timeout_ms = CALL_TIMEOUT_MS};
    return peer_call(ride_service, request, arena, reply);
}

static enum outcome read_answer(const Flagfall__Internal__V1__ProposeOfferResponse *answer) {
    switch (answer->outcome) {
    case FLAGFALL__INTERNAL__V1__PROPOSAL_OUTCOME__PROPOSAL_OUTCOME_OFFERED: return OUTCOME_OFFERED;
    case FLAGFALL__INTERNAL__V1__PROPOSAL_OUTCOME__PROPOSAL_OUTCOME_RIDE_MOVED_ON:
        return OUTCOME_RIDE_MOVED_ON;
    default: return OUTCOME_DRIVER_UNAVAILABLE;
    }
}

/* An unanswered proposal may have taken effect. If so, the next is told that the ride has moved on. */
static enum err propose(struct peer *ride_service, struct action *action) {
    struct candidate *offer = action->offer;
    Flagfall__Internal__V1__ProposeOfferRequest proposal =
        FLAGFALL__INTERNAL__V1__PROPOSE_OFFER_REQUEST__INIT;
    proposal.ride_id = action->ride->ride_id;
    proposal.ride_version = action->ride->version;
    proposal.offer_id = action->offer_id;
    proposal.driver_id = (char *)offer->car->driver_id;
    proposal.pickup_eta_ms = llround(candidate_eta_s(offer) * 1000);
    proposal.needs_receipt = !offer->car->polls;

    g_auto(Arena) arena = {0};
    Flagfall__Internal__V1__ProposeOfferResponse *answer = NULL;
    TRY(call(ride_service, "ProposeOffer", &proposal, &arena, &answer));
    offer->outcome = read_answer(answer);
    action->ride->done = offer->outcome != OUTCOME_DRIVER_UNAVAILABLE;
    return ERR_OK;
}

static enum err give_up(struct peer *ride_service, struct waiting_ride *ride) {
    Flagfall__Internal__V1__GiveUpRequest request = FLAGFALL__INTERNAL__V1__GIVE_UP_REQUEST__INIT;
    request.ride_id = ride->ride_id;
    request.ride_version = ride->version;

    g_auto(Arena) arena = {0};
    TRY(call(ride_service, "GiveUp", &request, &arena, NULL));
    metric_add(&matching_give_ups_total, 1);
    ride->done = true;
    return ERR_OK;
}

static enum err send_one(struct peer *ride_service, struct action *action) {
    if (action->offer != NULL && action->offer->outcome == OUTCOME_PROPOSAL_FAILED) {
        return propose(ride_service, action);
    }
    return action->gives_up ? give_up(ride_service, action->ride) : ERR_OK;
}

/* A caller stops at its first failure: an outage costs a round one timeout, and a bad ride one caller. */
static void take_calls(void *context) {
    struct sending *sending = context;
    for (size_t i = sending->next++; i < sending->count; i = sending->next++) {
        enum err err = send_one(sending->ride_service, &sending->actions[i]);
        if (err != ERR_OK) {
            if (!atomic_exchange(&sending->failed, true)) {
                sending->failure = failure_capture(err);
            }
            return;
        }
    }
}

/* A lease that cannot be released runs out by itself. */
static void release_unused_leases(struct offers *offers, const struct action *actions, size_t count) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (const struct action *action = actions; action < actions + count; action++) {
        const struct candidate *offer = action->offer;
        if (offer != NULL && offer->outcome != OUTCOME_OFFERED && offer->outcome != OUTCOME_LEASE_LOST) {
            lease_release(batch, offer->car->driver_id, action->offer_id);
        }
    }
    if (redis_batch_size(batch) > 0 && redis_run(offers->redis, batch) != ERR_OK) {
        log_debug("leases not released", LOG_ERROR);
    }
}

enum err offers_send(struct offers *offers, struct action *actions, size_t count) {
    size_t calls = 0;
    for (struct action *action = actions; action < actions + count; action++) {
        if (plan_offer(action->plan) != NULL) {
            action->offer->outcome = OUTCOME_PROPOSAL_FAILED; /* Until it is answered. */
            calls++;
        }
        calls += action->gives_up;
    }
    struct sending sending = {.ride_service = offers->ride_service, .actions = actions, .count = count};
    pool_run_copies(offers->callers, calls, take_calls, &sending);

    release_unused_leases(offers, actions, count);
    return sending.failed ? failure_raise(&sending.failure) : ERR_OK;
}
