#include "domain/ride/ride.h"

#include "domain/ride/billing.h"

#include <assert.h>
#include <glib.h>
#include <inttypes.h>

bool ride_needs_track(const struct ride *ride, enum ride_move move) {
    bool can_bill = ride_moves[move].end != END_NONE;
    return ride_is_under_way(ride->state) &&
           (can_bill || move == MOVE_START || move == MOVE_REDISPATCH || move == MOVE_CHANGE);
}

int64_t ride_date_move(const struct ride *ride, int64_t age_ms, int64_t now_ms) {
    const int64_t most_age_ms = INT64_C(60) * 60 * 1000;
    const struct stop_times *stops = &ride->stops_reached;
    int64_t last_step_ms = MAX(MAX(ride->accept_ms, ride->arrive_ms), ride->start_ms);
    last_step_ms = MAX(last_step_ms, stops->count > 0 ? stops->ms[stops->count - 1] : 0);
    return age_ms <= 0 ? 0 : MAX(now_ms - MIN(age_ms, most_age_ms), last_step_ms);
}

static int64_t made_ms(const struct ride_event *event, int64_t now_ms) {
    return event->made_ms != 0 ? event->made_ms : now_ms;
}

enum err fare_check_expiry(const struct fare *fare, int64_t now_ms) {
    return now_ms < fare->expire_ms
               ? ERR_OK
               : FAIL(ERR_WRONG_STATE, "FARE_EXPIRED", "the fare has expired: get another from QuoteFare");
}

/* A booking ahead keeps looking past its pickup time, or past the end of an outage. */
static void begin_search(const struct ride_rules *rules, int64_t now_ms, struct ride *ride) {
    int64_t pickup_ms = ride->fare.pickup_ms;
    int64_t usual_ms = pickup_ms != 0 ? rules->ahead.wait_ms : rules->dispatch_deadline_ms;
    ride->deadline_ms = MAX(now_ms, pickup_ms) + (ride->max_wait_ms != 0 ? ride->max_wait_ms : usual_ms);
    ride->warn_ms = MIN(now_ms + rules->dispatch_deadline_ms, pickup_ms);
    ride->was_offered = false;
}

enum err ride_request(const struct ride_rules *rules, const struct ride *booking, int64_t now_ms,
                      struct ride_step *out) {
    TRY(fare_check_expiry(&booking->fare, now_ms));
    enum ride_move move = booking->fare.pickup_ms != 0 ? MOVE_SCHEDULE : MOVE_REQUEST;
    struct ride ride = *booking;
    ride.state = ride_moves[move].to;
    ride.version = 1;
    ride.create_ms = ride.update_ms = now_ms;
    ride.driver_id = ride.offer_id = "";
    ride.final_price = NO_BILL;
    ride.bill_lines = "";
    begin_search(rules, now_ms, &ride);
    ride.due_ms = ride_due_ms(rules, &ride, now_ms, now_ms);
    *out = (struct ride_step){ride, {.move = move}, .driver_id = ride.reserved_driver_id, .offer_id = ""};
    return ERR_OK;
}

static enum err refuse_state(const struct ride *ride, enum ride_move move) {
    const char *state = ride_state_names[ride->state];
    enum ride_state to = ride_moves[move].to;
    return to == RIDE_NONE
               ? FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride is %s, so that cannot be done now", state)
               : FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride is %s, so it cannot become %s", state,
                      ride_state_names[to]);
}

static enum err check_code(const struct ride *ride, const char *given) {
    if (*ride->pickup_code == '\0') {
        return ERR_OK;
    }
    if (ride->wrong_codes >= RIDE_CODE_TRIES) {
        return FAIL(ERR_WRONG_STATE, "PICKUP_CODE_LOCKED",
                    "the pickup code was wrong %d times: ask the desk to waive it", RIDE_CODE_TRIES);
    }
    if (given == NULL || *given == '\0') {
        return FAIL(ERR_INVALID, "PICKUP_CODE_REQUIRED", "pickup_code is required: ask the passenger for it");
    }
    return strcmp(given, ride->pickup_code) == 0
               ? ERR_OK
               : FAIL(ERR_INVALID, "PICKUP_CODE_WRONG", "pickup_code is wrong. Tries left: %" PRId64,
                      RIDE_CODE_TRIES - ride->wrong_codes - 1);
}

