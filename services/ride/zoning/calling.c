#include "services/ride/zoning/calling.h"

#include "common/base/clock.h"
#include "common/base/cohort.h"
#include "common/base/pool.h"
#include "common/flagfall/explain/explain.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/log.h"
#include "common/wire/wire.h"
#include "domain/dispatch/outcome.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/rides.h"
#include "services/ride/zoning/marshal.h"

enum {
    MAX_EXPLAINED = 30,    /* Cars that were passed over. */
    EXPLAIN_TTL_S = 21600, /* A matcher's usual one. */
};

typedef Flagfall__V1__Candidate Candidate;

/* One ride, on its way down one queue. */
struct call {
    const struct context *context;
    const struct ride *ride;
    struct arena *arena;
    struct offers earlier;
    struct bans bans;
    bool is_offered;
};

static const struct zone *next_rank(const struct zone_set *set, const struct ride *ride,
                                    const struct zone *zone) {
    return ride->state == RIDE_REQUESTED ? zone_set_next_at(set, set->ranks, ride_pickup(ride), zone) : NULL;
}

static enum outcome judge_history(const struct call *call, const char *driver_id) {
    for (size_t i = 0; i < call->bans.driver_count; i++) {
        if (strcmp(call->bans.driver_ids[i], driver_id) == 0) {
            return OUTCOME_REFUSED_EARLIER;
        }
    }
    for (const struct offer *offer = call->earlier.items; offer < call->earlier.items + call->earlier.count;
         offer++) {
        if (strcmp(offer->driver_id, driver_id) == 0 &&
            (offer_is_refusal(offer->state) || offer_is_last_resort(offer->state, &call->ride->fare))) {
            return offer_is_refusal(offer->state) ? OUTCOME_REFUSED_EARLIER : OUTCOME_UNREACHED_EARLIER;
        }
    }
    return OUTCOME_ELIGIBLE;
}

static enum outcome judge_car(const struct call *call, const struct car *car, Candidate *candidate) {
    const struct fare *fare = &call->ride->fare;
    if (car->vehicle_kind != car_vehicle_kind(fare->vehicle_type)) {
        return OUTCOME_WRONG_VEHICLE;
    }
    if (car->seats < fare->passengers) {
        return OUTCOME_TOO_FEW_SEATS;
    }
    candidate->missing_features = arena_array(call->arena, char *, fare->needs.count);
    for (size_t i = 0; i < fare->needs.count; i++) {
        if (!car_has_feature(car, car_feature_code(fare->needs.items[i]))) {
            candidate->missing_features[candidate->n_missing_features++] = fare->needs.items[i];
        }
    }
    return candidate->n_missing_features > 0 ? OUTCOME_LACKS_FEATURE : judge_history(call, car->driver_id);
}

static enum outcome judge(const struct call *call, const struct rank_place *place, const struct car *car,
                          Candidate *candidate) {
    switch (place->standing) {
    case RANK_WAITING:   return car != NULL ? judge_car(call, car, candidate) : OUTCOME_STALE_POSITION;
    case RANK_NO_SIGNAL: return OUTCOME_STALE_POSITION;
    case RANK_PAUSED:    return OUTCOME_NOT_ON_DUTY;
    case RANK_ON_JOB:    return OUTCOME_BUSY;
    default:             return OUTCOME_TOO_FAR;
    }
}

/* Whether the driver is free is for PostgreSQL to say: the index may be behind. */
static enum err make_offer(struct call *call, const struct rank_place *place, Candidate *candidate) {
    struct ride_event offer;
    TRY(directing_make_offer(call->context, place->driver_id, call->ride, call->arena, &offer));
    offer.offer_id = place->offer_id;
    TRY(commit_change(call->context, call->ride, offer, call->arena, &(struct change){0}));
    call->is_offered = true;
    candidate->offer_id = offer.offer_id;
    candidate->pickup_eta = wire_duration(call->arena, offer.pickup_eta_ms);
    return ERR_OK;
}

