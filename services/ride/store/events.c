#include "services/ride/store/events.h"

#include "common/flagfall/geo/cell.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/views.h"

#include <flagfall/events/v1/events.pb-c.h>

enum { KEY_LEVEL = 12 };

const char *events_area(struct arena *arena, const struct ride *ride) {
    char *token = arena_alloc(arena, CELL_TOKEN_SIZE);
    cell_token(cell_at(ride_pickup(ride), KEY_LEVEL), token);
    return token;
}

static ProtobufCBinaryData pack_event(struct arena *arena, const struct ride_step *step,
                                      const struct records *records) {
    const struct ride *ride = &step->ride;
    Flagfall__Events__V1__RideEvent event = FLAGFALL__EVENTS__V1__RIDE_EVENT__INIT;
    event.ride_id = ride->ride_id;
    event.request_id = ride->request_id;
    event.ride_version = ride->version;
    event.unix_ms = ride->update_ms;
    event.kind = (char *)ride_move_name(step->event.move);
    event.previous_state = (Flagfall__V1__RideState)step->previous_state;
    event.state = (Flagfall__V1__RideState)ride->state;
    event.end_reason = (Flagfall__V1__EndReason)ride->end;
    event.rider_id = ride->rider_id;
    event.series_id = ride->series_id;
    event.shared = ride->fare.shared;
    event.driver_id = step->driver_id;
    event.offer_id = step->offer_id;
    event.driver_polls = step->event.move == MOVE_OFFER && !step->event.needs_receipt;
    event.actor_role = records->actor_role;
    event.actor_id = records->actor_id;
    event.pickup = wire_lat_lng(arena, ride_pickup(ride));
    event.destination =
        fare_lacks_destination(&ride->fare) ? NULL : wire_lat_lng(arena, ride->fare.destination);
    event.vehicle_type = ride->fare.vehicle_type;
    event.stops = arena_array(arena, Flagfall__V1__LatLng *, ride->fare.stops.count);
    for (; event.n_stops < ride->fare.stops.count; event.n_stops++) {
        event.stops[event.n_stops] = wire_lat_lng(arena, ride->fare.stops.items[event.n_stops]);
    }
    event.stops_reached = (uint32_t)ride->stops_reached.count;
    event.pickup_unix_ms = ride->fare.pickup_ms;
    event.price = view_money(arena, ride->fare.currency, ride->fare.price);
    event.attention = (Flagfall__V1__Attention)ride->attention;
    bool sets_bill = ride->state != step->previous_state || step->event.move == MOVE_SET_BILL;
    if (sets_bill && ride->final_price != NO_BILL) {
        event.final_price = view_money(arena, ride->fare.currency, ride->final_price);
    }
    return wire_pack(arena, &event);
}

static void note_offer(const struct fare *fare, char *driver_id, enum offer_state state,
                       Flagfall__Events__V1__DispatchRequest *request) {
    if (offer_is_last_resort(state, fare)) {
        request->unreached_driver_ids[request->n_unreached_driver_ids++] = driver_id;
    } else if (offer_is_refusal(state)) {
        request->refused_driver_ids[request->n_refused_driver_ids++] = driver_id;
    }
}

static ProtobufCBinaryData pack_request(struct arena *arena, const struct ride_step *step, struct bans bans,
                                        struct offers earlier) {
    const struct ride *ride = &step->ride;
    Flagfall__Events__V1__DispatchRequest request = FLAGFALL__EVENTS__V1__DISPATCH_REQUEST__INIT;
    request.ride_id = ride->ride_id;
    request.request_id = ride->request_id;
    request.ride_version = ride->version;
    request.pickup = wire_lat_lng(arena, ride_pickup(ride));
    request.vehicle_type = ride->fare.vehicle_type;
    request.passengers = (uint32_t)ride->fare.passengers;
    request.create_unix_ms = ride->create_ms;
    request.deadline_unix_ms = ride->deadline_ms;
    request.needs = ride->fare.needs.items;
    request.n_needs = ride->fare.needs.count;
    request.pickup_unix_ms = ride->fare.pickup_ms;
    request.destination = wire_lat_lng(arena, ride->fare.destination);
    request.trip_ms = fare_trip_ms(&ride->fare);
    request.shared = ride->fare.shared;
    request.max_detour_ms = ride->fare.max_detour_ms;

    request.refused_driver_ids = arena_array(arena, char *, bans.driver_count + earlier.count + 1);
    request.unreached_driver_ids = arena_array(arena, char *, earlier.count + 1);
    for (size_t i = 0; i < bans.driver_count; i++) {
        request.refused_driver_ids[request.n_refused_driver_ids++] = bans.driver_ids[i];
    }
    for (size_t i = 0; i < earlier.count; i++) {
        note_offer(&ride->fare, earlier.items[i].driver_id, earlier.items[i].state, &request);
    }
    note_offer(&ride->fare, step->driver_id, step->offer,
               &request); /* It is among the earlier ones too, but still open there. */
    return wire_pack(arena, &request);
}

enum err events_make(struct db *db, const struct change *change, bool is_last, struct arena *arena,
                     struct records *out) {
    const struct ride *ride = &change->step.ride;
    struct records records = {
        .actor_role = change->actor == NULL ? "" : (char *)role_name(change->actor->role),
        .actor_id = change->actor == NULL ? "" : (char *)change->actor->subject,
        .area = ride->accept_ms == 0 ? events_area(arena, ride) : NULL,
    };
    records.event = pack_event(arena, &change->step, &records);
    if (is_last && ride->state == RIDE_REQUESTED && ride->deadline_ms > ride->update_ms) {
        struct bans bans = change->bans;
        struct offers earlier = {0};
        if (change->step.event.move != MOVE_REQUEST) {
            TRY(store_load_offers(db, ride->ride_id, arena, &earlier));
            TRY(bans_load(db, ride, arena, &bans));
        }
        records.request = pack_request(arena, &change->step, bans, earlier);
    }
    *out = records;
    return ERR_OK;
}

enum err events_make_request(struct db *db, const struct ride *ride, struct arena *arena,
                             ProtobufCBinaryData *out) {
    struct bans bans;
    struct offers earlier;
    TRY(store_load_offers(db, ride->ride_id, arena, &earlier));
    TRY(bans_load(db, ride, arena, &bans));
    *out = pack_request(arena, &(struct ride_step){.ride = *ride, .driver_id = ""}, bans, earlier);
    return ERR_OK;
}
