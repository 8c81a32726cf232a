#include "services/ride/store/views.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "domain/ride/itemize.h"
#include "services/ride/context.h"

#include <math.h>

/* The enums are cast, so their numbers must agree. */
G_STATIC_ASSERT((int)RIDE_SCHEDULED == FLAGFALL__V1__RIDE_STATE__RIDE_STATE_SCHEDULED);
G_STATIC_ASSERT((int)END_ENDED_EARLY == FLAGFALL__V1__END_REASON__END_REASON_ENDED_EARLY);
G_STATIC_ASSERT((int)ATTENTION_PICKUP_CODE_LOCKED == FLAGFALL__V1__ATTENTION__ATTENTION_PICKUP_CODE_LOCKED);
G_STATIC_ASSERT((int)VISIT_DROP_OFF == FLAGFALL__V1__VISIT_KIND__VISIT_KIND_DROP_OFF);
G_STATIC_ASSERT((int)PAY_ACCOUNT == FLAGFALL__V1__PAYMENT_METHOD__PAYMENT_METHOD_ACCOUNT);
G_STATIC_ASSERT((int)PAYMENT_REFUNDED == FLAGFALL__V1__PAYMENT_STATE__PAYMENT_STATE_REFUNDED);

Flagfall__V1__Money *view_money(struct arena *arena, char *currency, int64_t minor_units) {
    Flagfall__V1__Money *money = wire_new(arena, &flagfall__v1__money__descriptor);
    money->currency_code = currency;
    money->minor_units = minor_units;
    return money;
}

Flagfall__V1__Meter *view_meter(struct arena *arena, struct meter_reading meter) {
    if (!meter.is_read) {
        return NULL;
    }
    Flagfall__V1__Meter *view = wire_new(arena, &flagfall__v1__meter__descriptor);
    view->distance_meters = (double)meter.distance_m;
    view->duration = wire_duration(arena, meter.duration_ms);
    view->bridged_meters = (double)meter.bridged_m;
    view->incomplete = meter.is_incomplete;
    return view;
}

Flagfall__V1__FareLine **view_lines(struct arena *arena, char *currency, const struct lines *lines,
                                    size_t *out_count) {
    Flagfall__V1__FareLine **views = arena_array(arena, Flagfall__V1__FareLine *, lines->count);
    for (size_t i = 0; i < lines->count; i++) {
        const struct line *line = &lines->items[i];
        views[i] = wire_new(arena, &flagfall__v1__fare_line__descriptor);
        views[i]->kind = (char *)line_kind_name(line->kind);
        views[i]->amount = view_money(arena, currency, line->amount);
        views[i]->name = line->name != NULL ? (char *)line->name : views[i]->name;
        views[i]->quantity = line->quantity;
    }
    *out_count = lines->count;
    return views;
}

/* How each kind of field is shown. It is of `from`, and its money is in `currency`. */
/* clang-format off */
#define SHOW(LIST) LIST(AS_SHOWN, AS_NOTHING)
#define AS_SHOWN(type, member, kind, column, field) view->field = SHOW_##kind(from->member);
#define AS_NOTHING(...)
#define SHOW_TEXT(value)   (value)
#define SHOW_ID(value)     (value)
#define SHOW_UUID(value)   (value)
#define SHOW_FLAG(value)   (value)
#define SHOW_REAL(value)   (value)
#define SHOW_NUMBER(value) (value)
#define SHOW_RARE(value)   (value)
#define SHOW_MARK(value)   (value)
#define SHOW_CHOICE(value) (int)(value)
#define SHOW_TIME(value)   wire_timestamp(arena, value)
#define SHOW_SPAN(value)   wire_duration(arena, value)
#define SHOW_EXTRA(value)  ((value) == 0 ? NULL : SHOW_SPAN(value))
#define SHOW_POINT(value)  wire_lat_lng(arena, value)
#define SHOW_MONEY(value)  view_money(arena, currency, value)
#define SHOW_METER(value)  view_meter(arena, value)
#define SHOW_BILL(value)   ((value) == NO_BILL ? NULL : SHOW_MONEY(value))
/* clang-format on */

Flagfall__V1__Place *view_place(struct arena *arena, struct point point, char *address, char *note) {
    Flagfall__V1__Place *view = wire_new(arena, &flagfall__v1__place__descriptor);
    view->location = wire_lat_lng(arena, point);
    view->address = address;
    view->note = note;
    return view;
}

