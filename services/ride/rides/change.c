#include "services/ride/rides/change.h"

#include "common/base/clock.h"
#include "common/live/channels.h"
#include "common/live/lease.h"
#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "common/wire/wire.h"
#include "services/ride/fleet/snapshots.h"
#include "services/ride/rides/relay.h"
#include "services/ride/rides/views.h"

METRIC(COUNTER, ride_events_total, "Changes to rides, by the kind of event.");
METRIC(COUNTER, rides_ended_total, "Rides that ended, by reason.");
METRIC(HISTOGRAM, ride_accept_seconds, "From a ride's booking to its acceptance.");

enum { MAX_ATTEMPTS = 8 }; /* Each lost race means that the ride moved on, and it has few moves to make. */

static void count(const struct transition *transition) {
    const struct ride_record *record = transition->after;
    metric_add(metric_with(&ride_events_total, "kind", ride_move_name(transition->event->move)), 1);
    if (transition->event->move == MOVE_ACCEPT) {
        metric_observe(&ride_accept_seconds, (double)(record->update_ms - record->create_ms) / 1000);
    }
    if (ride_has_ended(record->ride.state)) {
        metric_add(metric_with(&rides_ended_total, "reason", ride_end_names[record->ride.end]), 1);
    }
    log_debug("ride changed", LOG_TEXT("ride_id", record->ride_id),
              LOG_NUMBER("version", record->ride.version),
              LOG_TEXT("kind", ride_move_name(transition->event->move)),
              LOG_TEXT("driver_id", transition->offer.driver_id));
}

/* All of this is only for speed. Whoever misses it reads the truth from PostgreSQL soon after. */
void change_announce(struct context *context, const struct transition *transition) {
    count(transition);
    relay_wake(context->relay);

    g_auto(Arena) arena = {0};
    g_autoptr(RedisBatch) batch = redis_batch_new();
    const struct offer *offer = &transition->offer;
    ProtobufCBinaryData ride = wire_pack(&arena, view_ride(&arena, transition->after));
    redis_batch_add(batch, "PUBLISH " CHANNEL_RIDE " %b", transition->after->ride_id, ride.data, ride.len);
    if (transition->previous_state == RIDE_OFFERED) {
        lease_release(batch, offer->driver_id, offer->offer_id);
    }
    Flagfall__Internal__V1__DriverSnapshot *snapshot = NULL;
    if (*offer->driver_id != '\0' &&
        snapshot_read(context->db, offer->driver_id, &arena, &snapshot) == ERR_OK) {
        snapshot_publish(batch, snapshot);
    }
    if (redis_run(context->redis, batch) != ERR_OK) {
        log_debug("change not announced", LOG_TEXT("ride_id", transition->after->ride_id), LOG_ERROR);
    }
}

static enum err apply(struct change *change, struct ride_record *record) {
    struct context *context = change->context;
    int64_t now_ms = clock_unix_ms();
    struct ride_step step;
    TRY(ride_step(&context->rules, &record->ride, &change->event, now_ms, &step));

    struct ride_record after = *record;
    after.ride = step.ride;
    after.update_ms = now_ms;
    const struct ride *holder = change->event.move == MOVE_OFFER ? &after.ride : &record->ride;
    struct transition transition = {
        .after = &after,
        .previous_state = record->ride.state,
        .event = &change->event,
        .offer = {holder->offer_id, holder->driver_id, step.offer, after.ride.version},
        .offer_changed = step.offer != OFFER_NONE,
        .actor = change->actor,
        .note = change->note,
    };
    if (after.ride.state == RIDE_REQUESTED) {
        TRY(store_load_offers(context->db, record->ride_id, change->arena, &transition.earlier_offers));
    }
    TRY(store_save(context->db, &transition));
    change_announce(context, &transition);
    *record = after;
    return ERR_OK;
}

enum err change_ride(struct change *change, struct ride_record *out) {
    enum err err = ERR_STALE;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && err == ERR_STALE; attempt++) {
        TRY(store_load(change->context->db, change->ride_id, change->arena, out));
        TRY(change->vet(change, out));
        bool is_needed = change->event.move != MOVE_NONE && !ride_has_had(&out->ride, &change->event);
        err = is_needed ? apply(change, out) : ERR_OK;
    }
    return err;
}

struct change change_for_call(struct rpc_call *call, const char *ride_id, enum ride_move move,
                              enum err (*vet)(struct change *change, const struct ride_record *record)) {
    return (struct change){
        .ride_id = ride_id,
        .actor = &call->caller,
        .event.move = move,
        .vet = vet,
        .request = call->request,
        .context = call->context,
        .arena = call->arena,
    };
}
