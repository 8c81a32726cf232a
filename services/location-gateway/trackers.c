#include "services/location-gateway/trackers.h"

#include "common/base/clock.h"
#include "domain/tracking/tracker.h"
#include "services/location-gateway/intake.h"
#include "services/location-gateway/session.h"

enum { WAIT_MS = 3000, MAX_WAITING_CALLS = 8, CHECK_EVERY_MS = 60000, IDLE_MS = 2 * CHECK_EVERY_MS };

struct trackers {
    struct gateway *gateway;
    struct polls *polls;
    struct peer *peer;
    struct loop *loop;
    GHashTable *by_hash;
};

/* It stays in the table while it is asking, since the answer will come to it. */
struct tracker {
    struct trackers *trackers;
    char *key_hash;
    char driver_id[SUBJECT_SIZE];
    struct session *session; /* NULL until the key is known to be the driver's. */
    bool is_asking;
    int64_t checked_version, checked_ms, heard_ms;
    GQueue waiting; /* Of struct call, oldest first. */
};

/* It lasts as long as its stream. */
struct call {
    struct rpc_stream *stream;
    struct tracker *tracker; /* NULL once it waits no more. */
    struct ping ping;
    int64_t due_ms;
};

static void stop_waiting(struct call *call) {
    if (call->tracker != NULL) {
        g_queue_remove(&call->tracker->waiting, call);
        call->tracker = NULL;
    }
}

static void finish(struct call *call, enum err err) {
    rpc_stream_finish(call->stream, err);
    stop_waiting(call);
}

static void fail_all(struct tracker *tracker, enum err err) {
    while (!g_queue_is_empty(&tracker->waiting)) {
        finish(g_queue_peek_head(&tracker->waiting), err);
    }
}

static void take_fix(const struct tracker *tracker, const struct ping *ping,
                     Flagfall__V1__ReportTrackerFixResponse *out) {
    struct session *session = tracker->session;
    /* A tracker is often left on, and where a driver goes after work is not the fleet's business. */
    if (session_driver(session)->is_off_work) {
        out->refusal = "OFF_DUTY";
        return;
    }
    int64_t now_ms = clock_unix_ms();
    struct app_news app = polls_news_of(tracker->trackers->polls, tracker->driver_id);
    enum tracker_use use = tracker_judge(tracker_taken_ms(ping->phone_ms, now_ms), now_ms,
                                         session_last_good(session).seen_ms, app.placed_ms);
    if (use == TRACKER_REDUNDANT) {
        out->refusal = "APP_REPORTING";
        return;
    }
    g_autoptr(GArray) refusals = refusals_new();
    out->late = use == TRACKER_LATE;
    if (out->late) {
        g_autoptr(GArray) entries = backlog_entries_new();
        g_array_append_vals(entries, &(struct backlog_entry){.ping = *ping}, 1);
        session_take_backlog(session, entries, refusals);
    } else {
        session_allow_offers_until(session, app.shows_offers_until_ms);
        session_take_read_ping(session, *ping, refusals);
        polls_tell_of_tracker(tracker->trackers->polls, tracker->driver_id, session_last_good(session));
    }
    if (refusals->len > 0) {
        out->refusal = g_array_index(refusals, Flagfall__V1__PingRefusal, 0).reason;
    }
}

static void on_found(void *context, enum err err, const void *reply);

static void ask_whose(struct tracker *tracker) {
    Flagfall__Internal__V1__FindTrackerRequest message = FLAGFALL__INTERNAL__V1__FIND_TRACKER_REQUEST__INIT;
    message.key_hash = tracker->key_hash;
    struct rpc_request request = {&flagfall__internal__v1__session_service__descriptor, "FindTracker",
                                  .message = &message, .timeout_ms = WAIT_MS};
    tracker->is_asking = true;
    peer_start(tracker->trackers->peer, tracker->trackers->loop, request, tracker, on_found);
}

/* Takes the waiting fixes if it can, and otherwise asks for what it lacks. */
static void proceed(void *context) {
    struct tracker *tracker = context;
    const struct session *session = tracker->session;
    if (tracker->is_asking || g_queue_is_empty(&tracker->waiting) ||
        (session != NULL && !session_is_ready(session))) {
        return;
    }
    if (session == NULL || session_driver(session)->version > tracker->checked_version ||
        clock_unix_ms() - tracker->checked_ms >= CHECK_EVERY_MS) {
        ask_whose(tracker);
        return;
    }
    /* Each leaves the queue first, because taking a fix can bring the session's on_state here again. */
    for (struct call *call; (call = g_queue_peek_head(&tracker->waiting)) != NULL;) {
        stop_waiting(call);
        Flagfall__V1__ReportTrackerFixResponse response = FLAGFALL__V1__REPORT_TRACKER_FIX_RESPONSE__INIT;
        take_fix(tracker, &call->ping, &response);
        rpc_stream_send(call->stream, &response);
        rpc_stream_finish(call->stream, ERR_OK);
    }
}