static enum err check_stop(const struct ride *ride, size_t index) {
    if (index >= ride->fare.stops.count) {
        return FAIL(ERR_INVALID, "INVALID_FIELD",
                    "stop_index is %zu, but the ride has %zu stops, counted from 0", index,
                    ride->fare.stops.count);
    }
    return index == ride->stops_reached.count
               ? ERR_OK
               : FAIL(ERR_WRONG_STATE, "OUT_OF_ORDER", "stop %zu has to be reached first",
                      ride->stops_reached.count);
}

/* Time counts even before the timer has noticed, so a late timer changes nothing. */
static enum err check_move(const struct ride_rules *rules, const struct ride *ride,
                           const struct ride_event *event, int64_t now_ms) {
    enum ride_move move = event->move;
    bool is_answer = move == MOVE_ACCEPT || move == MOVE_DECLINE;
    if (is_answer && (ride->state != RIDE_OFFERED || now_ms >= ride->offer_expire_ms)) {
        return FAIL(ERR_WRONG_STATE, "OFFER_CLOSED", "the offer is no longer open");
    }
    if (!state_is_in(ride->state, ride_moves[move].from)) {
        return refuse_state(ride, move);
    }
    if (move == MOVE_OFFER && ride->state == RIDE_REQUESTED && now_ms >= ride->deadline_ms) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride's deadline has passed");
    }
    /* Its driver would be tied up until its time, and its search could outlast its request in Kafka. */
    if (move == MOVE_REDISPATCH && ride->state == RIDE_SCHEDULED &&
        now_ms < ahead_first_look_ms(&rules->ahead, ride->fare.pickup_ms)) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE",
                    "the pickup is over an hour away: change the ride's time to send a car now");
    }
    bool has_met_driver = ride->accept_ms != 0 || ride_is_handed_over(ride);
    if (move == MOVE_RAISE_ALARM && (!has_met_driver || ride_is_past(rules, ride->end_ms, now_ms))) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE",
                    "an alarm is for a ride that has a driver, or has only just ended");
    }
    if (move == MOVE_SET_BILL && ride->attention != ATTENTION_BILL_HELD) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride's bill has been set already");
    }
    int64_t wait_left_ms = ride_no_show_from_ms(rules, ride) - made_ms(event, now_ms);
    if (move == MOVE_NO_SHOW && wait_left_ms > 0) {
        return FAIL(ERR_WRONG_STATE, "NO_SHOW_TOO_EARLY",
                    "wait %" PRId64 " s more before reporting a no-show", (wait_left_ms + 999) / 1000);
    }
    /* Those who share are fetched in the order that the street allows. The database still counts the seats.
     */
    if (move == MOVE_ARRIVE && ride_is_queued(ride) && !ride->fare.shared) {
        return FAIL(ERR_WRONG_STATE, "OUT_OF_ORDER", "the ride before this one in the plan has to end first");
    }
    TRY(move == MOVE_REACH_STOP ? check_stop(ride, event->stop_index) : ERR_OK);
    return move == MOVE_START ? check_code(ride, event->pickup_code) : ERR_OK;
}

/* The table says what becomes of a driver who has accepted. Before that there is less to lose. */
static enum offer_state offer_after(const struct ride *ride, const struct move_rule *rule) {
    bool ends_acceptance =
        rule->offer == OFFER_FINISHED || rule->offer == OFFER_TAKEN_AWAY || rule->offer == OFFER_RESCHEDULED;
    if (!ends_acceptance || ride_is_under_way(ride->state)) {
        return rule->offer;
    }
    return ride->state == RIDE_OFFERED ? OFFER_WITHDRAWN : OFFER_NONE;
}

