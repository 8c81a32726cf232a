#include "cli/demo/phone.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"

#include <flagfall/v1/location_service.pb-c.h>

enum { FIRST_PING_INTERVAL_MS = 4000 };

static void send_receipt(struct phone *phone, char *offer_id) {
    Flagfall__V1__OfferReceipt receipt = FLAGFALL__V1__OFFER_RECEIPT__INIT;
    receipt.offer_id = offer_id;
    Flagfall__V1__ConnectRequest request = FLAGFALL__V1__CONNECT_REQUEST__INIT;
    request.kind_case = FLAGFALL__V1__CONNECT_REQUEST__KIND_OFFER_RECEIPT;
    request.offer_receipt = &receipt;
    rpc_client_send(phone->stream, &request);
}

static void take_state(struct phone *phone, const Flagfall__V1__DriverState *state) {
    int64_t interval_ms = wire_duration_ms(state->ping_interval);
    phone->ping_interval_ms = interval_ms > 0 ? interval_ms : phone->ping_interval_ms;
    if (phone->online && state->version <= phone->version) {
        return;
    }
    phone->online = true;
    phone->version = state->version;
    if (state->offer != NULL) {
        send_receipt(phone, state->offer->offer_id);
    }
    /* Only a fix with no ride tells the trail writer that the last one is over, and a parked car's are rare.
     */
    if (phone->has_ride && state->ride == NULL) {
        phone->pinged_ms -= phone->ping_interval_ms;
    }
    phone->has_ride = state->ride != NULL;
    phone->on_state(phone->context, state);
}

static void on_message(void *context, const void *message) {
    struct phone *phone = context;
    const Flagfall__V1__ConnectResponse *response = message;
    if (response->kind_case == FLAGFALL__V1__CONNECT_RESPONSE__KIND_STATE) {
        take_state(phone, response->state);
    } else if (response->kind_case == FLAGFALL__V1__CONNECT_RESPONSE__KIND_PING_REFUSAL) {
        phone->world->tally.pings_refused++;
    }
}

static void on_close(void *context, enum err err) {
    struct phone *phone = context;
    phone->stream = NULL;
    phone->online = false;
    phone->replaced = err == ERR_STALE;
    /* At random, so that a fleet does not come back all at once. */
    phone->reconnect_ms = clock_steady_ms() + g_random_int_range(RETRY_AFTER_MS / 2, 2 * RETRY_AFTER_MS);
    if (err != ERR_OK && !phone->world->closing) {
        tally_error(&phone->world->tally, "Connect");
    }
}

static void send_ping(struct phone *phone, const struct vehicle *vehicle, int64_t now_ms) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__Ping *ping = vehicle_ping(vehicle, &arena);
    ping->sequence = ++phone->sequence;
    ping->fix_time = wire_timestamp(&arena, clock_unix_ms() - (clock_steady_ms() - now_ms));
    Flagfall__V1__ConnectRequest request = FLAGFALL__V1__CONNECT_REQUEST__INIT;
    request.kind_case = FLAGFALL__V1__CONNECT_REQUEST__KIND_PING;
    request.ping = ping;
    rpc_client_send(phone->stream, &request);

    phone->pinged_ms = now_ms;
    phone->pinged_at = vehicle->position;
    phone->world->tally.pings++;
}

static void open_stream(struct phone *phone) {
    static const struct rpc_client_handlers handlers = {on_message, on_close};
    struct rpc_request request = {
        .service = &flagfall__v1__location_service__descriptor, .method = "Connect", .token = phone->token};
    phone->stream = rpc_client_open(phone->world->gateway, phone->world->loop, &request, phone, &handlers);
    phone->ping_interval_ms = FIRST_PING_INTERVAL_MS;
}

void phone_tick(struct phone *phone, const struct vehicle *vehicle, int64_t now_ms) {
    if (phone->stream == NULL) {
        if (!phone->replaced && now_ms >= phone->reconnect_ms) {
            open_stream(phone);
            send_ping(phone, vehicle, now_ms);
        }
        return;
    }
    /* A sped-up car covers blocks between pings, so it also says where it has stopped. */
    bool has_stopped =
        vehicle->motion == MOTION_PARKED && (vehicle->position.lat_deg != phone->pinged_at.lat_deg ||
                                             vehicle->position.lng_deg != phone->pinged_at.lng_deg);
    if (has_stopped || now_ms - phone->pinged_ms >= phone->ping_interval_ms) {
        send_ping(phone, vehicle, now_ms);
    }
}

void phone_hang_up(struct phone *phone) {
    if (phone->stream != NULL) {
        rpc_client_cancel(phone->stream);
    }
}
