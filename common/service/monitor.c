#include "common/service/monitor.h"

#include "common/base/address.h"
#include "common/rpc/connections.h"
#include "common/runtime/health.h"
#include "common/runtime/metrics.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <malloc.h>

enum { MAX_REQUEST_BYTES = 16 << 10, IDLE_TIMEOUT_S = 120, MAX_CONNECTIONS = 128 };

METRIC(GAUGE, heap_bytes, "What the process has allocated and not freed. malloc may keep more.");

struct monitor {
    struct evhttp *http;
    struct connections *connections;
    GPtrArray *arrivals; /* Of struct bufferevent, each held. */
    struct event *on_arrival;
};

static void reply(struct evhttp_request *request, int status, const char *body) {
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      "text/plain; version=0.0.4; charset=utf-8");
    evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    evhttp_send_reply(request, status, NULL, NULL);
}

static void on_metrics(struct evhttp_request *request, G_GNUC_UNUSED void *context) {
    g_autoptr(GString) body = g_string_new(NULL);
    struct mallinfo2 heap = mallinfo2();
    metric_set(&heap_bytes, (int64_t)(heap.uordblks + heap.hblkhd));
    metrics_render(body);
    reply(request, HTTP_OK, body->str);
}

static void on_alive(struct evhttp_request *request, G_GNUC_UNUSED void *context) {
    reply(request, HTTP_OK, "alive\n");
}

static void on_ready(struct evhttp_request *request, G_GNUC_UNUSED void *context) {
    g_autoptr(GString) body = g_string_new(NULL);
    bool ready = health_describe(body);
    if (ready && !health_is_serving()) {
        g_string_append(body, "shutting down\n");
        ready = false;
    }
    reply(request, ready ? HTTP_OK : HTTP_SERVUNAVAIL, body->str);
}

static void count_arrivals(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *context) {
    struct monitor *monitor = context;
    connections_sweep(monitor->connections);
    for (size_t i = 0; i < monitor->arrivals->len; i++) {
        connections_add(monitor->connections, bufferevent_getfd(monitor->arrivals->pdata[i]));
    }
    g_ptr_array_set_size(monitor->arrivals, 0);
}

static void release(void *connection) {
    bufferevent_decref(connection);
}

/* libevent gives it its socket after this returns. */
static struct bufferevent *connection_new(struct event_base *events, void *context) {
    struct monitor *monitor = context;
    struct bufferevent *connection = bufferevent_socket_new(events, -1, 0);
    /* Or a client that sends requests and reads no answer would have them all kept. */
    bufferevent_setwatermark(connection, EV_READ, 0, (size_t)2 * MAX_REQUEST_BYTES);
    bufferevent_incref(connection);
    g_ptr_array_add(monitor->arrivals, connection);
    event_active(monitor->on_arrival, 0, 0);
    return connection;
}

enum err monitor_listen(struct event_base *events, const char *address, struct monitor **out) {
    struct address parsed;
    TRY(address_parse(address, &parsed));

    struct evhttp *http = evhttp_new(events);
    struct monitor *monitor = g_new(struct monitor, 1);
    *monitor =
        (struct monitor){http, connections_new(MAX_CONNECTIONS), g_ptr_array_new_with_free_func(release),
                         event_new(events, -1, 0, count_arrivals, monitor)};
    evhttp_set_bevcb(http, connection_new, monitor);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(http, MAX_REQUEST_BYTES);
    evhttp_set_max_body_size(http, MAX_REQUEST_BYTES);
    evhttp_set_timeout(http, IDLE_TIMEOUT_S);
    evhttp_set_cb(http, "/metrics", on_metrics, NULL);
    evhttp_set_cb(http, "/healthz", on_alive, NULL);
    evhttp_set_cb(http, "/readyz", on_ready, NULL);
    if (evhttp_bind_socket(http, parsed.host, (uint16_t)parsed.port) != 0) {
        enum err err = FAIL(ERR_UNAVAILABLE, "CANNOT_LISTEN", "cannot serve metrics on %s: %s", address,
                            g_strerror(errno));
        monitor_free(monitor);
        return err;
    }
    *out = monitor;
    return ERR_OK;
}

void monitor_free(struct monitor *monitor) {
    event_free(monitor->on_arrival);
    g_ptr_array_unref(monitor->arrivals);
    evhttp_free(monitor->http);
    connections_free(monitor->connections);
    g_free(monitor);
}
