/* A ride's meter: at the trip's end, and for ReadMeter on the way. */
#include "services/ride/pricing/metering.h"

#include "common/base/clock.h"
#include "common/flagfall/live/tracks.h"
#include "common/flagfall/travel/meter_roads.h"
#include "common/runtime/log.h"
#include "services/ride/methods.h"
#include "services/ride/pricing/closing.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/sightings.h"
#include "services/ride/store/views.h"

struct meter_reading metering_read(const struct context *context, const struct ride *ride,
                                   enum ride_move move) {
    return metering_read_until(context, ride, move, clock_unix_ms());
}

struct meter_reading metering_read_until(const struct context *context, const struct ride *ride,
                                         enum ride_move move, int64_t end_ms) {
    if (!ride->fare.metered || ride->state != RIDE_IN_PROGRESS || ride_moves[move].to == RIDE_NONE) {
        return (struct meter_reading){0};
    }
    g_autoptr(GArray) fixes = g_array_new(false, false, sizeof(struct good_fix));
    if (tracks_read_meter(context->redis, ride->ride_id, ride->driver_id, fixes) != ERR_OK) {
        log_debug("cannot read a meter's fixes", LOG_TEXT("ride_id", ride->ride_id), LOG_ERROR);
    }
    g_autoptr(Network) network = travel_file_network(router_travel_file(context->router));
    struct meter_trip trip = {ride->start_ms, end_ms, context->max_speed_kmh};
    return meter_read(meter_roads_of(network), trip, (const struct good_fix *)fixes->data, fixes->len);
}

/* The ride as if it were completed now, so the running meter and the bill cannot differ. It is as for cash,
 * whose bill does not wait for the car to have gone some way. */
static enum err rehearse_end(const struct context *context, struct arena *arena, struct ride *ride) {
    struct ride_event end = {MOVE_COMPLETE,
                             .track = sightings_track(context->redis, ride, MOVE_COMPLETE, arena),
                             .meter = metering_read(context, ride, MOVE_COMPLETE)};
    struct ride_step step;
    ride->payment_method = PAY_CASH;
    TRY(ride_step(&context->rules, ride, &end, clock_unix_ms(), &step));
    TRY(closing_finish_bill(context, NULL, arena, &step));
    *ride = step.ride;
    return ERR_OK;
}

enum err handle_read_meter(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__ReadMeterRequest *request = call->request;
    struct ride ride;
    TRY(store_load_for(context->db, &call->caller, request->ride_id, call->arena, &ride));
    TRY(ride.fare.metered && ride.state == RIDE_IN_PROGRESS ? rehearse_end(context, call->arena, &ride)
                                                            : ERR_OK);
    if (!ride.meter.is_read) {
        return FAIL(ERR_WRONG_STATE, "METER_NOT_RUNNING", "the ride %s",
                    ride.fare.metered ? "has not started" : "has a fixed price");
    }
    Flagfall__V1__ReadMeterResponse *reply = call->reply;
    reply->meter = view_meter(call->arena, ride.meter);
    reply->price =
        ride.final_price == NO_BILL ? NULL : view_money(call->arena, ride.fare.currency, ride.final_price);
    return ERR_OK;
}
