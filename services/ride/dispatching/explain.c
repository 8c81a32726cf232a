/* ExplainRide: the matcher's rounds, with what became of each offer. */
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/context.h"
#include "services/ride/methods.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/rounds.h"

#include <flagfall/v1/fleet_service.pb-c.h>

/* A ride with no offers has one row of NULLs. */
static const char offers_sql[] =
    "SELECT offers.offer_id, offers.driver_id, offers.state, offers.pickup_eta_ms, offers.create_time"
    "  FROM rides LEFT JOIN offers USING (ride_id) WHERE ride_id = @ride_id ORDER BY offers.number";

static const char *outcome_of(enum offer_state state) {
    switch (state) {
    case OFFER_OPEN:     return "OFFERED";
    case OFFER_FINISHED: return offer_state_names[OFFER_ACCEPTED];
    default:             return offer_state_names[state];
    }
}

static Flagfall__V1__Candidate *find_offer(const GPtrArray *rounds, const char *offer_id) {
    for (size_t i = 0; i < rounds->len; i++) {
        const Flagfall__V1__DispatchRound *round = rounds->pdata[i];
        for (size_t j = 0; j < round->n_candidates; j++) {
            if (strcmp(round->candidates[j]->offer_id, offer_id) == 0) {
                return round->candidates[j];
            }
        }
    }
    return NULL;
}

/* An offer outlives its round, and then stands in a round by itself. */
static Flagfall__V1__Candidate *add_lone_offer(struct row offer, struct arena *arena, GPtrArray *rounds) {
    Flagfall__V1__Candidate *candidate = wire_new(arena, &flagfall__v1__candidate__descriptor);
    candidate->driver_id = row_copy(offer, "driver_id", arena);
    candidate->offer_id = row_copy(offer, "offer_id", arena);
    candidate->pickup_eta = wire_duration(arena, row_integer(offer, "pickup_eta_ms"));

    Flagfall__V1__DispatchRound *round = wire_new(arena, &flagfall__v1__dispatch_round__descriptor);
    round->time = wire_timestamp(arena, row_unix_ms(offer, "create_time"));
    round->candidates = arena_array(arena, Flagfall__V1__Candidate *, 1);
    round->candidates[round->n_candidates++] = candidate;
    g_ptr_array_add(rounds, round);
    return candidate;
}

static int by_time(const void *left, const void *right) {
    int64_t left_ms = wire_timestamp_ms(((const Flagfall__V1__DispatchRound *)left)->time);
    int64_t right_ms = wire_timestamp_ms(((const Flagfall__V1__DispatchRound *)right)->time);
    return (left_ms > right_ms) - (left_ms < right_ms);
}

static void add_offers(const Rows *offers, struct arena *arena, GPtrArray *rounds) {
    for (int i = 0; i < rows_count(offers); i++) {
        struct row offer = rows_at(offers, i);
        enum offer_state state = row_choice(offer, "state", offer_state_names);
        if (state != OFFER_NONE) {
            Flagfall__V1__Candidate *candidate = find_offer(rounds, row_copy(offer, "offer_id", arena));
            candidate = candidate != NULL ? candidate : add_lone_offer(offer, arena, rounds);
            candidate->outcome = (char *)outcome_of(state);
        }
    }
    g_ptr_array_sort_values(rounds, by_time);
}

enum err handle_explain_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ExplainRideRequest *request = call->request;
    TRY(store_check_ride_id(request->ride_id));

    /* In this order, since a round is written before its offer is made. */
    g_autoptr(Rows) offers = NULL;
    TRY(db_run(context->db, offers_sql, PARAMETERS(sql_text("ride_id", request->ride_id)), &offers));
    if (rows_count(offers) == 0) {
        return store_no_such_ride();
    }
    g_autoptr(GPtrArray) rounds = g_ptr_array_new();
    TRY(rounds_read(context->db, context->redis, request->ride_id, call->arena, rounds));
    add_offers(offers, call->arena, rounds);

    Flagfall__V1__RideExplanation *reply = call->reply;
    reply->rounds = arena_array(call->arena, Flagfall__V1__DispatchRound *, rounds->len);
    for (; reply->n_rounds < rounds->len; reply->n_rounds++) {
        reply->rounds[reply->n_rounds] = rounds->pdata[reply->n_rounds];
    }
    return ERR_OK;
}
