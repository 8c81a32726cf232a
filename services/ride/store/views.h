/* Rides and fares as the API shows them. A message borrows their text. */
#pragma once

#include "common/rpc/server.h"
#include "domain/plan/plan.h"
#include "domain/ride/ride.h"

#include <flagfall/v1/driver.pb-c.h>

Flagfall__V1__Money *view_money(struct arena *arena, char *currency, int64_t minor_units);
Flagfall__V1__Place *view_place(struct arena *arena, struct point point, char *address, char *note);
Flagfall__V1__Meter *view_meter(struct arena *arena, struct meter_reading meter); /* NULL if it is unread. */
Flagfall__V1__FareLine **view_lines(struct arena *arena, char *currency, const struct lines *lines,
                                    size_t *out_count);
char **view_vehicle_types(struct arena *arena, const struct tariff *tariff, size_t *out_count);
Flagfall__V1__Fare *view_fare(struct arena *arena, const struct fare *from);

struct viewing {
    enum role role;
    bool is_past;       /* A driver then sees little of it. */
    char *profile_name; /* The rider's, for the driver of a booking that named nobody. */
};

/* With what only staff may see. view_fit makes it fit to show. */
Flagfall__V1__Ride *view_whole_ride(struct arena *arena, const struct ride *from);
void view_fit(struct arena *arena, Flagfall__V1__Ride *ride, struct viewing viewing);
/* Leaves no name and no address, and only roughly where it went. */
void view_hide_passenger(Flagfall__V1__Ride *ride);
Flagfall__V1__Ride *view_ride_as(struct arena *arena, const struct ride *ride, enum role role, bool is_past);
/* As its rider sees it. */
Flagfall__V1__Ride *view_ride(struct arena *arena, const struct ride *ride);
Flagfall__V1__Ride *view_ride_for(const struct rpc_call *call, const struct ride *ride);
/* What a driver who lost a ride may still know of it: only that it went back to dispatch. */
Flagfall__V1__Ride *view_lost_ride(struct arena *arena, const char *ride_id, int64_t version);
/* The ride's open offer. It leaves out the passenger. */
Flagfall__V1__Offer *view_offer(struct arena *arena, const struct ride *ride, int64_t now_ms);
/* Gives the state its plan, its rides, and the ride of the next visit. */
void view_plan(struct arena *arena, const struct plan *plan, Flagfall__V1__DriverState *state);

/* Nothing of it but whose car it is, when it was seen, and roughly where. */
Flagfall__V1__DriverPosition *
view_blurred_position(struct arena *arena, const Flagfall__V1__DriverPosition *exact, struct point car);
