#include "services/location-gateway/session.h"

#include "common/base/agenda.h"
#include "common/base/allowance.h"
#include "common/base/clock.h"
#include "common/flagfall/live/channels.h"
#include "common/flagfall/travel/follower.h"
#include "common/runtime/log.h"
#include "common/wire/wire.h"
#include "domain/tracking/ping_clock.h"
#include "domain/tracking/ping_filter.h"
#include "domain/tracking/ping_pace.h"
#include "domain/tracking/tracker.h"
#include "services/location-gateway/beacon.h"
#include "services/location-gateway/intake.h"
#include "services/location-gateway/recorder.h"

enum {
    WAIT_FOR_SUBSCRIPTION_MS = 300, /* Drivers get their state even while Redis is away. */
    REREAD_EVERY_MS = 10000,
    REPEAT_EVERY_MS = 1000,
    OFFER_CLOSES_WITHIN_MS = 1000,
    LATE_PING_BURST = 50000, /* More than a whole day offline, at the fastest pace. */
};

enum phase { PHASE_SUBSCRIBING, PHASE_ASKING, PHASE_READY };

struct session {
    struct gateway *gateway;
    const struct session_handlers *handlers;
    void *context;

    enum phase phase;
    int64_t ask_at_ms; /* When to ask for the state unprompted. */
    struct recorder recorder;
    struct beacon beacon;

    struct car car; /* Its seen_ms is 0 until it has a position. */
    struct allowance live_pings, late_pings;
    struct ping_filter filter;
    struct ping_clock clock;
    struct pace pace;
    struct follower follower;
    struct good_fix last_fix; /* Its seen_ms is 0 until there is one. */

    struct driver_state state;
    uint32_t newest_epoch;
    int64_t offers_until_ms; /* Of a tracker. */
    struct subscription *subscription;
    struct errand open, read, receipt;
    char received_offer_id[UUID_SIZE];
};

static void publish_car(struct session *session, int64_t now_ms) {
    struct car *car = &session->car;
    car->ping_interval_ms = car->is_tracker ? TRACKER_INTERVAL_MS : session->pace.allowed_ms;
    car->on_duty = session->state.wants_offers && (!car->is_tracker || now_ms < session->offers_until_ms);
    if (session->phase == PHASE_READY) {
        beacon_update(&session->beacon, now_ms);
    }
}

static void feed_meter(const struct session *session) {
    if (session->state.is_metered && session->last_fix.seen_ms != 0) {
        live_feed_extend_meter(session->gateway->live_feed, session->state.ride_id, session->car.driver_id,
                               &session->last_fix);
    }
}

enum err session_replaced(void) {
    return FAIL(ERR_STALE, "STREAM_REPLACED", "a newer stream has opened for this driver");
}

enum err session_not_ready(void) {
    return FAIL(ERR_UNAVAILABLE, "RIDE_SERVICE_UNAVAILABLE",
                "the ride service has not answered with this driver's state: try again");
}

static void schedule_reread(struct session *session, int64_t now_ms) {
    int64_t offer_closed_ms = session->state.offer_expire_ms + OFFER_CLOSES_WITHIN_MS;
    bool offer_is_open = session->state.offer_id[0] != '\0' && offer_closed_ms > now_ms;
    session->ask_at_ms = MIN(now_ms + REREAD_EVERY_MS, offer_is_open ? offer_closed_ms : INT64_MAX);
}

/* False if the snapshot is no news. */
static bool learn(struct session *session, const DriverSnapshot *snapshot) {
    session->newest_epoch = MAX(session->newest_epoch, snapshot->epoch);
    return driver_state_update(&session->state, snapshot, &session->car);
}

/* The driver has opened a stream since the last poll, so that poll's position no longer counts. */
static void adopt_newest_epoch(struct session *session) {
    beacon_withdraw(&session->beacon);
    session->car.epoch = session->newest_epoch;
    session->car.seen_ms = 0;
    session->car.last_good = (struct car_sighting){0};
}

static void announce(struct session *session) {
    if (session->newest_epoch > session->car.epoch && !session->car.polls) {
        session->handlers->on_end(session->context, session_replaced());
        return;
    }
    if (session->newest_epoch > session->car.epoch) {
        adopt_newest_epoch(session);
    }
    int64_t now_ms = clock_unix_ms();
    pace_on_ride(&session->pace, session->state.ride_id[0] != '\0');
    schedule_reread(session, now_ms);
    feed_meter(session); /* A meter that has just started needs to know where. */
    publish_car(session, now_ms);
    session->handlers->on_state(session->context);
}

static void on_snapshot(void *context, const DriverSnapshot *snapshot) {
    struct session *session = context;
    if (snapshot == NULL) {
        recorder_discard(&session->recorder);
        beacon_withdraw(&session->beacon);
        session->handlers->on_end(session->context,
                                  FAIL(ERR_DENIED, "DRIVER_NOT_REGISTERED",
                                       "the driver \"%s\" is not registered", session->car.driver_id));
    } else if (learn(session, snapshot) && session->phase == PHASE_READY) {
        announce(session);
    }
}

