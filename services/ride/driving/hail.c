/* HailRide: a driver starts a ride for someone in the street. It takes every step that a booked ride does, in
 * one save, so nothing that reads rides or their events needs to know the difference. */
#include "common/base/clock.h"
#include "domain/ride/directed_offer.h"
#include "domain/ride/itemize.h"
#include "services/ride/booking/booking.h"
#include "services/ride/booking/quote.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/pricing/tariffs.h"
#include "services/ride/store/announce.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/save.h"
#include "services/ride/store/snapshots.h"
#include "services/ride/store/views.h"

#define REFUSE(...) FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE", __VA_ARGS__)

typedef Flagfall__Internal__V1__DriverSnapshot Driver;

static const enum ride_move moves[] = {MOVE_REQUEST, MOVE_OFFER, MOVE_ACCEPT, MOVE_ARRIVE, MOVE_START};
enum { STEP_COUNT = G_N_ELEMENTS(moves) };

/* A driver who has paused wants no offers, and may well be working the street. That they are free is for
 * PostgreSQL to say as it saves: this only says why not. */
static enum err check_driver(const Driver *driver) {
    const Flagfall__V1__DriverState *state = driver->state;
    TRY(hindrance_check((enum hindrance)state->hindrance));
    if (state->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_OFF_DUTY) {
        return REFUSE("the driver is off duty");
    }
    if (state->ride != NULL || state->offer != NULL) {
        return REFUSE("the driver holds %s", state->ride != NULL ? "a ride" : "an offer: decline it first");
    }
    return ERR_OK;
}

/* Its price is the meter's first figure, whatever the tariff would charge for going nowhere. */
static enum err open_fare(const struct context *context, struct arena *arena, struct fare *fare) {
    const struct tariff *tariff = NULL;
    struct trip trip;
    struct price price;
    TRY(tariffs_find(context->tariffs, fare->tariff_version, &tariff));
    TRY(itemize_trip(tariff, fare, arena, &trip));
    itemize_meter(tariff, trip, (struct meter_reading){0}, &price);
    fare->metered = true;
    fare->price = price.total;
    fare->lines = lines_pack(&price.lines, arena);
    fare->destination_address = fare->destination_note = "";
    return ERR_OK;
}

static enum err make_booking(struct rpc_call *call, const Driver *driver, struct ride *out) {
    const Flagfall__V1__HailRideRequest *request = call->request;
    TRY(booking_read(&(Flagfall__V1__RequestRideRequest)FLAGFALL__V1__REQUEST_RIDE_REQUEST__INIT, call->arena,
                     out));
    out->rider_id = arena_printf(call->arena, "guest-%s", out->ride_id);
    out->request_id = arena_text(call->arena, call->request_id);
    out->is_hailed = true;

    Flagfall__V1__QuoteFareRequest wish = FLAGFALL__V1__QUOTE_FARE_REQUEST__INIT;
    wish.pickup = request->pickup;
    wish.destination = request->destination != NULL ? request->destination : request->pickup;
    wish.vehicle_type = driver->vehicle_type;
    wish.passengers = request->passengers;
    TRY(quote_make(call->context, &wish, (struct occasion){.is_unseen = true}, call->arena, &out->fare));
    return request->destination == NULL ? open_fare(call->context, call->arena, &out->fare) : ERR_OK;
}

static enum err start_ride(struct rpc_call *call, const char *key) {
    const struct context *context = call->context;
    Driver *driver = NULL;
    struct ride booking;
    TRY(snapshot_read(context->db, call->caller.subject, call->arena, &driver));
    TRY(check_driver(driver));
    TRY(make_booking(call, driver, &booking));

    /* An offer that awaits a receipt is not pushed to the phone. */
    struct ride_event event = {.driver_id = driver->driver_id,
                               .offer_id = arena_alloc(call->arena, UUID_SIZE),
                               .needs_receipt = true};
    uuid_make(event.offer_id);
    int64_t now_ms = clock_unix_ms();
    struct change *steps = arena_array(call->arena, struct change, STEP_COUNT);
    for (size_t i = 0; i < STEP_COUNT; i++) {
        steps[i] = (struct change){.actor = &call->caller, .idempotency_key = key};
        event.move = moves[i];
        TRY(i == 0 ? ride_request(&context->rules, &booking, now_ms, &steps[i].step)
                   : ride_step(&context->rules, &steps[i - 1].step.ride, &event, now_ms, &steps[i].step));
        /* The offer is stored once, by the last step, as it has become. */
        steps[i].step.offer = i == STEP_COUNT - 1 ? OFFER_ACCEPTED : OFFER_NONE;
    }
    TRY(store_save(context->db, steps, STEP_COUNT));
    for (size_t i = 0; i < STEP_COUNT; i++) {
        announce(context, &steps[i]);
    }
    return ERR_OK;
}

/* Like a booking, it tries first and asks about its key afterwards, so any number of retries make one ride.
 */
enum err handle_hail_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__HailRideRequest *request = call->request;
    const char *key = NULL;
    TRY(read_idempotency_key(call, request->idempotency_key, &key));
    struct failure outcome = failure_capture(start_ride(call, key));

    struct ride ride;
    enum err err = store_load_by_key(context->db, &call->caller, key, "", call->arena, &ride);
    TRY(err == ERR_NOT_FOUND && outcome.err != ERR_OK ? failure_raise(&outcome) : err);
    bool is_theirs = strcmp(ride.driver_id, call->caller.subject) == 0;
    call->reply =
        is_theirs ? view_ride_for(call, &ride) : view_lost_ride(call->arena, ride.ride_id, ride.version);
    return ERR_OK;
}
