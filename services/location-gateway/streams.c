#include "services/location-gateway/streams.h"

#include "common/base/agenda.h"
#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/runtime/metrics.h"
#include "services/location-gateway/intake.h"
#include "services/location-gateway/session.h"

METRIC(GAUGE, driver_streams, "Drivers who hold a stream to this gateway.");

enum {
    /* How long a backlog waits for the live ping that shows how wrong the phone's clock is. */
    WAIT_FOR_CLOCK_MS = 5000,
    /* A stream that falls silent while it waits for its epoch may have been abandoned. If it got one later,
     * it would oust the stream that the phone has opened since. */
    UNREADY_SILENCE_MS = 10000,
};

struct streams {
    struct gateway *gateway;
    GHashTable *connections; /* Each driver's newest, by id. */
    struct agenda agenda;    /* Of the same. */
};

struct connection {
    struct streams *streams;
    struct rpc_stream *stream;
    struct session *session; /* NULL once it has been closed. */
    struct appointment next_tick;
    int64_t heard_ms;
    bool half_closed;
    GArray *refusals; /* They wait for the first state, which comes before all else. */
    GArray *backlog;  /* Of struct backlog_entry, or NULL. It waits for the clock. */
    int64_t backlog_due_ms;
};

/* After anything that can give it work. One that waits for its state or its clock gets every tick. */
static void schedule_tick(struct connection *connection) {
    bool waits = !session_is_ready(connection->session) || connection->backlog != NULL;
    appointment_move(&connection->next_tick, waits ? 0 : session_due_ms(connection->session));
}

static void send_refusals(struct connection *connection) {
    if (connection->refusals->len == 0 || !session_is_ready(connection->session)) {
        return;
    }
    g_autoptr(GArray) refusals = connection->refusals;
    connection->refusals = refusals_new();
    Flagfall__V1__ConnectResponse response = FLAGFALL__V1__CONNECT_RESPONSE__INIT;
    response.kind_case = FLAGFALL__V1__CONNECT_RESPONSE__KIND_PING_REFUSAL;
    for (size_t i = 0; i < refusals->len; i++) {
        response.ping_refusal = &g_array_index(refusals, Flagfall__V1__PingRefusal, i);
        rpc_stream_send(connection->stream, &response);
    }
}

static void release_backlog(struct connection *connection) {
    if (connection->backlog != NULL) {
        session_take_backlog(connection->session, connection->backlog, connection->refusals);
        g_clear_pointer(&connection->backlog, g_array_unref);
        send_refusals(connection);
    }
}

static void hold_backlog(struct connection *connection, const Flagfall__V1__Backlog *backlog) {
    if (connection->backlog == NULL) {
        connection->backlog = backlog_entries_new();
        connection->backlog_due_ms = clock_unix_ms() + WAIT_FOR_CLOCK_MS;
    }
    intake_read_backlog(backlog, connection->backlog, connection->refusals);
    if (connection->backlog->len > BACKLOG_MAX_PINGS) {
        release_backlog(connection);
    }
}

static void close_session(struct connection *connection) {
    if (connection->session != NULL) {
        release_backlog(connection);
        g_clear_pointer(&connection->session, session_free);
        appointment_cancel(&connection->next_tick);
        g_hash_table_remove(connection->streams->connections, rpc_stream_caller(connection->stream)->subject);
    }
}

static void on_end(void *context, enum err err) {
    struct connection *connection = context;
    rpc_stream_finish(connection->stream, err);
    if (err == ERR_DENIED) {
        g_clear_pointer(&connection->backlog, g_array_unref);
    }
    close_session(connection);
}

static void finish_if_done(struct connection *connection) {
    if (connection->half_closed && session_is_ready(connection->session)) {
        rpc_stream_finish(connection->stream, ERR_OK);
    }
}

static void on_state(void *context) {
    struct connection *connection = context;
    g_auto(Arena) arena = {0};
    Flagfall__V1__ConnectResponse response = FLAGFALL__V1__CONNECT_RESPONSE__INIT;
    response.kind_case = FLAGFALL__V1__CONNECT_RESPONSE__KIND_STATE;
    response.state = session_state(connection->session, &arena);
    rpc_stream_send(connection->stream, &response);
    send_refusals(connection);
    schedule_tick(connection);
    finish_if_done(connection);
}