static Flagfall__V1__Place *view_pickup(struct arena *arena, const struct ride *ride) {
    const struct fare *fare = &ride->fare;
    return ride_is_handed_over(ride)
               ? view_place(arena, ride->handover, "", "")
               : view_place(arena, fare->pickup, fare->pickup_address, fare->pickup_note);
}

static Flagfall__V1__Place *view_destination(struct arena *arena, const struct fare *fare) {
    return fare_lacks_destination(fare)
               ? NULL
               : view_place(arena, fare->destination, fare->destination_address, fare->destination_note);
}

static Flagfall__V1__Place *view_stop(struct arena *arena, const struct fare *fare, size_t index) {
    return view_place(arena, fare->stops.items[index], texts_at(fare->stop_addresses, index),
                      texts_at(fare->stop_notes, index));
}

static Flagfall__V1__Place **view_stops(struct arena *arena, const struct fare *fare) {
    Flagfall__V1__Place **places = arena_array(arena, Flagfall__V1__Place *, fare->stops.count);
    for (size_t i = 0; i < fare->stops.count; i++) {
        places[i] = view_stop(arena, fare, i);
    }
    return places;
}

char **view_vehicle_types(struct arena *arena, const struct tariff *tariff, size_t *out_count) {
    char **names = arena_array(arena, char *, tariff->type_count);
    for (size_t i = 0; i < tariff->type_count; i++) {
        names[i] = (char *)tariff->types[i].name;
    }
    *out_count = tariff->type_count;
    return names;
}

Flagfall__V1__Fare *view_fare(struct arena *arena, const struct fare *from) {
    Flagfall__V1__Fare *view = wire_new(arena, &flagfall__v1__fare__descriptor);
    char *currency = from->currency;
    SHOW(FARE_FIELDS)
    SHOW(FARE_DETAILS)
    view->pickup = view_place(arena, from->pickup, from->pickup_address, from->pickup_note);
    view->destination = view_destination(arena, from);
    view->stops = view_stops(arena, from);
    view->n_stops = from->stops.count;
    view->needs = from->needs.items;
    view->n_needs = from->needs.count;
    if (from->cancellation_fee > 0) {
        view->cancellation_fee = SHOW_MONEY(from->cancellation_fee);
        view->free_cancellation = SHOW_SPAN(from->free_cancellation_ms);
    }
    view->no_show_fee = from->no_show_fee > 0 ? SHOW_MONEY(from->no_show_fee) : NULL;
    struct lines lines;
    itemize_fare(from, arena, &lines);
    view->lines = view_lines(arena, currency, &lines, &view->n_lines);
    view->surge_multiplier = (double)(100 + from->surge_percent) / 100;
    view->tax = from->tax_ppm > 0 ? SHOW_MONEY(tax_within(from->price, from->tax_ppm)) : NULL;
    return view;
}

static Flagfall__V1__RideDriver *view_driver(struct arena *arena, const struct ride *ride) {
    Flagfall__V1__RideDriver *view = wire_new(arena, &flagfall__v1__ride_driver__descriptor);
    view->driver_id = ride->driver_id;
    view->display_name = ride->driver_name;
    view->plate = ride->driver_plate;
    view->call_sign = ride->driver_call_sign;
    view->vehicle_description = ride->driver_vehicle;
    view->vehicle_type = ride->fare.vehicle_type;
    view->rating = ride->driver_rating;
    return view;
}

static Flagfall__V1__Passenger *view_passenger(struct arena *arena, const struct ride *ride) {
    if (*ride->passenger_name == '\0' && *ride->passenger_phone == '\0') {
        return NULL;
    }
    Flagfall__V1__Passenger *view = wire_new(arena, &flagfall__v1__passenger__descriptor);
    view->name = ride->passenger_name;
    view->phone = ride->passenger_phone;
    return view;
}

static Flagfall__V1__Alarm *view_alarm(struct arena *arena, const struct ride *ride) {
    Flagfall__V1__Alarm *view = wire_new(arena, &flagfall__v1__alarm__descriptor);
    view->by_rider = ride->alarm_by_rider;
    view->by_driver = ride->alarm_by_driver;
    view->time = wire_timestamp(arena, ride->alarm_ms);
    if (ride->alarm_car.seen_ms != 0) {
        view->position = wire_new(arena, &flagfall__v1__driver_position__descriptor);
        view->position->location = wire_lat_lng(arena, ride->alarm_car.position);
        view->position->time = wire_timestamp(arena, ride->alarm_car.seen_ms);
    }
    return view;
}

