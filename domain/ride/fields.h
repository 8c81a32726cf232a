/* What a ride is. Each stored field is listed once, here. The lists make the structs below, the store's
 * columns, the reading and writing of a row, and the API's messages.
 *
 *   SHOWN(C type, member, kind, column, the message's field)
 *   KEPT (C type, member, kind, column)
 *
 * services/ride/store/columns.h has the kinds. Text is borrowed, and never NULL. Times are Unix milliseconds,
 * and 0 for what has not happened. Money is in minor units. */
#pragma once

#include "domain/pricing/tariff.h"
#include "domain/tracking/meter_reading.h"
#include "domain/tracking/track.h"

/* These five are numbered as the API's are. */
enum ride_state {
    RIDE_NONE,
    RIDE_REQUESTED,
    RIDE_OFFERED,
    RIDE_ACCEPTED,
    RIDE_ARRIVED,
    RIDE_IN_PROGRESS,
    RIDE_COMPLETED,
    RIDE_CANCELLED,
    RIDE_UNMATCHED,
    RIDE_SCHEDULED, /* It comes first in a ride's life, so states are never compared by number. */
    RIDE_STATE_COUNT,
};

enum ride_end {
    END_NONE,
    END_DROPPED_OFF,
    END_RIDER_CANCELLED,
    END_OPERATOR,
    END_NO_SHOW,
    END_NO_CAR_IN_REACH,
    END_NOT_ACCEPTED,
    END_DISPATCH_UNAVAILABLE,
    END_ENDED_EARLY,
};

enum ride_attention {
    ATTENTION_NONE,
    ATTENTION_DRIVER_SILENT,
    ATTENTION_OVERDUE,
    ATTENTION_NOT_MOVING,
    ATTENTION_NOT_STARTED,
    ATTENTION_BILL_HELD,
    ATTENTION_ALARM, /* Only ever shown: an alarm is stored in fields of its own. */
    ATTENTION_PICKUP_AT_RISK,
    ATTENTION_PICKUP_CODE_LOCKED,
};

enum payment_method { PAY_NONE, PAY_CASH, PAY_CARD, PAY_ACCOUNT };
enum payment_state { PAYMENT_NONE, PAYMENT_PENDING, PAYMENT_PAID, PAYMENT_FAILED, PAYMENT_REFUNDED };

/* As they are stored. Each is in the order of its enum, starts with "", and ends at NULL. */
extern const char *const ride_state_names[];
extern const char *const ride_end_names[];
extern const char *const ride_attention_names[];
extern const char *const ride_payment_method_names[];

/* The `final_price` of a ride that has not ended, or whose bill is held. */
enum { NO_BILL = -1 };

enum {
    RIDE_MAX_STOPS = 8,
    RIDE_STOP_MS = 120000, /* How long a car is expected to stand at one. */
};

struct texts {
    char **items;
    size_t count;
};

struct points {
    struct point *items;
    size_t count;
};

/* When each of the first `count` stops was reached. */
struct stop_times {
    int64_t ms[RIDE_MAX_STOPS];
    size_t count;
};

/* clang-format off */

/* A quote. The table `rides` has a copy. */
#define FARE_FIELDS(SHOWN, KEPT) \
    SHOWN(char *,       fare_id,              UUID,   fare_id,          fare_id) \
    KEPT (struct point, pickup,               POINT,  pickup) \
    KEPT (struct point, destination,          POINT,  destination) \
    KEPT (struct points, stops,               POINTS, stops) \
    SHOWN(int64_t,      pickup_ms,            TIME,   pickup_time,      pickup_time) \
    KEPT (struct texts, needs,                TEXTS,  needs) \
    SHOWN(bool,         shared,               FLAG,   shared,           shared) \
    SHOWN(int64_t,      max_detour_ms,        EXTRA,  max_detour_ms,    max_detour) \
    SHOWN(char *,       vehicle_type,         TEXT,   vehicle_type,     vehicle_type) \
    SHOWN(int64_t,      passengers,           NUMBER, passengers,       passengers) \
    KEPT (char *,       currency,             TEXT,   currency) \
    SHOWN(int64_t,      price,                MONEY,  price,            price) \
    SHOWN(double,       distance_m,           REAL,   distance_m,       distance_meters) \
    SHOWN(int64_t,      duration_ms,          SPAN,   duration_ms,      duration) \
    SHOWN(bool,         estimated,            FLAG,   estimated,        estimated) \
    SHOWN(int64_t,      expire_ms,            TIME,   fare_expire_time, expire_time) \
    KEPT (int64_t,      cancellation_fee,     MONEY,  cancellation_fee) \
    KEPT (int64_t,      free_cancellation_ms, SPAN,   free_cancellation_ms) \
    KEPT (int64_t,      no_show_fee,          MONEY,  no_show_fee) \
    SHOWN(int64_t,      tariff_version,       RARE,   tariff_version,   tariff_version) \
    /* As lines_pack writes them. */ \
    KEPT (char *,       lines,                ID,     lines) \
    KEPT (int64_t,      local_minute,         RARE,   local_minute) \
    KEPT (int64_t,      surge_percent,        RARE,   surge_percent) \
    KEPT (int64_t,      tax_ppm,              RARE,   tax_ppm) \
    SHOWN(bool,         metered,              MARK,   metered,          metered) \
    SHOWN(char *,       agreed_by,            ID,     agreed_by,        agreed_by) \
    KEPT (int64_t,      commission_bp,        NUMBER, commission_bp)