static enum err on_open(struct rpc_stream *stream) {
    static const struct session_handlers handlers = {on_state, on_end};
    struct streams *streams = rpc_stream_context(stream);
    const char *driver_id = rpc_stream_caller(stream)->subject;

    struct connection *older = g_hash_table_lookup(streams->connections, driver_id);
    if (older != NULL) {
        rpc_stream_finish(older->stream, session_replaced());
        close_session(older);
    }
    if (g_hash_table_size(streams->connections) >= streams->gateway->max_streams) {
        return FAIL(ERR_EXHAUSTED, "GATEWAY_FULL",
                    "this gateway holds %u streams, which is its limit: try another, on a new connection",
                    g_hash_table_size(streams->connections));
    }
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .streams = streams,
        .stream = stream,
        .session = session_new(streams->gateway, driver_id, SESSION_STREAMS, connection, &handlers),
        .heard_ms = clock_unix_ms(),
        .refusals = refusals_new(),
    };
    g_hash_table_insert(streams->connections, (char *)driver_id, connection);
    agenda_add(&streams->agenda, &connection->next_tick, connection);
    rpc_stream_set_data(stream, connection);
    return ERR_OK;
}

static enum err on_message(struct rpc_stream *stream, const void *message) {
    struct connection *connection = rpc_stream_data(stream);
    const Flagfall__V1__ConnectRequest *request = message;
    connection->heard_ms = clock_unix_ms();
    switch (request->kind_case) {
    case FLAGFALL__V1__CONNECT_REQUEST__KIND_PING:
        session_take_ping(connection->session, request->ping, connection->refusals);
        break;
    case FLAGFALL__V1__CONNECT_REQUEST__KIND_BACKLOG: hold_backlog(connection, request->backlog); break;
    case FLAGFALL__V1__CONNECT_REQUEST__KIND_OFFER_RECEIPT:
        session_take_receipt(connection->session, request->offer_receipt->offer_id);
        break;
    default: break; /* From an app that is newer than this gateway. */
    }
    if (session_knows_clock(connection->session)) {
        release_backlog(connection);
    }
    send_refusals(connection);
    schedule_tick(connection);
    return ERR_OK;
}

static void on_half_close(struct rpc_stream *stream) {
    struct connection *connection = rpc_stream_data(stream);
    connection->half_closed = true;
    release_backlog(connection);
    finish_if_done(connection);
}

static void on_close(struct rpc_stream *stream) {
    struct connection *connection = rpc_stream_data(stream);
    if (connection != NULL) {
        close_session(connection);
        g_array_unref(connection->refusals);
        g_free(connection);
    }
}

static void tick(void *owner, int64_t now_ms) {
    struct connection *connection = owner;
    session_tick(connection->session, now_ms);
    if (now_ms >= connection->backlog_due_ms) {
        release_backlog(connection);
    }
    if (!session_is_ready(connection->session) && now_ms - connection->heard_ms > UNREADY_SILENCE_MS) {
        rpc_stream_finish(connection->stream, session_not_ready());
    }
    schedule_tick(connection);
}

void streams_tick(struct streams *streams, int64_t now_ms) {
    if (g_hash_table_size(streams->connections) > 0) {
        doze_stir();
    }
    agenda_visit(&streams->agenda, now_ms, tick);
    metric_set(&driver_streams, g_hash_table_size(streams->connections));
}

struct streams *streams_new(struct gateway *gateway, struct rpc_server *server) {
    static const struct rpc_stream_handlers handlers = {on_open, on_message, on_half_close, on_close};
    static const struct rpc_method methods[] = {
        {"Connect", ROLE_DRIVER, .stream = &handlers, .streams_requests = true, .cut = BACKLOG_CUT},
        {0},
    };
    struct streams *streams = g_new(struct streams, 1);
    *streams = (struct streams){.gateway = gateway, .connections = g_hash_table_new(g_str_hash, g_str_equal)};
    rpc_server_add(server, &(struct rpc_routes){&flagfall__v1__location_service__descriptor, methods,
                                                .context = streams});
    return streams;
}

void streams_free(struct streams *streams) {
    g_hash_table_unref(streams->connections);
    agenda_clear(&streams->agenda);
    g_free(streams);
}
