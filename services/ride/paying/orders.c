/* What operators do to a payment: ChargeRide, RefundRide and ResolvePayment. None waits for Stripe. */
#include "common/base/clock.h"
#include "domain/money/stripe_id.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paying/charges.h"
#include "services/ride/paying/save.h"
#include "services/ride/paying/views.h"
#include "services/ride/store/rides.h"

#include <flagfall/v1/payment_service.pb-c.h>

G_STATIC_ASSERT((int)RESOLVE_DID_NOT_HAPPEN ==
                FLAGFALL__V1__PAYMENT_RESOLUTION__PAYMENT_RESOLUTION_DID_NOT_HAPPEN);

enum { MAX_ATTEMPTS = 8 };

/* How the id of what each kind of step makes begins. */
static const char *const id_prefixes[] = {
    [STEP_CHARGE] = "ch|py", [STEP_PAYOUT] = "tr", [STEP_REVERSAL] = "re|pyr", [STEP_REFUND] = "re|pyr"};

typedef enum err apply_order(const struct rpc_call *call, struct bill *bill, int64_t now_ms);

static bool has_changed(const struct payment *before, const struct payment *after) {
    size_t count = before->step_count;
    return after->step_count != count ||
           (count > 0 && after->steps[count - 1].state != before->steps[count - 1].state);
}

/* Applies the order to the payment as it is, and again if the payment changes before the save. */
static enum err carry_out(struct rpc_call *call, const char *ride_id, const char *charge_id,
                          apply_order *apply) {
    const struct context *context = call->context;
    struct bill *bill = NULL;
    enum err err = ERR_STALE;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && err == ERR_STALE; attempt++) {
        TRY(bill_load_for(context->db, &call->caller, ride_id, charge_id, call->arena, &bill));
        const struct payment before = bill->payment;
        int64_t now_ms = clock_unix_ms();
        TRY(apply(call, bill, now_ms));
        err = has_changed(&before, &bill->payment)
                  ? bill_save(context->db, bill, payment_advance(&bill->payment, now_ms) == NULL ? 0 : now_ms)
                  : db_await_standby(context->db);
    }
    TRY(err);
    call->reply = view_payment(call->arena, bill);
    return ERR_OK;
}

enum err handle_charge_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ChargeRideRequest *request = call->request;
    struct further_charge charge = {CHARGE_FURTHER, .note = request->note,
                                    .goes_to_fleet = request->for_fleet};
    TRY(*request->note != '\0' ? check_name("note", request->note)
                               : INVALID_FIELD("note is required: say what the charge is for"));
    TRY(read_idempotency_key(call, request->idempotency_key, &charge.key));
    struct ride ride;
    struct bill *bill = NULL;
    TRY(store_load_for(context->db, &call->caller, request->ride_id, call->arena, &ride));
    TRY(read_money("amount", request->amount, ride.fare.currency, 1, &charge.amount));
    TRY(charges_add(call, &ride, &charge, &bill));
    call->reply = view_payment(call->arena, bill);
    return ERR_OK;
}

static enum err apply_refund(const struct rpc_call *call, struct bill *bill, int64_t now_ms) {
    const Flagfall__V1__RefundRideRequest *request = call->request;
    struct refund_order order = {
        .operator_id = call->caller.subject, .note = request->note, .is_for_all = request->all};
    TRY(read_idempotency_key(call, request->idempotency_key, &order.key));
    if ((unsigned)request->borne_by > BEARER_SPLIT) {
        return INVALID_FIELD("borne_by must be the fleet, the driver or split");
    }
    order.bearer = MAX((enum bearer)request->borne_by, BEARER_FLEET);
    if (order.bearer != BEARER_FLEET && *bill->ride.driver_id == '\0') {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride has no driver to bear the refund");
    }
    if (request->amount != NULL) {
        TRY(read_money("amount", request->amount, bill->ride.fare.currency, 1, &order.amount));
    }
    return payment_refund(&bill->payment, &order, now_ms);
}

enum err handle_refund_ride(struct rpc_call *call) {
    const Flagfall__V1__RefundRideRequest *request = call->request;
    if (request->all == (request->amount != NULL)) {
        return INVALID_FIELD("one of amount and all is required, and not both");
    }
    return carry_out(call, request->ride_id, request->charge_id, apply_refund);
}

static enum err check_stripe_id(const struct payment *payment, const struct resolution_order *order) {
    if (order->resolution != RESOLVE_HAPPENED) {
        return *order->stripe_id == '\0' ? ERR_OK : INVALID_FIELD("stripe_id is only for HAPPENED");
    }
    bool is_last = order->seen_steps > 0 && order->seen_steps == payment->step_count;
    const struct step *step = is_last ? &payment->steps[order->seen_steps - 1] : NULL;
    if (step != NULL && step->state == STEP_IN_DOUBT &&
        !stripe_id_is_valid(order->stripe_id, id_prefixes[step->kind])) {
        return INVALID_FIELD("stripe_id must be the id that Stripe gave the %s, which starts with (%s)_",
                             step_kind_names[step->kind], id_prefixes[step->kind]);
    }
    return ERR_OK;
}

static enum err apply_resolution(const struct rpc_call *call, struct bill *bill, int64_t now_ms) {
    const Flagfall__V1__ResolvePaymentRequest *request = call->request;
    struct resolution_order order = {call->caller.subject, request->stripe_id,
                                     (enum resolution)request->resolution, (size_t)request->step};
    if (order.resolution < RESOLVE_RETRY || order.resolution > RESOLVE_DID_NOT_HAPPEN) {
        return INVALID_FIELD("resolution must be retry, use accounts, dismiss, happened or did not happen");
    }
    TRY(check_range("step", request->step, 0, PAYMENT_MAX_STEPS));
    TRY(check_stripe_id(&bill->payment, &order));
    return payment_resolve(&bill->payment, &order, now_ms);
}

enum err handle_resolve_payment(struct rpc_call *call) {
    const Flagfall__V1__ResolvePaymentRequest *request = call->request;
    return carry_out(call, request->ride_id, request->charge_id, apply_resolution);
}