static Flagfall__V1__PaymentState view_payment_state(const struct ride *ride) {
    return ride->final_price == 0 ? FLAGFALL__V1__PAYMENT_STATE__PAYMENT_STATE_NOT_REQUIRED
                                  : (Flagfall__V1__PaymentState)MAX(ride->payment_state, PAYMENT_PENDING);
}

Flagfall__V1__Ride *view_whole_ride(struct arena *arena, const struct ride *from) {
    Flagfall__V1__Ride *view = wire_new(arena, &flagfall__v1__ride__descriptor);
    char *currency = from->fare.currency;
    SHOW(BOOKING_FIELDS)
    SHOW(RIDE_DETAILS)
    SHOW(CHANGING_FIELDS)
    view->fare = view_fare(arena, &from->fare);
    view->pickup = view_pickup(arena, from);
    view->destination = view->fare->destination;
    view->stops = arena_array(arena, Flagfall__V1__Stop *, view->fare->n_stops);
    for (size_t i = 0; i < view->fare->n_stops; i++) {
        Flagfall__V1__Stop *stop = wire_new(arena, &flagfall__v1__stop__descriptor);
        stop->place = view->fare->stops[i];
        stop->reach_time = wire_timestamp(arena, from->stops_reached.ms[i]);
        view->stops[view->n_stops++] = stop;
    }
    view->next_job = from->accept_ms != 0 && from->offered_plan_version != 0;
    view->hailed = from->is_hailed;
    view->stops_before = from->end_ms == 0 ? (uint32_t)ride_stops_before(from) : 0;
    view->needs_pickup_code = *from->pickup_code != '\0';
    view->passenger = view_passenger(arena, from);
    view->driver = from->accept_ms != 0 ? view_driver(arena, from) : NULL;
    view->alarm = from->alarm_ms != 0 ? view_alarm(arena, from) : NULL;
    view->ended = ride_has_ended(from->state);
    view->bill_held = from->attention == ATTENTION_BILL_HELD;
    if (view->ended) {
        struct lines lines;
        itemize_bill(from, arena, &lines);
        view->bill_lines = view_lines(arena, currency, &lines, &view->n_bill_lines);
        view->payment_state = view_payment_state(from);
    }
    return view;
}

/* To about a kilometre. */
static void blur(Flagfall__V1__LatLng *location) {
    location->latitude = round(location->latitude * 100) / 100;
    location->longitude = round(location->longitude * 100) / 100;
}

static void blur_place(Flagfall__V1__Place *place) {
    place->address = place->note = "";
    blur(place->location);
}

Flagfall__V1__DriverPosition *
view_blurred_position(struct arena *arena, const Flagfall__V1__DriverPosition *exact, struct point car) {
    Flagfall__V1__DriverPosition *view = wire_new(arena, &flagfall__v1__driver_position__descriptor);
    view->driver_id = exact->driver_id;
    view->time = exact->time;
    view->coarse = true;
    view->location = wire_lat_lng(arena, car);
    blur(view->location);
    return view;
}

void view_hide_passenger(Flagfall__V1__Ride *ride) {
    ride->passenger = NULL;
    ride->series_id = "";
    blur_place(ride->pickup);
    if (ride->destination != NULL) {
        blur_place(ride->destination);
    }
    ride->fare->pickup = ride->pickup;
    ride->fare->destination = ride->destination;
    for (size_t i = 0; i < MIN(ride->n_stops, ride->fare->n_stops); i++) {
        blur_place(ride->stops[i]->place);
        ride->fare->stops[i] = ride->stops[i]->place;
    }
    ride->fare->n_needs = 0; /* They can tell of someone's health. */
}

/* A driver needs a name to call out. */
static void name_passenger(struct arena *arena, Flagfall__V1__Ride *ride, char *profile_name) {
    if (ride->passenger == NULL && *profile_name != '\0') {
        ride->passenger = wire_new(arena, &flagfall__v1__passenger__descriptor);
    }
    if (ride->passenger != NULL && *ride->passenger->name == '\0') {
        ride->passenger->name = profile_name;
    }
}

