#include "services/location-gateway/polls.h"

#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/metrics.h"
#include "services/location-gateway/intake.h"
#include "services/location-gateway/session.h"

METRIC(GAUGE, polling_drivers, "Drivers who have called ReportLocation on this gateway in the last 30 s.");

enum { WAIT_FOR_STATE_MS = 3000, MAX_WAITING_CALLS = 8, SHOWS_OFFERS_FOR_MS = 8000 };

struct polls {
    struct gateway *gateway;
    GHashTable *pollers; /* By driver id. */
};

struct poller {
    struct polls *polls;
    char driver_id[SUBJECT_SIZE];
    struct session *session;
    int64_t heard_ms, shows_offers_until_ms;
    struct car_sighting by_tracker;
    GQueue waiting; /* Of struct call, oldest first. */
};

/* It lasts as long as its stream. */
struct call {
    struct rpc_stream *stream;
    struct poller *poller; /* NULL once it waits no more. */
    GArray *refusals;
    int64_t due_ms, wait_past_version;
};

static void stop_waiting(struct call *call) {
    if (call->poller != NULL) {
        g_queue_remove(&call->poller->waiting, call);
        call->poller = NULL;
    }
}

static void finish(struct call *call, enum err err) {
    rpc_stream_finish(call->stream, err);
    stop_waiting(call);
}

static void answer(struct call *call) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__ReportLocationResponse response = FLAGFALL__V1__REPORT_LOCATION_RESPONSE__INIT;
    response.state = session_state(call->poller->session, &arena);
    struct car_sighting by_tracker = call->poller->by_tracker;
    if (clock_unix_ms() - by_tracker.seen_ms < CAR_FORGOTTEN_AFTER_MS) {
        response.tracker_location = wire_lat_lng(&arena, by_tracker.position);
    }
    response.n_ping_refusals = call->refusals->len;
    response.ping_refusals = arena_array(&arena, Flagfall__V1__PingRefusal *, call->refusals->len);
    for (size_t i = 0; i < call->refusals->len; i++) {
        response.ping_refusals[i] = &g_array_index(call->refusals, Flagfall__V1__PingRefusal, i);
    }
    rpc_stream_send(call->stream, &response);
    finish(call, ERR_OK);
}

static bool has_news(const struct call *call) {
    const struct session *session = call->poller->session;
    return session_is_ready(session) && session_driver(session)->version > call->wait_past_version;
}

static void on_state(void *context) {
    struct poller *poller = context;
    for (GList *link = poller->waiting.head, *next = NULL; link != NULL; link = next) {
        next = link->next;
        if (has_news(link->data)) {
            answer(link->data);
        }
    }
}

static void on_end(void *context, enum err err) {
    struct poller *poller = context;
    while (!g_queue_is_empty(&poller->waiting)) {
        finish(g_queue_peek_head(&poller->waiting), err);
    }
    g_hash_table_remove(poller->polls->pollers, poller->driver_id);
}

static struct poller *find_poller(struct polls *polls, const char *driver_id) {
    static const struct session_handlers handlers = {on_state, on_end};
    struct poller *poller = g_hash_table_lookup(polls->pollers, driver_id);
    if (poller == NULL) {
        poller = g_new0(struct poller, 1);
        poller->polls = polls;
        g_strlcpy(poller->driver_id, driver_id, SUBJECT_SIZE);
        poller->session = session_new(polls->gateway, driver_id, SESSION_POLLS, poller, &handlers);
        g_hash_table_insert(polls->pollers, poller->driver_id, poller);
    }
    return poller;
}

/* No call may be waiting on it. */
static void poller_free(void *value) {
    struct poller *poller = value;
    session_free(poller->session);
    g_free(poller);
}

/* The live ping goes first, because it shows how to place the backlog in time. */
static void take_pings(struct session *session, const Flagfall__V1__ReportLocationRequest *request,
                       GArray *refusals) {
    if (request->ping != NULL) {
        session_take_ping(session, request->ping, refusals);
    }
    if (request->backlog != NULL) {
        g_autoptr(GArray) entries = backlog_entries_new();
        intake_read_backlog(request->backlog, entries, refusals);
        session_take_backlog(session, entries, refusals);
    }
}