static enum err go_down(struct call *call, const struct lineup *lineup, Flagfall__V1__DispatchRound *round) {
    round->candidates = arena_array(call->arena, Candidate *, MAX_EXPLAINED + 1);
    for (size_t i = 0; i < lineup->queue.count && !call->is_offered; i++) {
        const struct rank_place *place = &lineup->queue.places[i];
        Candidate *candidate = wire_new(call->arena, &flagfall__v1__candidate__descriptor);
        enum outcome outcome =
            judge(call, place, g_hash_table_lookup(lineup->cars, place->driver_id), candidate);
        if (outcome == OUTCOME_ELIGIBLE) {
            enum err err = make_offer(call, place, candidate);
            TRY(err != ERR_OK && strcmp(err_reason(), "DRIVER_UNAVAILABLE") == 0 ? ERR_OK : err);
            outcome = call->is_offered ? OUTCOME_OFFERED : OUTCOME_DRIVER_UNAVAILABLE;
        }
        candidate->driver_id = place->driver_id;
        candidate->rank_position = (uint32_t)place->position;
        candidate->outcome = (char *)outcome_code(outcome);
        if (round->n_candidates < MAX_EXPLAINED || call->is_offered) {
            round->candidates[round->n_candidates++] = candidate;
        }
    }
    return ERR_OK;
}

/* That the queue had nobody is said once for each version of the ride. */
static enum err explain(const struct call *call, const Flagfall__V1__DispatchRound *round) {
    struct redis *redis = call->context->redis;
    g_autoptr(GPtrArray) rounds = g_ptr_array_new();
    TRY(call->is_offered ? ERR_OK : explain_read(redis, call->ride->ride_id, call->arena, rounds));
    for (size_t i = 0; i < rounds->len; i++) {
        const Flagfall__V1__DispatchRound *said = rounds->pdata[i];
        if (strcmp(said->rank_zone_id, round->rank_zone_id) == 0 &&
            wire_timestamp_ms(said->time) >= call->ride->update_ms) {
            return ERR_OK;
        }
    }
    g_autoptr(RedisBatch) batch = redis_batch_new();
    explain_append(batch, call->ride->ride_id, round, EXPLAIN_TTL_S);
    return redis_run(redis, batch);
}

static enum err try_rank(struct call *call, const struct zone *rank) {
    g_auto(Lineup) lineup = {0};
    TRY(marshal_look(call->context, rank, &lineup));
    if (lineup.queue.count > 0) {
        TRY(store_load_offers(call->context->db, call->ride->ride_id, call->arena, &call->earlier));
        TRY(bans_load(call->context->db, call->ride, call->arena, &call->bans));
    }
    Flagfall__V1__DispatchRound round = FLAGFALL__V1__DISPATCH_ROUND__INIT;
    round.time = wire_timestamp(call->arena, clock_unix_ms());
    round.rank_zone_id = rank->zone_id;
    TRY(go_down(call, &lineup, &round));
    return explain(call, &round);
}

/* A rank that cannot be read must not keep a passenger from the cars around it. */
enum err calling_go_first(const struct context *context, const struct ride *ride) {
    g_autoptr(Mirrored) held = NULL;
    TRY(mirror_get(context->zones, &held));
    g_auto(Arena) arena = {0};
    struct call call = {context, ride, .arena = &arena};
    for (const struct zone *rank = NULL; (rank = next_rank(held->value, ride, rank)) != NULL;) {
        TRY(cohort_require_alone());
        enum err err = try_rank(&call, rank);
        if (call.is_offered) {
            return FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride has gone to a car in the rank's queue");
        }
        if (err != ERR_OK) {
            log_at(err == ERR_INTERNAL ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "cannot offer a ride to a rank",
                   LOG_TEXT("ride_id", ride->ride_id), LOG_TEXT("zone_id", rank->zone_id), LOG_ERROR);
        }
    }
    return ERR_OK;
}

struct notice {
    const struct context *context;
    char ride_id[UUID_SIZE];
};

static void act_on(void *argument) {
    g_autofree struct notice *notice = argument;
    g_auto(Arena) arena = {0};
    struct ride ride;
    if (store_load(notice->context->db, notice->ride_id, &arena, &ride) != ERR_OK ||
        calling_go_first(notice->context, &ride) == ERR_UNAVAILABLE) {
        log_debug("a ride in a rank waits for its matcher", LOG_TEXT("ride_id", notice->ride_id), LOG_ERROR);
    }
}

void calling_notice(const struct context *context, const struct ride *ride) {
    g_autoptr(Mirrored) held = NULL;
    if (ride->state != RIDE_REQUESTED || mirror_get(context->zones, &held) != ERR_OK ||
        next_rank(held->value, ride, NULL) == NULL) {
        return;
    }
    struct notice *notice = g_new(struct notice, 1);
    notice->context = context;
    g_strlcpy(notice->ride_id, ride->ride_id, UUID_SIZE);
    if (!pool_submit(context->callers, act_on, notice)) {
        g_free(notice);
    }
}