static void on_end(void *context, enum err err) {
    struct tracker *tracker = context;
    fail_all(tracker, err);
    g_clear_pointer(&tracker->session, session_free);
}

static void on_found(void *context, enum err err, const void *reply) {
    static const struct session_handlers handlers = {proceed, on_end};
    struct tracker *tracker = context;
    const Flagfall__Internal__V1__FindTrackerResponse *found = reply;
    tracker->is_asking = false;
    if (g_queue_is_empty(&tracker->waiting)) { /* As when the gateway is stopping. */
        return;
    }
    if (err != ERR_OK) {
        fail_all(tracker, session_not_ready());
    } else if (*found->driver_id == '\0') {
        on_end(tracker, FAIL(ERR_UNAUTHENTICATED, "TRACKER_KEY_INVALID",
                             "the key is no driver's: it is mistyped, or has been replaced or revoked"));
    } else {
        g_strlcpy(tracker->driver_id, found->driver_id, SUBJECT_SIZE);
        tracker->checked_version = found->version;
        tracker->checked_ms = clock_unix_ms();
        if (tracker->session == NULL) {
            tracker->session = session_new(tracker->trackers->gateway, tracker->driver_id, SESSION_TRACKS,
                                           tracker, &handlers);
        }
        proceed(tracker);
    }
}

static struct tracker *find_tracker(struct trackers *trackers, const char *key) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    struct tracker *tracker = g_hash_table_lookup(trackers->by_hash, hash);
    if (tracker == NULL) {
        tracker = g_new(struct tracker, 1);
        *tracker = (struct tracker){trackers, .key_hash = g_steal_pointer(&hash)};
        g_hash_table_insert(trackers->by_hash, tracker->key_hash, tracker);
    }
    return tracker;
}

/* No call may be waiting on it. */
static void tracker_free(void *value) {
    struct tracker *tracker = value;
    g_clear_pointer(&tracker->session, session_free);
    g_free(tracker->key_hash);
    g_free(tracker);
}

static enum err on_request(struct rpc_stream *stream, const void *message) {
    const Flagfall__V1__ReportTrackerFixRequest *request = message;
    struct tracker *tracker = find_tracker(rpc_stream_context(stream), request->key);
    if (tracker->waiting.length >= MAX_WAITING_CALLS) {
        return FAIL(ERR_EXHAUSTED, "OVERLOADED", "this key already has %d calls waiting", MAX_WAITING_CALLS);
    }
    static const Flagfall__V1__Ping no_fix = FLAGFALL__V1__PING__INIT;
    tracker->heard_ms = clock_unix_ms();
    struct call *call = g_new(struct call, 1);
    *call = (struct call){stream, tracker, intake_read_ping(request->ping != NULL ? request->ping : &no_fix),
                          tracker->heard_ms + WAIT_MS};
    call->ping.sequence = 0;
    rpc_stream_set_data(stream, call);
    g_queue_push_tail(&tracker->waiting, call);
    proceed(tracker);
    return ERR_OK;
}

static void on_close(struct rpc_stream *stream) {
    struct call *call = rpc_stream_data(stream);
    if (call != NULL) {
        stop_waiting(call);
        g_free(call);
    }
}

void trackers_tick(struct trackers *trackers, int64_t now_ms) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, trackers->by_hash);
    for (struct tracker *tracker = NULL; g_hash_table_iter_next(&each, NULL, (void **)&tracker);) {
        if (tracker->session != NULL) {
            session_tick(tracker->session, now_ms);
        }
        for (struct call *oldest;
             (oldest = g_queue_peek_head(&tracker->waiting)) && oldest->due_ms <= now_ms;) {
            finish(oldest, session_not_ready());
        }
        bool is_idle = tracker->session == NULL || now_ms - tracker->heard_ms > IDLE_MS;
        if (is_idle && !tracker->is_asking && g_queue_is_empty(&tracker->waiting)) {
            g_hash_table_iter_remove(&each);
        }
    }
}

struct trackers *trackers_new(struct gateway *gateway, struct polls *polls, struct peer *peer,
                              struct loop *loop, struct rpc_server *server) {
    static const struct rpc_stream_handlers handlers = {.on_message = on_request, .on_close = on_close};
    static const struct rpc_method methods[] = {
        {"ReportTrackerFix", ROLE_NONE, .stream = &handlers, .answers_once = true},
        {0},
    };
    struct trackers *trackers = g_new(struct trackers, 1);
    *trackers = (struct trackers){gateway, polls, peer, loop,
                                  g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tracker_free)};
    rpc_server_add(server, &(struct rpc_routes){&flagfall__v1__location_service__descriptor, methods,
                                                .context = trackers});
    return trackers;
}

void trackers_forget_all(struct trackers *trackers) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, trackers->by_hash);
    for (struct tracker *tracker = NULL; g_hash_table_iter_next(&each, NULL, (void **)&tracker);) {
        g_clear_pointer(&tracker->session, session_free);
    }
}

void trackers_free(struct trackers *trackers) {
    g_hash_table_unref(trackers->by_hash);
    g_free(trackers);
}