static enum err on_request(struct rpc_stream *stream, const void *message) {
    const Flagfall__V1__ReportLocationRequest *request = message;
    struct poller *poller = find_poller(rpc_stream_context(stream), rpc_stream_caller(stream)->subject);
    if (poller->waiting.length >= MAX_WAITING_CALLS) {
        return FAIL(ERR_EXHAUSTED, "OVERLOADED", "this driver already has %d calls waiting",
                    MAX_WAITING_CALLS);
    }
    poller->heard_ms = clock_unix_ms();
    poller->shows_offers_until_ms = request->shows_offers ? poller->heard_ms + SHOWS_OFFERS_FOR_MS : 0;
    struct call *call = g_new(struct call, 1);
    *call =
        (struct call){stream, poller, refusals_new(),
                      .wait_past_version = request->wait_past_version != 0 ? request->wait_past_version : -1};
    rpc_stream_set_data(stream, call);

    take_pings(poller->session, request, call->refusals);
    if (has_news(call)) {
        answer(call);
    } else {
        bool is_ready = session_is_ready(poller->session);
        call->due_ms =
            poller->heard_ms + (is_ready ? session_ping_interval_ms(poller->session) : WAIT_FOR_STATE_MS);
        g_queue_push_tail(&poller->waiting, call);
    }
    return ERR_OK;
}

static void on_close(struct rpc_stream *stream) {
    struct call *call = rpc_stream_data(stream);
    if (call != NULL) {
        stop_waiting(call);
        g_array_unref(call->refusals);
        g_free(call);
    }
}

static void end_overdue_calls(struct poller *poller, int64_t now_ms) {
    for (GList *link = poller->waiting.head, *next = NULL; link != NULL; link = next) {
        struct call *call = link->data;
        next = link->next;
        if (call->due_ms <= now_ms && session_is_ready(poller->session)) {
            answer(call);
        } else if (call->due_ms <= now_ms) {
            finish(call, session_not_ready());
        }
    }
}

struct app_news polls_news_of(const struct polls *polls, const char *driver_id) {
    const struct poller *poller = g_hash_table_lookup(polls->pollers, driver_id);
    return poller == NULL
               ? (struct app_news){0}
               : (struct app_news){session_last_good(poller->session).seen_ms, poller->shows_offers_until_ms};
}

void polls_tell_of_tracker(struct polls *polls, const char *driver_id, struct car_sighting fix) {
    struct poller *poller = g_hash_table_lookup(polls->pollers, driver_id);
    if (poller != NULL) {
        poller->by_tracker = fix;
    }
}

void polls_tick(struct polls *polls, int64_t now_ms) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, polls->pollers);
    for (struct poller *poller = NULL; g_hash_table_iter_next(&each, NULL, (void **)&poller);) {
        session_tick(poller->session, now_ms);
        end_overdue_calls(poller, now_ms);
        if (now_ms - poller->heard_ms > CAR_FORGOTTEN_AFTER_MS && g_queue_is_empty(&poller->waiting)) {
            g_hash_table_iter_remove(&each);
        }
    }
    metric_set(&polling_drivers, g_hash_table_size(polls->pollers));
}

struct polls *polls_new(struct gateway *gateway, struct rpc_server *server) {
    static const struct rpc_stream_handlers handlers = {.on_message = on_request, .on_close = on_close};
    static const struct rpc_method methods[] = {
        {"ReportLocation", ROLE_DRIVER, .stream = &handlers, .answers_once = true, .cut = BACKLOG_CUT},
        {0},
    };
    struct polls *polls = g_new(struct polls, 1);
    *polls = (struct polls){
        .gateway = gateway,
        .pollers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, poller_free),
    };
    rpc_server_add(
        server, &(struct rpc_routes){&flagfall__v1__location_service__descriptor, methods, .context = polls});
    return polls;
}

void polls_forget_all(struct polls *polls) {
    g_hash_table_remove_all(polls->pollers);
}

void polls_free(struct polls *polls) {
    g_hash_table_unref(polls->pollers);
    g_free(polls);
}
