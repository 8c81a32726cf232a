/* A driver as dispatch sees one: where the car is, and what it can take. */
#pragma once

#include "common/base/id.h"
#include "domain/tracking/ping.h"
#include "domain/tracking/road_place.h"
#include "domain/tracking/track.h"
#include "domain/tracking/visit.h"

#include <stddef.h>
#include <stdint.h>

/* A driver who is silent for this long leaves the index. */
enum { CAR_FORGOTTEN_AFTER_MS = 30000 };

/* For this long, a good fix says more about where the car is than a coarse one does. */
enum { CAR_GOOD_FIX_LIFE_MS = 60000 };

/* Its arrays belong to whoever keeps the car, so a copy that outlasts it must not read them. */
struct car {
    char driver_id[SUBJECT_SIZE];
    uint32_t epoch;  /* Of the driver's stream. A higher one outranks it. */
    bool polls;      /* Uses ReportLocation, so cannot send a receipt. */
    bool is_tracker; /* It polls, and is on duty only while an app would show an offer. */

    struct point position;
    bool coarse;                   /* The position is from a coarse fix, and may be kilometres off. */
    float heading_deg;             /* NaN when unknown. */
    int64_t seen_ms;               /* When the phone was last heard, by a fix of any worth. */
    struct car_sighting last_good; /* Only the gateway knows it: the index does not keep it. */
    struct road_place road;
    int32_t ping_interval_ms;

    bool on_duty;  /* Wants offers, and is not suspended. */
    bool engaged;  /* Holds an offer or a ride. */
    bool has_room; /* Holds rides and no offer, and may hold one more. */

    bool has_room_for_two; /* Holds no offer, and may hold two more rides. */

    /* What is left to do, and where that ends: see car_set_plan. It is given for a car that has room, and for
     * one with only a drop-off left whose driver holds a ride at a time. */
    bool has_dropoff;
    const struct visit *visits;
    size_t visit_count;
    struct point dropoff;
    int64_t plan_version; /* 0 unless it has room. */

    int64_t reserved_ms; /* The time of the next booking that is kept for this driver, or 0. */
    struct point reserved_pickup;

    uint32_t vehicle_kind;
    uint8_t seats;
    float rating; /* 0 when not rated yet. */
    const uint32_t *features;
    size_t feature_count;
};

/* A vehicle type's name as a number, so that a car's record has a fixed size. If two names ever collide, the
 * ride service still refuses the wrong vehicle. */
uint32_t car_vehicle_kind(const char *vehicle_type);
/* Likewise for a feature, or a need of one. */
uint32_t car_feature_code(const char *name);
bool car_has_feature(const struct car *car, uint32_t code);

/* Holds no offer, and fewer rides than it may. */
static inline bool car_can_take_ride(const struct car *car) {
    return !car->engaged || car->has_room;
}

/* Borrows the visits. */
void car_set_plan(struct car *car, const struct visit *visits, size_t count);

/* It has a plan, and a shared ride could come before any of it. */
bool car_can_divert(const struct car *car);

/* Where the car will be when it has nothing left to do, as far as is known. */
static inline struct point car_plan_end(const struct car *car) {
    return car->has_dropoff ? car->dropoff : car->position;
}

/* In straight lines, through its plan and on to the place. It is never less than the distance. */
double car_way_m(const struct car *car, struct point place);

/* For a live ping that was accepted. A coarse one moves the car only if it has no recent good fix. A car
 * that has moved is on no known road. */
void car_take_ping(struct car *car, const struct ping *ping, int64_t taken_ms, int64_t now_ms);

/* Seen within two of its ping intervals. */
bool car_is_fresh(const struct car *car, int64_t now_ms);
/* Fresh, on duty and not engaged. */
bool car_is_available(const struct car *car, int64_t now_ms);
