/* LinkService, but for its stream, which is in watching/watch.c. */
#include "services/ride/linking/link.h"
#include "services/ride/methods.h"
#include "services/ride/notifying/texts.h"
#include "services/ride/store/rides.h"

#include <flagfall/v1/link_service.pb-c.h>
#include <flagfall/v1/payment_service.pb-c.h>

enum err handle_get_ride_link(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetRideLinkRequest *request = call->request;
    Flagfall__V1__RideLink *link = call->reply;
    struct ride ride;
    TRY(store_load_for(context->db, &call->caller, request->ride_id, call->arena, &ride));
    TRY(link_check(context, &ride));
    link->code = link_code(context, ride.ride_id, call->arena);
    link->url = link_url(context, ride.ride_id, call->arena);
    link->can_text = role_is_staff(call->caller.role) && texts_check(context->texts, ride.ride_id) == ERR_OK;
    return ERR_OK;
}

enum err handle_text_ride_link(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetRideLinkRequest *request = call->request;
    TRY(handle_get_ride_link(call));
    return texts_send_link(context->texts, request->ride_id);
}

/* Has the handler of a rider's method answer, as if the ride's rider had called it. `ride_id` is the
 * request's. */
static enum err call_as_rider(struct rpc_call *call, const char *code,
                              enum err (*handle)(struct rpc_call *call), const void *request,
                              char **ride_id) {
    const struct context *context = call->context;
    struct ride ride;
    *ride_id = arena_alloc(call->arena, UUID_SIZE);
    TRY(link_read(context, code, *ride_id));
    TRY(store_load(context->db, *ride_id, call->arena, &ride));
    TRY(link_check(context, &ride));

    struct rpc_call riders = *call;
    riders.request = request;
    riders.caller = (struct identity){.role = ROLE_RIDER};
    g_strlcpy(riders.caller.subject, ride.rider_id, SUBJECT_SIZE);
    TRY(handle(&riders));
    call->reply = riders.reply;
    return ERR_OK;
}

enum err handle_cancel_linked_ride(struct rpc_call *call) {
    const Flagfall__V1__LinkRequest *request = call->request;
    Flagfall__V1__CancelRideRequest cancel = FLAGFALL__V1__CANCEL_RIDE_REQUEST__INIT;
    cancel.note = "By the ride's link";
    TRY(call_as_rider(call, request->code, handle_cancel_ride, &cancel, &cancel.ride_id));
    link_trim(call->reply);
    return ERR_OK;
}

enum err handle_get_linked_receipt(struct rpc_call *call) {
    const Flagfall__V1__LinkRequest *request = call->request;
    Flagfall__V1__GetReceiptRequest get = FLAGFALL__V1__GET_RECEIPT_REQUEST__INIT;
    TRY(call_as_rider(call, request->code, handle_get_receipt, &get, &get.ride_id));
    Flagfall__V1__Receipt *receipt = call->reply;
    if (receipt->driver != NULL) {
        receipt->driver->driver_id = "";
    }
    return ERR_OK;
}

enum err handle_rate_linked_ride(struct rpc_call *call) {
    const Flagfall__V1__RateLinkedRideRequest *request = call->request;
    Flagfall__V1__RateRideRequest rate = FLAGFALL__V1__RATE_RIDE_REQUEST__INIT;
    rate.stars = request->stars;
    rate.comment = request->comment;
    return call_as_rider(call, request->code, handle_rate_ride, &rate, &rate.ride_id);
}
