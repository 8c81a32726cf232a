#include "services/ride/rides/directing.h"

#include "common/base/clock.h"
#include "common/log/log.h"
#include "domain/directed_offer.h"
#include "services/ride/fleet/snapshots.h"
#include "services/ride/rides/announce.h"
#include "services/ride/rides/pickup_eta.h"

enum {
    MAX_ATTEMPTS = 4,
    MAX_CARS_PASSED = 20000, /* The index is by place, so finding a driver means passing every nearer car. */
};

/* Returns the version of the driver that it judged. */
static enum err check_driver(struct db *db, const char *driver_id, const struct fare *fare,
                             int64_t *out_version) {
    g_auto(Arena) arena = {0};
    Flagfall__Internal__V1__DriverSnapshot *snapshot = NULL;
    struct driver_standing driver = {0};
    enum err err = snapshot_read(db, driver_id, &arena, &snapshot);
    if (err == ERR_OK) {
        const Flagfall__V1__DriverState *state = snapshot->state;
        driver = (struct driver_standing){
            .is_registered = true,
            .is_suspended = snapshot->suspended,
            .is_paused = state->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_PAUSED,
            .is_off_duty = state->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_OFF_DUTY,
            .holds_offer = state->offer != NULL,
            .holds_ride = state->ride != NULL,
            .vehicle_type = snapshot->vehicle_type,
            .seats = snapshot->seats,
        };
        *out_version = state->version;
    } else if (err != ERR_NOT_FOUND) {
        return err;
    }
    return directed_offer_check(&driver, fare->vehicle_type, fare->passengers);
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
    struct geoindex_query query = {near, GEOINDEX_MAX_RADIUS_M, .limit = 1, ends_search, &lookout};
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

/* A driver whose car is not found may have no stream. Like one who polls, they get a push and owe no receipt.
 */
static struct ride_event describe_offer(const struct context *context, const char *driver_id,
                                        struct point pickup, struct arena *arena) {
    char *offer_id = arena_alloc(arena, UUID_SIZE);
    uuid_make(offer_id);
    struct ride_event event = {MOVE_OFFER, driver_id, offer_id, .pickup_eta_ms = PICKUP_ETA_UNKNOWN};
    struct car car;
    if (find_car(context->index, driver_id, pickup, &car)) {
        event.pickup_eta_ms = pickup_eta_ms(context->router, car.position, pickup);
        event.needs_receipt = !car.polls;
    }
    return event;
}

static enum err store(struct context *context, const struct transition *booking, const char *idempotency_key,
                      const struct ride_event *event, int64_t driver_version, struct ride_record *out) {
    /* The ride's clock starts now, so that a slow router takes nothing from the time to answer. */
    struct ride_record requested = *booking->after;
    int64_t now_ms = clock_unix_ms();
    requested.ride = ride_request(&context->rules, requested.fare.price, requested.fare.duration_ms, now_ms);
    requested.create_ms = requested.update_ms = now_ms;
    struct ride_step step;
    TRY(ride_step(&context->rules, &requested.ride, event, now_ms, &step));
    struct ride_record offered = requested;
    offered.ride = step.ride;

    struct transition request = *booking;
    request.after = &requested;
    request.area = NULL;
    struct transition offer = {
        .after = &offered,
        .previous_state = requested.ride.state,
        .event = event,
        .offer = {event->offer_id, event->driver_id, step.offer, step.ride.version},
        .offer_changed = true,
        .actor = booking->actor,
        .area = booking->area,
    };
    TRY(transition_insert_offered(context->db, &request, &offer, idempotency_key, driver_version));
    announce(context, (const struct transition *[]){&request, &offer}, 2);
    *out = offered;
    return ERR_OK;
}

enum err directing_book(struct context *context, const struct transition *booking,
                        const char *idempotency_key, const char *driver_id, struct arena *arena,
                        struct ride_record *out) {
    const struct fare *fare = &booking->after->fare;
    int64_t driver_version = 0;
    TRY(check_driver(context->db, driver_id, fare, &driver_version));
    struct ride_event event = describe_offer(context, driver_id, fare->pickup.point, arena);
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        enum err err = store(context, booking, idempotency_key, &event, driver_version, out);
        if (err != ERR_STALE) {
            return err;
        }
        TRY(check_driver(context->db, driver_id, fare, &driver_version));
    }
    return FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE", "the driver's state keeps changing: try again");
}