static void forget_driver(struct ride *ride) {
    ride->driver_id = ride->offer_id = "";
    ride->accept_ms = ride->arrive_ms = ride->start_ms = 0;
    ride->pickup_eta_ms = ride->offered_plan_version = ride->promised_ms = ride->wrong_codes = 0;
    ride->added_ms = 0;
    ride->pickup_turn = ride->drop_off_turn = 0;
    ride->visits_before_pickup = ride->visits_before_drop_off = 0;
    ride->was_at_pickup = false;
}

static void make_offer(const struct ride_rules *rules, const struct ride_event *event, int64_t now_ms,
                       struct ride *ride) {
    ride->driver_id = event->driver_id;
    ride->offer_id = event->offer_id;
    ride->pickup_eta_ms = event->pickup_eta_ms;
    ride->offered_plan_version = event->plan_version;
    ride->pickup_turn = event->pickup_turn;
    ride->drop_off_turn = event->drop_off_turn;
    ride->added_ms = event->added_ms;
    ride->was_offered = true;
    ride->offer_expire_ms = MIN(now_ms + rules->offer_window_ms, ride->deadline_ms);
    int64_t receipt_due_ms = now_ms + rules->receipt_window_ms;
    ride->receipt_due_ms = event->needs_receipt ? MIN(receipt_due_ms, ride->offer_expire_ms) : 0;
}

static void accept_offer(const struct ride_rules *rules, int64_t now_ms, struct ride *ride) {
    ride->accept_ms = now_ms;
    if (ride->pickup_eta_ms != PICKUP_ETA_UNKNOWN) {
        ride->promised_ms = MAX(now_ms + ride->pickup_eta_ms, ride->fare.pickup_ms) + rules->promise_slack_ms;
    }
}

/* The passenger is in the car, unless its driver pressed START somewhere else and never moved. */
static bool has_carried_passenger(const struct ride *ride, struct track track) {
    bool has_left = point_distance_m(track_last(track).position, ride_pickup(ride)) >= RIDE_LEAST_TRIP_M;
    return has_left &&
           (billing_was_at_pickup(ride, track) || billing_driven_m(ride, track) >= RIDE_LEAST_TRIP_M);
}

/* A redispatch in mid-trip: the next car goes to the passenger, and this driver keeps a part of the fare. */
static enum err hand_over(const struct ride_event *event, struct ride *ride) {
    int64_t left = ride->fare.price - ride->carried_price;
    if (event->has_price && event->price > left && !fare_lacks_destination(&ride->fare)) {
        return FAIL(ERR_INVALID, "INVALID_FIELD", "fare_so_far is more than the %" PRId64 " left of the fare",
                    left);
    }
    if (event->pickup == NULL && event->track.count == 0) {
        return FAIL(ERR_WRONG_STATE, "PICKUP_UNKNOWN",
                    "the car's position is not known: say where the passenger is, in `pickup`");
    }
    ride->carried_price += event->has_price ? event->price : billing_part_driven(ride, event->track);
    if (event->pickup != NULL || has_carried_passenger(ride, event->track)) {
        ride->handover = event->pickup != NULL ? *event->pickup : track_last(event->track).position;
    }
    if (!ride_is_handed_over(ride)) { /* The trip begins again, whatever its driver pressed. */
        ride->stops_reached = (struct stop_times){0};
    } else {
        ride->meter = meter_sum(ride->meter, event->meter);
    }
    return ERR_OK;
}

static enum err prepare_redispatch(const struct ride_event *event, struct ride *ride) {
    if (ride->state == RIDE_IN_PROGRESS) {
        return hand_over(event, ride);
    }
    return event->pickup == NULL && !event->has_price
               ? ERR_OK
               : FAIL(ERR_WRONG_STATE, "WRONG_STATE", "pickup and fare_so_far are for a ride in mid-trip");
}

