/* What a driver may add to a bill: GetRideExtras, and the part of AdvanceRide that reads it. */
#include "services/ride/pricing/closing.h"

#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "domain/ride/billing.h"
#include "domain/ride/itemize.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/pricing/tariffs.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/views.h"

typedef Flagfall__V1__AdvanceRideRequest Request;

static bool adds_anything(const Request *request) {
    return request != NULL && (request->n_extras > 0 || wire_duration_ms(request->waiting) != 0 ||
                               (request->tolls != NULL && request->tolls->minor_units != 0));
}

static enum err read_extra(const struct tariff *tariff, const Flagfall__V1__Extra *extra,
                           struct additions *out) {
    g_autoptr(GString) known = g_string_new(tariff->extra_count == 0 ? "none" : "");
    for (size_t i = 0; i < tariff->extra_count; i++) {
        if (strcmp(tariff->extras[i].name, extra->name) == 0) {
            out->extra_counts[i] += MAX(extra->count, 1);
            return ERR_OK;
        }
        g_string_append_printf(known, "%s\"%s\"", i > 0 ? ", " : "", tariff->extras[i].name);
    }
    return INVALID_FIELD("the ride's tariff has no extra \"%s\". It has %s", extra->name, known->str);
}

static enum err read_claims(const struct tariff *tariff, const Request *request, struct additions *out) {
    if (!adds_anything(request)) {
        return ERR_OK;
    }
    TRY(request->tolls == NULL ? ERR_OK
                               : read_money("tolls", request->tolls, tariff->currency, 0, &out->tolls));
    out->waiting_s = wire_duration_ms(request->waiting) / 1000;
    if (wire_duration_ms(request->waiting) < 0) {
        return INVALID_FIELD("waiting cannot be negative");
    }
    for (size_t i = 0; i < request->n_extras; i++) {
        TRY(read_extra(tariff, request->extras[i], out));
    }
    return ERR_OK;
}

/* So that a driver who completes a ride again with a forgotten toll does not think that it was added. */
static enum err check_is_retry(const struct closing *closing, const struct ride *ride, struct arena *arena) {
    struct lines lines;
    lines_unpack(ride->bill_lines, arena, &lines);
    struct additions billed = price_additions_in(closing->tariff, &lines);
    const struct additions *claimed = &closing->claimed;
    bool is_same = claimed->tolls == billed.tolls && claimed->waiting_s <= billed.waiting_s &&
                   memcmp(claimed->extra_counts, billed.extra_counts, sizeof billed.extra_counts) == 0;
    return is_same
               ? ERR_OK
               : FAIL(ERR_WRONG_STATE, "WRONG_STATE",
                      "the ride was completed with other additions, and only an operator can charge more");
}

/* A driver who was not seen to carry anyone has earned nothing, whatever the meter says. */
static bool hands_over_by_meter(const struct ride_step *step) {
    return step->event.move == MOVE_REDISPATCH && !step->event.has_price && step->event.meter.is_read &&
           step->event.meter.distance_m >= RIDE_LEAST_TRIP_M && fare_lacks_destination(&step->ride.fare);
}

static enum err price_leg(const struct context *context, struct arena *arena, struct ride_step *step) {
    const struct tariff *tariff = NULL;
    int64_t earlier_legs = step->ride.carried_price - step->leg_price;
    TRY(tariffs_find(context->tariffs, step->ride.fare.tariff_version, &tariff));
    TRY(itemize_carried(tariff, arena, &step->ride));
    step->leg_price = step->ride.carried_price - earlier_legs;
    return ERR_OK;
}

enum err closing_finish_bill(const struct context *context, const Request *request, struct arena *arena,
                             struct ride_step *step) {
    const struct ride_event *event = &step->event;
    struct ride *ride = &step->ride;
    bool completes =
        (event->move == MOVE_COMPLETE || event->move == MOVE_FORCE_COMPLETE) && !event->has_price;
    if (adds_anything(request) && request->action != FLAGFALL__V1__RIDE_ACTION__RIDE_ACTION_COMPLETE) {
        return INVALID_FIELD("tolls, extras and waiting go only with the action complete");
    }
    if (ride->fare.tariff_version == 0 && adds_anything(request)) {
        return FAIL(ERR_INVALID, "BEYOND_TARIFF_LIMIT",
                    "the ride was quoted by a tariff that allows no additions");
    }
    if (hands_over_by_meter(step)) {
        return price_leg(context, arena, step);
    }
    if (ride->fare.tariff_version == 0 || (!completes && !adds_anything(request))) {
        return ERR_OK;
    }
    struct closing closing = {.track = event->track,
                              .is_vouched_for = event->move == MOVE_FORCE_COMPLETE && !event->by_dispatcher};
    TRY(tariffs_find(context->tariffs, ride->fare.tariff_version, &closing.tariff));
    TRY(read_claims(closing.tariff, request, &closing.claimed));
    return completes ? itemize_close(&closing, arena, ride) : check_is_retry(&closing, ride, arena);
}

enum err handle_get_ride_extras(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__GetRideExtrasRequest *request = call->request;
    Flagfall__V1__RideExtras *reply = call->reply;
    struct arena *arena = call->arena;
    struct ride ride;
    TRY(store_load_for(context->db, &call->caller, request->ride_id, arena, &ride));
    if (ride.fare.tariff_version == 0) {
        return ERR_OK;
    }
    const struct tariff *tariff = NULL;
    struct trip trip;
    TRY(tariffs_find(context->tariffs, ride.fare.tariff_version, &tariff));
    TRY(itemize_trip(tariff, &ride.fare, arena, &trip));
    reply->max_tolls = view_money(arena, ride.fare.currency, tariff->max_tolls);
    if (!ride.fare.metered && !ride.fare.shared && price_find_rate(tariff, &trip)->waiting_per_minute > 0) {
        reply->max_waiting = wire_duration(arena, tariff->max_waiting_s * 1000);
    }
    reply->extras = arena_array(arena, Flagfall__V1__AllowedExtra *, tariff->extra_count);
    for (size_t i = 0; i < tariff->extra_count; i++) {
        Flagfall__V1__AllowedExtra *extra = wire_new(arena, &flagfall__v1__allowed_extra__descriptor);
        extra->name = (char *)tariff->extras[i].name;
        extra->amount = view_money(arena, ride.fare.currency, tariff->extras[i].amount);
        extra->max_count = (uint32_t)tariff->extras[i].max_count;
        reply->extras[reply->n_extras++] = extra;
    }
    return ERR_OK;
}
