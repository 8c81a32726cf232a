#include "services/ride/rides/views.h"

#include "common/wire/values.h"
#include "common/wire/wire.h"

/* The enums are cast, so their numbers must agree. */
G_STATIC_ASSERT((int)RIDE_UNMATCHED == FLAGFALL__V1__RIDE_STATE__RIDE_STATE_UNMATCHED);
G_STATIC_ASSERT((int)END_DISPATCH_UNAVAILABLE == FLAGFALL__V1__END_REASON__END_REASON_DISPATCH_UNAVAILABLE);
G_STATIC_ASSERT((int)ATTENTION_NOT_MOVING == FLAGFALL__V1__ATTENTION__ATTENTION_NOT_MOVING);
G_STATIC_ASSERT((int)PAY_ACCOUNT == FLAGFALL__V1__PAYMENT_METHOD__PAYMENT_METHOD_ACCOUNT);
G_STATIC_ASSERT((int)PAYMENT_REFUNDED == FLAGFALL__V1__PAYMENT_STATE__PAYMENT_STATE_REFUNDED);

Flagfall__V1__Money *view_money(struct arena *arena, char *currency, int64_t minor_units) {
    Flagfall__V1__Money *money = wire_new(arena, &flagfall__v1__money__descriptor);
    money->currency_code = currency;
    money->minor_units = minor_units;
    return money;
}

static Flagfall__V1__Place *view_place(struct arena *arena, const struct place *place) {
    Flagfall__V1__Place *view = wire_new(arena, &flagfall__v1__place__descriptor);
    view->location = wire_lat_lng(arena, place->point);
    view->address = place->address;
    view->note = place->note;
    return view;
}

Flagfall__V1__Fare *view_fare(struct arena *arena, const struct fare *fare) {
    Flagfall__V1__Fare *view = wire_new(arena, &flagfall__v1__fare__descriptor);
    view->fare_id = fare->fare_id;
    view->pickup = view_place(arena, &fare->pickup);
    view->destination = view_place(arena, &fare->destination);
    view->vehicle_type = fare->vehicle_type;
    view->price = view_money(arena, fare->currency, fare->price);
    view->distance_meters = fare->distance_m;
    view->duration = wire_duration(arena, fare->duration_ms);
    view->expire_time = wire_timestamp(arena, fare->expire_ms);
    view->passengers = (uint32_t)fare->passengers;
    view->estimated = fare->estimated;
    if (fare->terms.cancellation_fee > 0) {
        view->cancellation_fee = view_money(arena, fare->currency, fare->terms.cancellation_fee);
        view->free_cancellation = wire_duration(arena, fare->terms.free_cancellation_ms);
    }
    if (fare->terms.no_show_fee > 0) {
        view->no_show_fee = view_money(arena, fare->currency, fare->terms.no_show_fee);
    }
    return view;
}

static Flagfall__V1__RideDriver *view_driver(struct arena *arena, const struct ride_record *record) {
    if (record->ride.accept_ms == 0) {
        return NULL;
    }
    Flagfall__V1__RideDriver *view = wire_new(arena, &flagfall__v1__ride_driver__descriptor);
    view->driver_id = arena_text(arena, record->ride.driver_id);
    view->display_name = record->driver.display_name;
    view->plate = record->driver.plate;
    view->vehicle_type = record->driver.vehicle_type;
    view->rating = record->driver.rating;
    return view;
}

static Flagfall__V1__Passenger *view_passenger(struct arena *arena, const struct ride_record *record) {
    if (*record->passenger_name == '\0' && *record->passenger_phone == '\0') {
        return NULL;
    }
    Flagfall__V1__Passenger *view = wire_new(arena, &flagfall__v1__passenger__descriptor);
    view->name = record->passenger_name;
    view->phone = record->passenger_phone;
    return view;
}

Flagfall__V1__Ride *view_ride(struct arena *arena, const struct ride_record *record) {
    const struct ride *ride = &record->ride;
    Flagfall__V1__Ride *view = wire_new(arena, &flagfall__v1__ride__descriptor);
    view->ride_id = record->ride_id;
    view->rider_id = record->rider_id;
    view->driver = view_driver(arena, record);
    view->state = (Flagfall__V1__RideState)ride->state;
    view->ended = ride_has_ended(ride->state);
    view->end_reason = (Flagfall__V1__EndReason)ride->end;
    view->version = ride->version;
    view->fare = view_fare(arena, &record->fare);
    view->pickup = view->fare->pickup;
    view->destination = view->fare->destination;
    view->passenger = view_passenger(arena, record);
    view->payment_method = (Flagfall__V1__PaymentMethod)record->payment_method;
    view->create_time = wire_timestamp(arena, record->create_ms);
    view->accept_time = wire_timestamp(arena, ride->accept_ms);
    view->arrive_time = wire_timestamp(arena, ride->arrive_ms);
    view->start_time = wire_timestamp(arena, ride->start_ms);
    view->end_time = wire_timestamp(arena, ride->end_ms);
    view->attention = (Flagfall__V1__Attention)ride->attention;
    if (view->ended) {
        view->final_price = view_money(arena, record->fare.currency, ride->final_price);
        view->payment_state = ride->final_price > 0
                                  ? (Flagfall__V1__PaymentState)MAX(record->payment_state, PAYMENT_PENDING)
                                  : FLAGFALL__V1__PAYMENT_STATE__PAYMENT_STATE_NOT_REQUIRED;
    }
    return view;
}

Flagfall__V1__Ride *view_lost_ride(struct arena *arena, const char *ride_id, int64_t version) {
    Flagfall__V1__Ride *view = wire_new(arena, &flagfall__v1__ride__descriptor);
    view->ride_id = arena_text(arena, ride_id);
    view->state = FLAGFALL__V1__RIDE_STATE__RIDE_STATE_REQUESTED;
    view->version = version;
    return view;
}

Flagfall__V1__Offer *view_offer(struct arena *arena, const struct ride_record *record, int64_t pickup_eta_ms,
                                int64_t now_ms) {
    Flagfall__V1__Offer *view = wire_new(arena, &flagfall__v1__offer__descriptor);
    view->offer_id = arena_text(arena, record->ride.offer_id);
    view->ride_id = record->ride_id;
    view->pickup = view_place(arena, &record->fare.pickup);
    view->destination = view_place(arena, &record->fare.destination);
    view->pickup_eta = wire_duration(arena, pickup_eta_ms);
    view->time_to_answer = wire_duration(arena, MAX(record->ride.offer_expire_ms - now_ms, 0));
    view->price = view_money(arena, record->fare.currency, record->fare.price);
    view->payment_method = (Flagfall__V1__PaymentMethod)record->payment_method;
    return view;
}

bool view_is_allowed(const Flagfall__V1__Ride *ride, const struct identity *caller) {
    switch (caller->role) {
    case ROLE_OPERATOR: return true;
    case ROLE_RIDER:    return strcmp(ride->rider_id, caller->subject) == 0;
    case ROLE_DRIVER:   return ride->driver != NULL && strcmp(ride->driver->driver_id, caller->subject) == 0;
    default:            return false;
    }
}