static void on_first_snapshot(void *context, const DriverSnapshot *snapshot) {
    struct session *session = context;
    if (snapshot == NULL || snapshot->state == NULL) {
        on_snapshot(session, NULL);
        return;
    }
    learn(session, snapshot);
    session->car.epoch = session->car.polls ? session->newest_epoch : snapshot->epoch;
    session->phase = PHASE_READY;
    announce(session);
}

static void log_new_offer(const DriverSnapshot *snapshot) {
    const Flagfall__V1__Offer *offer = snapshot->state == NULL ? NULL : snapshot->state->offer;
    if (offer != NULL && *snapshot->offer_request_id != '\0') {
        log_info("offer reached the gateway", LOG_TEXT("request_id", snapshot->offer_request_id),
                 LOG_TEXT("ride_id", offer->ride_id), LOG_TEXT("driver_id", snapshot->driver_id));
    }
}

static void on_message(void *context, const void *bytes, size_t size) {
    g_auto(Arena) arena = {0};
    const DriverSnapshot *snapshot =
        wire_unpack(&arena, &flagfall__internal__v1__driver_snapshot__descriptor, bytes, size);
    if (snapshot != NULL) {
        log_new_offer(snapshot);
        on_snapshot(context, snapshot);
    }
}

static void on_subscribed(void *context) {
    struct session *session = context;
    struct errand *errand = session->phase == PHASE_SUBSCRIBING ? &session->open : &session->read;
    session->phase = MAX(session->phase, PHASE_ASKING);
    errand_ask(errand);
    errand_queue_send(errand->queue);
}

static const struct subscription_handlers channel_handlers = {on_subscribed, on_message};

struct session *session_new(struct gateway *gateway, const char *driver_id, enum session_kind kind,
                            void *context, const struct session_handlers *handlers) {
    struct session *session = g_new(struct session, 1);
    bool polls = kind != SESSION_STREAMS;
    const char *id = session->car.driver_id;
    *session = (struct session){
        .gateway = gateway,
        .handlers = handlers,
        .context = context,
        .ask_at_ms = clock_unix_ms() + WAIT_FOR_SUBSCRIPTION_MS,
        .recorder = {.gateway = gateway, .driver_id = id, .state = &session->state},
        .beacon = {.feed = gateway->live_feed, .car = &session->car, .state = &session->state},
        .car.polls = polls,
        .car.is_tracker = kind == SESSION_TRACKS,
        .filter = {.max_speed_kmh = gateway->max_speed_kmh, .sequence_may_restart = polls},
        .pace = pace_start(polls),
        .open = {polls ? gateway->reads : gateway->opens, id, .on_answer = on_first_snapshot,
                 .context = session},
        .read = {gateway->reads, id, .on_answer = on_snapshot, .context = session},
        .receipt = {gateway->receipts, id, .offer_id = session->received_offer_id},
    };
    g_strlcpy(session->car.driver_id, driver_id, SUBJECT_SIZE);
    g_autofree char *channel = g_strdup_printf(CHANNEL_DRIVER, driver_id);
    session->subscription = listener_subscribe(gateway->listener, channel, session, &channel_handlers);
    return session;
}

void session_free(struct session *session) {
    listener_unsubscribe(session->subscription);
    errand_cancel(&session->open);
    errand_cancel(&session->read);
    errand_cancel(&session->receipt);
    if (!session->car.polls) { /* Another gateway may be keeping up the record of one that polls. */
        beacon_withdraw(&session->beacon);
    }
    recorder_flush(&session->recorder);
    driver_state_clear(&session->state);
    g_free(session);
}

/* A phone that stands still may repeat its last fix, which is no news of its road. */
static void follow_car(struct session *session, const struct good_fix *fix, struct road_place before) {
    const struct network *network = session->gateway->network;
    bool is_repeat = good_fix_is_at(fix, session->last_fix.position);
    if (is_repeat && before.is_known) {
        session->car.road = before;
    } else if (network != NULL && follower_take(&session->follower, network, fix, NULL)) {
        session->car.road = follower_place(&session->follower, network);
    }
    if (!is_repeat || fix->seen_ms - session->last_fix.seen_ms >= REPEAT_EVERY_MS) {
        session->last_fix = *fix;
        feed_meter(session);
    }
}

/* Returns whether the phone should change its pace. */
static bool move_car(struct session *session, const struct ping *ping, int64_t now_ms) {
    bool is_tracker = session->car.is_tracker;
    int64_t taken_ms = is_tracker ? tracker_taken_ms(ping->phone_ms, now_ms)
                                  : ping_clock_observe(&session->clock, ping->phone_ms, now_ms);
    if (!ping_is_coarse(ping)) {
        recorder_add(&session->recorder,
                     &(struct fix){.ping = *ping, .taken_ms = taken_ms, .received_ms = now_ms});
    }
    struct road_place before = session->car.road;
    car_take_ping(&session->car, ping, taken_ms, is_tracker ? taken_ms : now_ms);
    struct good_fix fix;
    if (good_fix_of(ping, taken_ms, &fix)) {
        fix.is_late = is_tracker; /* So that a meter prefers the app's, which another gateway may have. */
        follow_car(session, &fix, before);
    }
    bool pace_changed = pace_on_ping(&session->pace, session->car.position, now_ms);
    publish_car(session, now_ms);
    return pace_changed;
}

