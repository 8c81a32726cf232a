/* AssignRide: a dispatcher gives a ride to the driver of their choice. */
#include "common/base/clock.h"
#include "services/ride/booking/limits.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/store/commit.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/desk_service.pb-c.h>

/* A step has one driver, so taking a ride from one and giving it to another are two. */
static enum err take_step(struct rpc_call *call, struct ride_event event, struct ride *ride) {
    struct change change = {.actor = &call->caller};
    event.by_dispatcher = call->caller.role == ROLE_DISPATCHER;
    TRY(commit_change(call->context, ride, event, call->arena, &change));
    *ride = change.step.ride;
    return ERR_OK;
}

static enum err reserve(struct rpc_call *call, char *driver_id, struct ride *ride) {
    struct ride reserved = *ride;
    reserved.reserved_driver_id = driver_id;
    TRY(limits_check_ahead(call->context, &call->caller, &reserved, &ride->fare));
    TRY(take_step(call, (struct ride_event){.move = MOVE_UNRESERVE}, ride));
    return take_step(call, (struct ride_event){MOVE_RESERVE, .driver_id = driver_id}, ride);
}

/* A search that is nearly over would cut the driver's time to answer short, so it begins again. */
static enum err offer(struct rpc_call *call, char *driver_id, struct ride *ride) {
    const struct context *context = call->context;
    struct ride_event event;
    TRY(directing_make_offer(context, driver_id, ride, call->arena, &event));
    bool was_aboard = ride->state == RIDE_IN_PROGRESS;
    if (ride->state != RIDE_REQUESTED ||
        ride->deadline_ms < clock_unix_ms() + context->rules.offer_window_ms) {
        TRY(take_step(call, (struct ride_event){.move = MOVE_REDISPATCH}, ride));
    }
    /* The pickup has moved to the passenger. */
    TRY(was_aboard ? directing_make_offer(context, driver_id, ride, call->arena, &event) : ERR_OK);
    return take_step(call, event, ride);
}

enum err handle_assign_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__AssignRideRequest *request = call->request;
    struct ride ride;
    TRY(check_subject("driver_id", request->driver_id));
    TRY(store_load(context->db, request->ride_id, call->arena, &ride));
    bool is_ahead = ride.state == RIDE_SCHEDULED;
    bool is_theirs = strcmp(is_ahead ? ride.reserved_driver_id : ride.driver_id, request->driver_id) == 0;
    if (ride_has_ended(ride.state)) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride is %s, so no driver can be given it",
                    ride_state_names[ride.state]);
    }
    if (!is_theirs) {
        struct bans bans;
        TRY(store_check_version(&ride, request->expected_version));
        TRY(bans_load(context->db, &ride, call->arena, &bans));
        TRY(bans_check_driver(&bans, request->driver_id));
        TRY(is_ahead ? reserve(call, request->driver_id, &ride) : offer(call, request->driver_id, &ride));
    }
    call->reply = view_ride_for(call, &ride);
    return ERR_OK;
}
