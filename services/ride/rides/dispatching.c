/* What the matcher does to rides: it proposes offers, and gives up. Both carry the version of the ride that
 * it saw. */
#include "services/ride/fields.h"
#include "services/ride/handlers.h"
#include "services/ride/rides/change.h"

#include <flagfall/internal/v1/dispatch_service.pb-c.h>

#define OUTCOME(name) FLAGFALL__INTERNAL__V1__PROPOSAL_OUTCOME__PROPOSAL_OUTCOME_##name

typedef Flagfall__Internal__V1__ProposeOfferRequest Proposal;
typedef Flagfall__Internal__V1__ProposalOutcome Outcome;
typedef Flagfall__Internal__V1__GiveUpRequest GiveUp;

enum { MAX_RIDES_PER_CALL = 256 };

static enum err check_fence(const struct ride *ride, int64_t version) {
    return ride->version == version ? ERR_OK : FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride has moved on");
}

/* A ride that is unknown here, say after a restore from backup, needs no driver either. */
static bool has_moved_on(const struct change *change) {
    return change->outcome.err == ERR_WRONG_STATE || change->outcome.err == ERR_NOT_FOUND;
}

static enum err failure_of(const struct change *change) {
    return has_moved_on(change) ? ERR_OK : failure_raise(&change->outcome);
}

static enum err vet_proposal(struct change *change, const struct ride_record *record) {
    const Proposal *proposal = change->request;
    return ride_has_had(&record->ride, &change->event) ? ERR_OK
                                                       : check_fence(&record->ride, proposal->ride_version);
}

static enum err read_proposal(struct rpc_call *call, const Proposal *proposal, struct change *out) {
    TRY(check_subject("driver_id", proposal->driver_id));
    if (!uuid_is_valid(proposal->offer_id)) {
        return INVALID_FIELD("offer_id must be a UUID");
    }
    *out = change_for_call(call, proposal->ride_id, MOVE_OFFER, vet_proposal);
    out->request = proposal;
    out->event.driver_id = proposal->driver_id;
    out->event.offer_id = proposal->offer_id;
    out->event.pickup_eta_ms = proposal->pickup_eta_ms;
    out->event.needs_receipt = proposal->needs_receipt;
    return ERR_OK;
}

static Outcome outcome_of(const struct change *change) {
    if (change->outcome.err == ERR_OK) {
        return OUTCOME(OFFERED);
    }
    if (!has_moved_on(change)) {
        return OUTCOME(FAILED);
    }
    bool driver_refused = strcmp(change->outcome.reason, "DRIVER_UNAVAILABLE") == 0;
    return driver_refused ? OUTCOME(DRIVER_UNAVAILABLE) : OUTCOME(RIDE_MOVED_ON);
}

static enum err propose(struct rpc_call *call, const Proposal *const *proposals, size_t count, Outcome *out) {
    struct change *changes = arena_array(call->arena, struct change, count);
    for (size_t i = 0; i < count; i++) {
        TRY(read_proposal(call, proposals[i], &changes[i]));
    }
    change_rides(changes, count);
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = outcome_of(&changes[i]);
        failures += out[i] == OUTCOME(FAILED);
    }
    return count > 0 && failures == count ? failure_of(changes) : ERR_OK;
}

enum err handle_propose_offer(struct rpc_call *call) {
    const Proposal *proposal = call->request;
    Flagfall__Internal__V1__ProposeOfferResponse *response = call->reply;
    return propose(call, &proposal, 1, &response->outcome);
}

enum err handle_propose_offers(struct rpc_call *call) {
    const Flagfall__Internal__V1__ProposeOffersRequest *request = call->request;
    Flagfall__Internal__V1__ProposeOffersResponse *response = call->reply;
    TRY(check_count("proposals", request->n_proposals, MAX_RIDES_PER_CALL));
    response->n_outcomes = request->n_proposals;
    response->outcomes = arena_array(call->arena, Outcome, request->n_proposals);
    return propose(call, (const Proposal *const *)request->proposals, request->n_proposals,
                   response->outcomes);
}

static enum err vet_giving_up(struct change *change, const struct ride_record *record) {
    const GiveUp *request = change->request;
    return check_fence(&record->ride, request->ride_version);
}

static enum err give_up(struct rpc_call *call, const GiveUp *const *rides, size_t count) {
    struct change *changes = arena_array(call->arena, struct change, count);
    for (size_t i = 0; i < count; i++) {
        changes[i] = change_for_call(call, rides[i]->ride_id, MOVE_GIVE_UP, vet_giving_up);
        changes[i].request = rides[i];
    }
    change_rides(changes, count);
    for (size_t i = 0; i < count; i++) {
        TRY(failure_of(&changes[i]));
    }
    return ERR_OK;
}

enum err handle_give_up(struct rpc_call *call) {
    const GiveUp *ride = call->request;
    return give_up(call, &ride, 1);
}

enum err handle_give_up_rides(struct rpc_call *call) {
    const Flagfall__Internal__V1__GiveUpRidesRequest *request = call->request;
    TRY(check_count("rides", request->n_rides, MAX_RIDES_PER_CALL));
    return give_up(call, (const GiveUp *const *)request->rides, request->n_rides);
}