/* An operator's word stands. Anyone else's needs the car's fixes behind it. */
static int64_t price_at_end(const struct ride_rules *rules, const struct ride *ride,
                            const struct ride_event *event) {
    if (event->has_price) {
        return event->price;
    }
    if (ride->end == END_OPERATOR && !event->by_dispatcher) {
        return ride->state == RIDE_COMPLETED ? ride->fare.price : 0;
    }
    return billing_price(ride, event->track, sharing_no_show_wait_ms(&ride->fare, rules->no_show_wait_ms));
}

static void set_bill(int64_t price, struct ride *ride) {
    ride->attention = price == NO_BILL ? ATTENTION_BILL_HELD : ATTENTION_NONE;
    ride->final_price = price;
}

static void end(const struct ride_rules *rules, const struct ride_event *event, int64_t now_ms,
                struct ride *ride) {
    bool refused_by_all = ride->state == RIDE_UNMATCHED && ride->was_offered;
    ride->end = refused_by_all ? END_NOT_ACCEPTED : ride_moves[event->move].end;
    ride->end_ms = made_ms(event, now_ms);
    ride->meter = meter_sum(ride->meter, event->meter);
    set_bill(price_at_end(rules, ride, event), ride);
    if (ride->accept_ms == 0) {
        forget_driver(ride);
    }
}

/* A move that leaves the state as it is. */
static void amend(const struct ride_event *event, int64_t now_ms, struct ride *ride) {
    switch (event->move) {
    case MOVE_RAISE_ALARM:
        ride->alarm_ms = now_ms;
        ride->alarm_by_rider = ride->alarm_by_rider || event->by_rider;
        ride->alarm_by_driver = ride->alarm_by_driver || !event->by_rider;
        ride->alarm_car = event->car;
        break;
    case MOVE_CLEAR_ALARM:
        ride->alarm_ms = 0;
        ride->alarm_by_rider = ride->alarm_by_driver = false;
        ride->alarm_car = (struct car_sighting){0};
        break;
    case MOVE_SET_BILL:   set_bill(event->price, ride); break;
    case MOVE_REACH_STOP: ride->stops_reached.ms[ride->stops_reached.count++] = made_ms(event, now_ms); break;
    case MOVE_CHANGE:     break;
    case MOVE_RESERVE:    ride->reserved_driver_id = event->driver_id; break;
    case MOVE_UNRESERVE:  ride->reserved_driver_id = ""; break;
    case MOVE_MISS_CODE:
        ride->attention =
            ++ride->wrong_codes >= RIDE_CODE_TRIES ? ATTENTION_PICKUP_CODE_LOCKED : ride->attention;
        break;
    case MOVE_WAIVE_CODE:
        ride->pickup_code = "";
        ride->wrong_codes = 0;
        ride->attention = ride->attention == ATTENTION_PICKUP_CODE_LOCKED ? ATTENTION_NONE : ride->attention;
        break;
    default:
        ride->attention = event->attention;
        ride->standstill =
            event->attention == ATTENTION_NOT_MOVING ? ride->standstill : (struct car_sighting){0};
    }
}

/* An offer that comes to nothing leaves the search as it was. Any other way back begins a new one. */
static bool begins_search(const struct ride *ride, enum ride_move move) {
    enum ride_state to = ride_moves[move].to;
    return to == RIDE_SCHEDULED || move == MOVE_REDISPATCH ||
           (state_is_in(to, SEEKING) && !state_is_in(ride->state, SEEKING));
}