/* These two identify a person, so a ride keeps them in `ride_details`, which can be erased. */
#define FARE_DETAILS(SHOWN, KEPT) \
    KEPT (char *, pickup_address,      TEXT, pickup_address) \
    KEPT (char *, pickup_note,         TEXT, pickup_note) \
    KEPT (char *, destination_address, TEXT, destination_address) \
    KEPT (char *, destination_note,    TEXT, destination_note) \
    KEPT (struct texts, stop_addresses, TEXTS, stop_addresses) \
    KEPT (struct texts, stop_notes,     TEXTS, stop_notes)
#define RIDE_DETAILS(SHOWN, KEPT) \
    KEPT (char *, passenger_name,      TEXT, passenger_name) \
    KEPT (char *, passenger_phone,     TEXT, passenger_phone) \
    SHOWN(char *, reference,           ID,   reference, reference)

/* Fixed by the booking. */
#define BOOKING_FIELDS(SHOWN, KEPT) \
    SHOWN(char *,              ride_id,        UUID,   ride_id,        ride_id) \
    SHOWN(char *,              rider_id,       TEXT,   rider_id,       rider_id) \
    KEPT (char *,              request_id,     TEXT,   request_id) \
    SHOWN(enum payment_method, payment_method, CHOICE, payment_method, payment_method) \
    SHOWN(char *,              account_id,     ID,     account_id,     account_id) \
    KEPT (int64_t,             max_wait_ms,    SPAN,   max_wait_ms) \
    SHOWN(char *,              series_id,      UUID,   series_id,      series_id) \
    SHOWN(int64_t,             create_ms,      TIME,   create_time,    create_time)

/* Changed by the rules. */
#define CHANGING_FIELDS(SHOWN, KEPT) \
    SHOWN(enum ride_state,     state,           CHOICE,   state,       state) \
    SHOWN(int64_t,             version,         NUMBER,   version,     version) \
    KEPT (int64_t,             update_ms,       TIME,     update_time) \
    /* When its timer should next look at it. */ \
    KEPT (int64_t,             due_ms,          TIME,     due_time) \
    /* When dispatch gives up, and whether any driver has been asked since that was set. */ \
    KEPT (int64_t,             deadline_ms,     TIME,     deadline_time) \
    KEPT (bool,                was_offered,     FLAG,     was_offered) \
    /* Of a booking ahead: whom it is kept for, and when the desk hears that nobody has accepted it. */ \
    SHOWN(char *,              reserved_driver_id, ID,    reserved_driver_id, reserved_driver_id) \
    KEPT (int64_t,             warn_ms,         TIME,     warn_time) \
    /* From the offer on, until the driver loses it. */ \
    KEPT (char *,              driver_id,       ID,       driver_id) \
    KEPT (char *,              offer_id,        UUID,     offer_id) \
    KEPT (int64_t,             offer_expire_ms, TIME,     offer_expire_time) \
    KEPT (int64_t,             receipt_due_ms,  TIME,     receipt_due_time) \
    KEPT (int64_t,             pickup_eta_ms,   SPAN,     pickup_eta_ms) \
    KEPT (int64_t,             offered_plan_version, NUMBER, offered_plan_version) \
    KEPT (int64_t,             added_ms,        EXTRA,    added_ms) \
    /* Its place in its driver's plan. PostgreSQL gives one at the end to an offer that names none. */ \
    KEPT (double,              pickup_turn,     REAL,     pickup_turn) \
    KEPT (double,              drop_off_turn,   REAL,     drop_off_turn) \
    SHOWN(int64_t,             promised_ms,     TIME,     promised_time, promised_pickup_time) \
    SHOWN(int64_t,             accept_ms,       TIME,     accept_time, accept_time) \
    SHOWN(int64_t,             arrive_ms,       TIME,     arrive_time, arrive_time) \
    SHOWN(int64_t,             start_ms,        TIME,     start_time,  start_time) \
    KEPT (struct stop_times,   stops_reached,   TIMES,    stops_reached) \
    SHOWN(int64_t,             end_ms,          TIME,     end_time,    end_time) \
    SHOWN(enum ride_end,       end,             CHOICE,   end_reason,  end_reason) \
    SHOWN(int64_t,             final_price,     BILL,     final_price, final_price) \
    /* Only if a meter was read, or anything was added. itemize.h has the lines of any bill. */ \
    KEPT (char *,              bill_lines,      ID,       bill_lines) \
    SHOWN(enum ride_attention, attention,       CHOICE,   attention,   attention) \
    /* The car has stayed near here since then. It can change within a version. */ \
    KEPT (struct car_sighting, standstill,      SIGHTING, stop) \
    /* Its present driver's car, by the fixes. */ \
    KEPT (bool,                was_at_pickup,   FLAG,     was_at_pickup) \
    /* Where an earlier driver left the passenger, or (0, 0), and the part of the fare that they all earned. */ \
    KEPT (struct point,        handover,        POINT,    handover) \
    KEPT (int64_t,             carried_price,   MONEY,    carried_price) \
    /* Of a metered fare: what the drivers who have finished their part were seen to drive. */ \
    SHOWN(struct meter_reading, meter,          METER,    meter,       meter) \
    /* The code, until staff waive it, and how often its present driver has got it wrong. */ \
    SHOWN(char *,              pickup_code,     ID,       pickup_code, pickup_code) \
    KEPT (int64_t,             wrong_codes,     NUMBER,   wrong_codes) \
    /* An alarm that has not been cleared. */ \
    KEPT (int64_t,             alarm_ms,        TIME,     alarm_time) \
    KEPT (bool,                alarm_by_rider,  FLAG,     alarm_by_rider) \
    KEPT (bool,                alarm_by_driver, FLAG,     alarm_by_driver) \
    KEPT (struct car_sighting, alarm_car,       SIGHTING, alarm_car)

