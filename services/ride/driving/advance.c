/* AdvanceRide: a driver arrives, starts and completes a ride, or parts with it some other way. */
#include "common/base/clock.h"
#include "common/base/cohort.h"
#include "common/flagfall/wire/values.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/pricing/closing.h"
#include "services/ride/pricing/metering.h"
#include "services/ride/store/announce.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/save.h"
#include "services/ride/store/sightings.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/ride_service.pb-c.h>

static const enum ride_move moves[] = {
    [FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_ARRIVE] = MOVE_ARRIVE,
    [FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_START] = MOVE_START,
    [FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_COMPLETE] = MOVE_COMPLETE,
    [FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_ABANDON] = MOVE_ABANDON,
    [FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_NO_SHOW] = MOVE_NO_SHOW,
    [FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_END_EARLY] = MOVE_END_EARLY,
    [FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_REACH_STOP] = MOVE_REACH_STOP,
};

static enum err read_action(const Flagfall__V1__AdvanceRideRequest *request, enum ride_move *out) {
    *out = (size_t)request->action < G_N_ELEMENTS(moves) ? moves[request->action] : MOVE_NONE;
    if (*out == MOVE_NONE) {
        return INVALID_FIELD(
            "action must be arrive, start, reach stop, complete, abandon, no-show or end early");
    }
    bool lacks_reason = *out == MOVE_END_EARLY && *request->reason == '\0';
    return lacks_reason ? INVALID_FIELD("reason is required to end a trip early") : ERR_OK;
}

/* The ride is not this driver's. The retry of an abandon is told only what its first try was. */
static enum err advance_lost_ride(struct rpc_call *call, const struct ride *ride, enum ride_move move) {
    const struct context *context = call->context;
    struct offer offer = {0};
    TRY(store_load_own_offer(context->db, ride->ride_id, call->caller.subject, NULL, call->arena, &offer));
    if (offer.state != OFFER_ABANDONED || move != MOVE_ABANDON) {
        return store_no_such_ride();
    }
    call->reply = view_lost_ride(call->arena, ride->ride_id, offer.ride_version);
    return ERR_OK;
}

/* A wrong code is told only once it has been counted, so guesses that race each other gain no tries. */
static enum err count_wrong_code(struct rpc_call *call, const struct ride *ride, struct failure refusal) {
    struct change change = {.actor = &call->caller};
    TRY(commit_change(call->context, ride, (struct ride_event){.move = MOVE_MISS_CODE}, call->arena,
                      &change));
    return failure_raise(&refusal);
}

enum err handle_advance_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__AdvanceRideRequest *request = call->request;
    struct ride_event event = {.pickup_code = request->pickup_code, .stop_index = request->stop_index};
    TRY(read_action(request, &event.move));

    struct ride ride;
    TRY(store_load(context->db, request->ride_id, call->arena, &ride));
    if (strcmp(ride.driver_id, call->caller.subject) != 0) {
        return advance_lost_ride(call, &ride, event.move);
    }
    /* In a cohort, a wrong guess would be run again, and counted twice. */
    TRY(event.move == MOVE_START && *ride.pickup_code != '\0' ? cohort_require_alone() : ERR_OK);

    event.made_ms = ride_date_move(&ride, wire_duration_ms(request->age), clock_unix_ms());

    /* An ending is billed from the car's own fixes. Saving a bill starts its payment, which paying/ takes up.
     */
    event.track = sightings_track(context->redis, &ride, event.move, call->arena);
    event.track = event.made_ms != 0 ? track_until(event.track, event.made_ms) : event.track;
    event.meter =
        metering_read_until(context, &ride, event.move, event.made_ms != 0 ? event.made_ms : clock_unix_ms());
    struct change change = {.actor = &call->caller, .note = request->reason};
    enum err err = ride_step(&context->rules, &ride, &event, clock_unix_ms(), &change.step);
    bool is_wrong_code = err != ERR_OK && strcmp(err_reason(), "PICKUP_CODE_WRONG") == 0;
    TRY(is_wrong_code ? count_wrong_code(call, &ride, failure_capture(err)) : err);
    TRY(closing_finish_bill(context, request, call->arena, &change.step));
    TRY(store_save(context->db, &change, 1));
    announce(context, &change);

    const struct ride *after = &change.step.ride;
    call->reply = event.move == MOVE_ABANDON ? view_lost_ride(call->arena, after->ride_id, after->version)
                                             : view_ride_for(call, after);
    return ERR_OK;
}