static void enter_state(const struct ride_rules *rules, const struct ride_event *event, int64_t now_ms,
                        struct ride *ride) {
    if (begins_search(ride, event->move)) {
        begin_search(rules, now_ms, ride);
        ride->warn_ms = event->attention == ATTENTION_PICKUP_AT_RISK ? now_ms : ride->warn_ms;
    }
    ride->state = ride_moves[event->move].to;
    ride->offer_expire_ms = ride->receipt_due_ms = 0;
    ride->attention = ATTENTION_NONE;
    ride->standstill = (struct car_sighting){0};
    switch (ride->state) {
    case RIDE_SCHEDULED: forget_driver(ride); break;
    case RIDE_REQUESTED:
        forget_driver(ride);
        ride->reserved_driver_id = "";
        break;
    case RIDE_OFFERED:  make_offer(rules, event, now_ms, ride); break;
    case RIDE_ACCEPTED: accept_offer(rules, now_ms, ride); break;
    case RIDE_ARRIVED:  ride->arrive_ms = made_ms(event, now_ms); break;
    case RIDE_IN_PROGRESS:
        ride->start_ms = made_ms(event, now_ms);
        ride->was_at_pickup = billing_was_at_pickup(ride, event->track); /* The track can be lost. */
        break;
    default: end(rules, event, now_ms, ride);
    }
    ride->attention = ride_is_at_risk(rules, ride, now_ms) ? ATTENTION_PICKUP_AT_RISK : ride->attention;
}

enum err ride_step(const struct ride_rules *rules, const struct ride *ride, const struct ride_event *event,
                   int64_t now_ms, struct ride_step *out) {
    assert(event->move < MOVE_COUNT);
    if (event->move == MOVE_NONE || ride_has_had(ride, event)) {
        *out = (struct ride_step){.ride = *ride};
        return ERR_OK;
    }
    TRY(check_move(rules, ride, event, now_ms));

    const struct move_rule *rule = &ride_moves[event->move];
    struct ride next = *ride;
    next.fare = event->fare != NULL ? *event->fare : ride->fare;
    TRY(event->move == MOVE_REDISPATCH ? prepare_redispatch(event, &next) : ERR_OK);
    if (rule->to == RIDE_NONE) {
        amend(event, now_ms, &next);
    } else {
        enter_state(rules, event, now_ms, &next);
    }
    next.version++;
    next.update_ms = now_ms;
    next.due_ms = ride_due_ms(rules, &next, now_ms, now_ms);
    const struct ride *holder = event->move == MOVE_OFFER || event->move == MOVE_RESERVE ? &next : ride;
    *out = (struct ride_step){
        .ride = next,
        .event = *event,
        .previous_state = ride->state,
        .driver_id = holder->state == RIDE_SCHEDULED ? holder->reserved_driver_id : holder->driver_id,
        .offer_id = holder->offer_id,
        .offer = offer_after(ride, rule),
        .leg_price = next.carried_price - ride->carried_price,
    };
    return ERR_OK;
}

bool ride_has_had(const struct ride *ride, const struct ride_event *event) {
    bool same_bill = !event->has_price || event->price == ride->final_price;
    bool is_stranded = ride->state == RIDE_UNMATCHED && ride->carried_price > 0; /* Its bill was held. */
    switch (event->move) {
    case MOVE_OFFER:          return strcmp(ride->offer_id, event->offer_id) == 0;
    case MOVE_ACCEPT:         return ride->accept_ms != 0;
    case MOVE_ARRIVE:         return ride->arrive_ms != 0;
    case MOVE_START:          return ride->start_ms != 0;
    case MOVE_REACH_STOP:     return event->stop_index < ride->stops_reached.count;
    case MOVE_WAIVE_CODE:     return *ride->pickup_code == '\0';
    case MOVE_UNRESERVE:      return ride->state == RIDE_SCHEDULED && *ride->reserved_driver_id == '\0';
    case MOVE_NO_SHOW:        return ride->end == END_NO_SHOW;
    case MOVE_END_EARLY:      return ride->end == END_ENDED_EARLY;
    case MOVE_RAISE_ALARM:    return event->by_rider ? ride->alarm_by_rider : ride->alarm_by_driver;
    case MOVE_CLEAR_ALARM:    return ride->alarm_ms == 0;
    case MOVE_COMPLETE:
    case MOVE_FORCE_COMPLETE: return ride->state == RIDE_COMPLETED && same_bill;
    case MOVE_CANCEL:         return ride->state == RIDE_CANCELLED;
    case MOVE_FORCE_CANCEL:   return (ride->state == RIDE_CANCELLED || is_stranded) && same_bill;
    default:                  return false;
    }
}
