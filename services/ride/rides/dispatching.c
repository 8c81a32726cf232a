/* What the matcher does to a ride: ProposeOffer and GiveUp. Both carry the version of the ride that it saw.
 */
#include "services/ride/fields.h"
#include "services/ride/handlers.h"
#include "services/ride/rides/change.h"

#include <flagfall/internal/v1/dispatch_service.pb-c.h>

#define OUTCOME(name) FLAGFALL__INTERNAL__V1__PROPOSAL_OUTCOME__PROPOSAL_OUTCOME_##name

enum { MAX_RIDES_PER_CALL = 256 };

static enum err check_fence(const struct ride *ride, int64_t version) {
    return ride->version == version ? ERR_OK : FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride has moved on");
}

/* A ride that is unknown here, say after a restore from backup, needs no driver either. */
static bool has_moved_on(enum err err) {
    return err == ERR_WRONG_STATE || err == ERR_NOT_FOUND;
}

static enum err vet_proposal(struct change *change, const struct ride_record *record) {
    const Flagfall__Internal__V1__ProposeOfferRequest *request = change->request;
    return ride_has_had(&record->ride, &change->event) ? ERR_OK
                                                       : check_fence(&record->ride, request->ride_version);
}

enum err handle_propose_offer(struct rpc_call *call) {
    const Flagfall__Internal__V1__ProposeOfferRequest *request = call->request;
    Flagfall__Internal__V1__ProposeOfferResponse *response = call->reply;
    TRY(check_subject("driver_id", request->driver_id));
    if (!uuid_is_valid(request->offer_id)) {
        return INVALID_FIELD("offer_id must be a UUID");
    }
    struct change change = change_for_call(call, request->ride_id, MOVE_OFFER, vet_proposal);
    change.event.driver_id = request->driver_id;
    change.event.offer_id = request->offer_id;
    change.event.pickup_eta_ms = request->pickup_eta_ms;
    change.event.needs_receipt = request->needs_receipt;

    struct ride_record record;
    enum err err = change_ride(&change, &record);
    if (!has_moved_on(err)) {
        response->outcome = OUTCOME(OFFERED);
        return err;
    }
    bool driver_refused = strcmp(err_reason(), "DRIVER_UNAVAILABLE") == 0;
    response->outcome = driver_refused ? OUTCOME(DRIVER_UNAVAILABLE) : OUTCOME(RIDE_MOVED_ON);
    return ERR_OK;
}

static enum err vet_giving_up(struct change *change, const struct ride_record *record) {
    const Flagfall__Internal__V1__GiveUpRequest *request = change->request;
    return check_fence(&record->ride, request->ride_version);
}

enum err handle_give_up(struct rpc_call *call) {
    const Flagfall__Internal__V1__GiveUpRequest *request = call->request;
    struct change change = change_for_call(call, request->ride_id, MOVE_GIVE_UP, vet_giving_up);
    struct ride_record record;
    enum err err = change_ride(&change, &record);
    return has_moved_on(err) ? ERR_OK : err;
}

enum err handle_propose_offers(struct rpc_call *call) {
    const Flagfall__Internal__V1__ProposeOffersRequest *request = call->request;
    Flagfall__Internal__V1__ProposeOffersResponse *response = call->reply;
    TRY(check_count("proposals", request->n_proposals, MAX_RIDES_PER_CALL));
    response->outcomes =
        arena_array(call->arena, Flagfall__Internal__V1__ProposalOutcome, request->n_proposals);
    for (size_t i = 0; i < request->n_proposals; i++) {
        Flagfall__Internal__V1__ProposeOfferResponse answer =
            FLAGFALL__INTERNAL__V1__PROPOSE_OFFER_RESPONSE__INIT;
        struct rpc_call one = *call;
        one.request = request->proposals[i];
        one.reply = &answer;
        TRY(handle_propose_offer(&one));
        response->outcomes[response->n_outcomes++] = answer.outcome;
    }
    return ERR_OK;
}

enum err handle_give_up_rides(struct rpc_call *call) {
    const Flagfall__Internal__V1__GiveUpRidesRequest *request = call->request;
    TRY(check_count("rides", request->n_rides, MAX_RIDES_PER_CALL));
    for (size_t i = 0; i < request->n_rides; i++) {
        struct rpc_call one = *call;
        one.request = request->rides[i];
        TRY(handle_give_up(&one));
    }
    return ERR_OK;
}