void view_fit(struct arena *arena, Flagfall__V1__Ride *ride, struct viewing viewing) {
    if (!role_is_staff(viewing.role)) {
        ride->alarm = NULL; /* The other may be the danger, and may be looking at either phone. */
        ride->reserved_driver_id = "";
        ride->fare->agreed_by = "";
    } else if (ride->alarm != NULL) {
        ride->attention = FLAGFALL__V1__ATTENTION__ATTENTION_ALARM;
    }
    if (viewing.role == ROLE_DRIVER) {
        ride->pickup_code = ride->account_id = ride->reference = "";
    }
    if (viewing.role == ROLE_DRIVER && viewing.is_past) {
        view_hide_passenger(ride);
    } else if (viewing.role == ROLE_DRIVER) {
        name_passenger(arena, ride, viewing.profile_name);
    }
}

Flagfall__V1__Ride *view_ride_as(struct arena *arena, const struct ride *ride, enum role role, bool is_past) {
    Flagfall__V1__Ride *view = view_whole_ride(arena, ride);
    view_fit(arena, view, (struct viewing){role, is_past, ride->profile_name});
    if (role_is_staff(role)) {
        view->rider_name = ride->profile_name;
    }
    return view;
}

Flagfall__V1__Ride *view_ride(struct arena *arena, const struct ride *ride) {
    return view_ride_as(arena, ride, ROLE_RIDER, false);
}

Flagfall__V1__Ride *view_ride_for(const struct rpc_call *call, const struct ride *ride) {
    const struct context *context = call->context;
    bool is_past = ride_is_past(&context->rules, ride->end_ms, clock_unix_ms());
    return view_ride_as(call->arena, ride, call->caller.role, is_past);
}

Flagfall__V1__Ride *view_lost_ride(struct arena *arena, const char *ride_id, int64_t version) {
    Flagfall__V1__Ride *view = wire_new(arena, &flagfall__v1__ride__descriptor);
    view->ride_id = arena_text(arena, ride_id);
    view->state = FLAGFALL__V1__RIDE_STATE__RIDE_STATE_REQUESTED;
    view->version = version;
    return view;
}

Flagfall__V1__Offer *view_offer(struct arena *arena, const struct ride *ride, int64_t now_ms) {
    Flagfall__V1__Offer *view = wire_new(arena, &flagfall__v1__offer__descriptor);
    view->offer_id = ride->offer_id;
    view->ride_id = ride->ride_id;
    view->pickup = view_pickup(arena, ride);
    view->destination = view_destination(arena, &ride->fare);
    view->stops = view_stops(arena, &ride->fare);
    view->n_stops = ride->fare.stops.count;
    view->pickup_time = wire_timestamp(arena, ride->fare.pickup_ms);
    view->needs = ride->fare.needs.items;
    view->n_needs = ride->fare.needs.count;
    view->pickup_eta = wire_duration(arena, ride->pickup_eta_ms);
    view->shared = ride->fare.shared;
    view->added_duration = SHOW_EXTRA(ride->added_ms);
    view->visits_before_pickup = (uint32_t)ride->visits_before_pickup;
    view->visits_before_drop_off = (uint32_t)ride->visits_before_drop_off;
    view->time_to_answer = wire_duration(arena, MAX(ride->offer_expire_ms - now_ms, 0));
    view->price = view_money(arena, ride->fare.currency, ride->fare.price);
    view->payment_method = (Flagfall__V1__PaymentMethod)ride->payment_method;
    return view;
}

static Flagfall__V1__Visit *view_visit(struct arena *arena, const struct ride *ride,
                                       const struct visit *visit) {
    Flagfall__V1__Visit *view = wire_new(arena, &flagfall__v1__visit__descriptor);
    view->ride_id = ride->ride_id;
    view->kind = (Flagfall__V1__VisitKind)visit->kind;
    view->stop_index = (uint32_t)visit->stop_index;
    switch (visit->kind) {
    case VISIT_PICKUP: view->place = view_pickup(arena, ride); break;
    case VISIT_STOP:   view->place = view_stop(arena, &ride->fare, visit->stop_index); break;
    default:           view->place = view_destination(arena, &ride->fare);
    }
    return view;
}

void view_plan(struct arena *arena, const struct plan *plan, Flagfall__V1__DriverState *state) {
    state->plan = arena_array(arena, Flagfall__V1__Visit *, plan->count);
    state->rides = arena_array(arena, Flagfall__V1__Ride *, plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        const struct ride *ride = plan_ride_at(plan, i);
        state->plan[state->n_plan++] = view_visit(arena, ride, &plan->visits[i]);
        if (plan_visits_before(plan, ride->ride_id) == i) {
            state->rides[state->n_rides++] = view_ride_as(arena, ride, ROLE_DRIVER, false);
        }
    }
    state->ride = state->n_rides > 0 ? state->rides[0] : NULL;
}
