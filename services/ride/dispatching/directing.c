#include "services/ride/dispatching/directing.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/log.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/snapshots.h"
#include "services/ride/watching/pickup_eta.h"

/* The index is by place, so finding a driver means passing every nearer car. */
enum { MAX_CARS_PASSED = 20000 };

struct driver_standing directing_standing(const Flagfall__Internal__V1__DriverSnapshot *snapshot) {
    const Flagfall__V1__DriverState *state = snapshot->state;
    return (struct driver_standing){
        .is_registered = true,
        .hindrance = (enum hindrance)state->hindrance,
        .is_paused = state->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_PAUSED,
        .is_off_duty = state->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_OFF_DUTY,
        .holds_offer = state->offer != NULL,
        .rides_held = (int64_t)state->n_rides,
        .max_rides = snapshot->max_rides,
        .vehicle_type = snapshot->vehicle_type,
        .seats = snapshot->seats,
        .features = {snapshot->features, snapshot->n_features},
    };
}

/* Sets all but the offer. */
static enum err read_driver(struct db *db, const char *driver_id, struct arena *arena, struct prospect *out) {
    *out = (struct prospect){0};
    Flagfall__Internal__V1__DriverSnapshot *snapshot = NULL;
    enum err err = snapshot_read(db, driver_id, arena, &snapshot);
    if (err != ERR_OK) {
        return err == ERR_NOT_FOUND ? ERR_OK : err;
    }
    const Flagfall__V1__DriverState *state = snapshot->state;
    out->standing = directing_standing(snapshot);
    if (state->next_reservation != NULL) {
        const Flagfall__V1__LatLng *location = state->next_reservation->pickup->location;
        out->reserved_ms = wire_timestamp_ms(state->next_reservation->pickup_time);
        out->reserved_pickup = (struct point){location->latitude, location->longitude};
    }
    return ERR_OK;
}

enum err directing_check_fit(struct db *db, const char *driver_id, const struct fare *fare) {
    g_auto(Arena) arena = {0};
    struct prospect prospect;
    TRY(read_driver(db, driver_id, &arena, &prospect));
    return directed_offer_check_fit(&prospect.standing, fare);
}

struct lookout {
    const char *driver_id;
    size_t cars_passed;
};

/* In the end any car will do, which stops the search. */
static bool ends_search(const struct car *car, void *context) {
    struct lookout *lookout = context;
    return strcmp(car->driver_id, lookout->driver_id) == 0 || ++lookout->cars_passed > MAX_CARS_PASSED;
}

static bool find_car(struct geoindex_reader *index, const char *driver_id, struct point near,
                     struct car *out) {
    struct lookout lookout = {.driver_id = driver_id};
    struct geoindex_query query = {near,     GEOINDEX_MAX_RADIUS_M, .limit = 1, ends_search,
                                   &lookout, .takes_part = true};
    g_autoptr(GeoindexView) view = geoindex_view_new(index, clock_unix_ms());
    struct geoindex_hit hit;
    size_t count = 0;
    if (geoindex_nearest(view, &query, &hit, &count) != ERR_OK) {
        log_debug("cannot look for a chosen driver's car", LOG_TEXT("driver_id", driver_id), LOG_ERROR);
        return false;
    }
    if (count == 0 || strcmp(hit.car->driver_id, driver_id) != 0) {
        return false;
    }
    *out = *hit.car;
    return true;
}

enum err directing_look(const struct context *context, char *driver_id, const struct ride *ride,
                        struct arena *arena, struct prospect *out) {
    struct plan plan;
    TRY(read_driver(context->db, driver_id, arena, out));
    TRY(store_load_plan(context->db, driver_id, arena, &plan));
    out->offer = (struct ride_event){MOVE_OFFER, driver_id, arena_alloc(arena, UUID_SIZE),
                                     .pickup_eta_ms = PICKUP_ETA_UNKNOWN, .plan_version = plan.version};
    uuid_make(out->offer.offer_id);
    /* A driver whose car is not found may have no stream. Like one who polls, they get a push and owe no
     * receipt. */
    struct car car;
    if (out->standing.is_registered && find_car(context->index, driver_id, ride->fare.pickup, &car)) {
        out->offer.pickup_eta_ms =
            pickup_eta_after_plan_ms(context->router, &plan, road_place_or(car.road, car.position),
                                     car.road.heading, ride->ride_id, ride_pickup(ride));
        out->offer.needs_receipt = !car.polls;
    }
    return ERR_OK;
}

enum err directing_make_offer(const struct context *context, char *driver_id, const struct ride *ride,
                              struct arena *arena, struct ride_event *out) {
    struct prospect prospect;
    TRY(directing_look(context, driver_id, ride, arena, &prospect));
    TRY(directed_offer_check(&prospect.standing, &ride->fare));
    int64_t free_ms = clock_unix_ms() + MAX(prospect.offer.pickup_eta_ms, 0) + fare_trip_ms(&ride->fare);
    if (prospect.reserved_ms != 0 &&
        free_ms + pickup_eta_ms(context->router, ride->fare.destination, prospect.reserved_pickup) >
            prospect.reserved_ms) {
        return FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE",
                    "the ride would make the driver late for their reservation at %s",
                    wire_time_text(arena, prospect.reserved_ms));
    }
    *out = prospect.offer;
    return ERR_OK;
}
