#include "services/ride/store/refusals.h"

#include "common/clients/postgres/connection.h"

static const struct {
    const char *constraint, *cause;
} rules[] = {
    {"rides_one_offer_per_driver", "the driver holds another offer"},
    {"offers_pkey", "the driver has just had another offer from the rank"},
    {"reservations_keep_apart", "the driver has just been reserved for another ride at that time"},
    {"plans_within_max_rides", "the driver would hold more rides than their max_rides"},
    {"plans_within_seats", "the car would have more passengers than seats"},
    {"plans_suit_the_car", "the car lacks the ride's vehicle type, or one of its needs"},
    {"plans_offer_is_current", "the driver's plan has changed"},
    {"plans_share_no_leg", "the ride before this one in the plan has to end first"},
    {"plans_keep_their_order", "the ride's place in the driver's plan is taken"},
    {"plans_shared_legs_are_fixed", "other riders share the car, and were promised their times"},
};

enum err refusal_for_open_ride(void) {
    return FAIL(ERR_WRONG_STATE, "RIDER_HAS_OPEN_RIDE", "the rider already has a ride that has not ended");
}

static enum err raise_as(const char *reason, const struct failure *outcome) {
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (refused_by(outcome, rules[i].constraint)) {
            return FAIL(ERR_WRONG_STATE, reason, "%s", rules[i].cause);
        }
    }
    return failure_raise(outcome);
}

enum err refusal_of_step(const struct failure *outcome, const struct ride_step *step) {
    if (refused_by(outcome, "rides_one_per_rider")) {
        return refusal_for_open_ride();
    }
    if (refused_by(outcome, "rides_within_credit")) {
        return FAIL(ERR_WRONG_STATE, "CREDIT_LIMIT_EXCEEDED", "the account cannot bear the new fare");
    }
    switch (step->event.move) {
    case MOVE_ACCEPT: return raise_as(OFFER_UNFIT, outcome);
    case MOVE_ARRIVE:
    case MOVE_START:  return raise_as("OUT_OF_ORDER", outcome);
    case MOVE_CHANGE: return raise_as("CHANGE_NOT_POSSIBLE", outcome);
    default:          return raise_as("DRIVER_UNAVAILABLE", outcome);
    }
}

enum err refusal_of_driver(const struct failure *outcome) {
    return raise_as("PERSON_BUSY", outcome);
}