/* Kept by PostgreSQL alone. */
#define PLAN_FIELDS(SHOWN, KEPT) \
    KEPT (int64_t, plan_version,  NUMBER, plan_version)

/* clang-format on */

#define AS_MEMBER(type, member, ...) type member;

struct fare {
    FARE_FIELDS(AS_MEMBER, AS_MEMBER)
    FARE_DETAILS(AS_MEMBER, AS_MEMBER)
};

struct ride {
    BOOKING_FIELDS(AS_MEMBER, AS_MEMBER)
    RIDE_DETAILS(AS_MEMBER, AS_MEMBER)
    CHANGING_FIELDS(AS_MEMBER, AS_MEMBER)
    PLAN_FIELDS(AS_MEMBER, AS_MEMBER)
    struct fare fare;

    /* The rest is read from other rows. */
    bool is_hailed;                          /* Its driver booked it. */
    size_t visits_before_pickup;             /* Of the other rides that its driver has accepted. */
    size_t visits_before_drop_off;           /* Likewise. */
    enum payment_state payment_state;        /* None until its payment is first saved. */
    char *profile_name;                      /* The rider's, if the ride has no passenger_name. */
    char *driver_name, *driver_plate;        /* An ended ride has those that it ended with. */
    char *driver_call_sign, *driver_vehicle; /* Likewise. */
    float driver_rating;
};

/* From the start to the destination, with the time spent at stops. */
static inline int64_t fare_trip_ms(const struct fare *fare) {
    return fare->duration_ms + (int64_t)fare->stops.count * RIDE_STOP_MS;
}

/* The other rides' visits that come before its pickup or, once it has started, its drop-off. */
static inline size_t ride_stops_before(const struct ride *ride) {
    if (ride->accept_ms == 0) {
        return 0;
    }
    return ride->start_ms == 0 ? ride->visits_before_pickup : ride->visits_before_drop_off;
}

static inline bool ride_is_queued(const struct ride *ride) {
    return ride_stops_before(ride) > 0;
}

/* A metered fare that names no other place than its pickup goes wherever its passenger says. */
static inline bool fare_lacks_destination(const struct fare *fare) {
    return fare->metered && fare->stops.count == 0 && fare->pickup.lat_deg == fare->destination.lat_deg &&
           fare->pickup.lng_deg == fare->destination.lng_deg;
}

static inline bool ride_is_handed_over(const struct ride *ride) {
    return ride->handover.lat_deg != 0 || ride->handover.lng_deg != 0;
}

/* Where a car is sent. */
static inline struct point ride_pickup(const struct ride *ride) {
    return ride_is_handed_over(ride) ? ride->handover : ride->fare.pickup;
}

/* An erased ride has stops without addresses. */
static inline char *texts_at(struct texts texts, size_t index) {
    return index < texts.count ? texts.items[index] : "";
}