void session_take_ping(struct session *session, const Flagfall__V1__Ping *message, GArray *refusals) {
    session_take_read_ping(session, intake_read_ping(message), refusals);
}

void session_take_read_ping(struct session *session, struct ping ping, GArray *refusals) {
    int64_t now_ms = clock_unix_ms();
    struct rate rate = rate_per_second(session->gateway->pings_per_second);
    enum ping_verdict verdict = allowance_take(&session->live_pings, rate, 1, clock_steady_ms())
                                    ? ping_filter_judge(&session->filter, &ping, now_ms)
                                    : PING_TOO_MANY;
    intake_report(refusals, ping.sequence, verdict);

    bool pace_changed = verdict == PING_ACCEPTED ? move_car(session, &ping, now_ms)
                                                 : verdict == PING_JUMP && pace_on_jump(&session->pace);
    if (pace_changed && session->phase == PHASE_READY) {
        session->handlers->on_state(session->context);
    }
}

void session_take_backlog(struct session *session, GArray *entries, GArray *refusals) {
    struct rate rate = {session->gateway->pings_per_second, LATE_PING_BURST};
    if (entries->len > 0 && !allowance_take(&session->late_pings, rate, entries->len, clock_steady_ms())) {
        uint64_t first = g_array_index(entries, struct backlog_entry, 0).ping.sequence;
        intake_refuse(refusals, first, PING_TOO_MANY, entries->len);
        return;
    }
    struct backlog_terms terms = {
        .now_ms = clock_unix_ms(),
        .clock_offset_ms = session->clock.offset_ms,
        .max_speed_kmh = session->gateway->max_speed_kmh,
    };
    backlog_judge((struct backlog_entry *)entries->data, entries->len, &terms);
    for (size_t i = 0; i < entries->len; i++) {
        const struct backlog_entry *entry = &g_array_index(entries, struct backlog_entry, i);
        intake_report(refusals, entry->ping.sequence, entry->verdict);
        if (entry->verdict == PING_ACCEPTED) {
            recorder_add(&session->recorder,
                         &(struct fix){entry->ping, entry->taken_ms, terms.now_ms, .late = true});
        }
    }
}

/* The phone can only have seen the offer that is open. If it has gone, the receipt is too late. */
void session_take_receipt(struct session *session, const char *offer_id) {
    bool is_open = session->phase != PHASE_READY || strcmp(offer_id, session->state.offer_id) == 0;
    if (is_open && uuid_is_valid(offer_id) && strcmp(offer_id, session->received_offer_id) != 0) {
        g_strlcpy(session->received_offer_id, offer_id, UUID_SIZE);
        errand_ask(&session->receipt);
        errand_queue_send(session->receipt.queue);
    }
}

/* A lost message would keep such a driver from offers for ever. */
static bool needs_rereading(const struct session *session) {
    const struct car *car = &session->car;
    return session->phase == PHASE_READY && (car->engaged || !car->on_duty || car->reserved_ms != 0);
}

void session_tick(struct session *session, int64_t now_ms) {
    recorder_tick(&session->recorder, now_ms);
    beacon_tick(&session->beacon, now_ms);
    if (now_ms < session->ask_at_ms) {
        return;
    }
    if (session->phase == PHASE_SUBSCRIBING) {
        session->phase = PHASE_ASKING;
        errand_ask(&session->open);
    } else if (needs_rereading(session)) {
        errand_ask(&session->read);
    }
    schedule_reread(session, now_ms);
}

int64_t session_due_ms(const struct session *session) {
    bool will_ask = session->phase == PHASE_SUBSCRIBING || needs_rereading(session);
    int64_t passes_on_ms = MIN(recorder_due_ms(&session->recorder), beacon_due_ms(&session->beacon));
    return MIN(passes_on_ms, will_ask ? session->ask_at_ms : AGENDA_NEVER);
}

bool session_is_ready(const struct session *session) {
    return session->phase == PHASE_READY;
}

bool session_knows_clock(const struct session *session) {
    return session->clock.known;
}

struct car_sighting session_last_good(const struct session *session) {
    return session->car.last_good;
}

void session_allow_offers_until(struct session *session, int64_t until_ms) {
    session->offers_until_ms = until_ms;
}

int32_t session_ping_interval_ms(const struct session *session) {
    return session->pace.asked_ms;
}

const struct driver_state *session_driver(const struct session *session) {
    return &session->state;
}

Flagfall__V1__DriverState *session_state(const struct session *session, struct arena *arena) {
    return driver_state_message(&session->state, arena, session->pace.asked_ms, clock_unix_ms());
}
