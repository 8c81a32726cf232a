/* gRPC's C++ API would replace little of this folder. Its callback form runs handlers on gRPC's own
 * threads, whereas a ping is cheap here because one thread reads the sockets and runs the handlers. Its
 * queue form would keep the loop. Neither offers tokens, quotas, draining or batching. That is from
 * reading the API: no C++ version has been measured. */
#include "common/rpc/server.h"

#include "common/base/doze.h"
#include "common/rpc/accept_hook.h"
#include "common/rpc/blocking.h"
#include "common/rpc/call_log.h"
#include "common/rpc/drain.h"
#include "common/rpc/options.h"
#include "common/rpc/tokenless.h"

#include <assert.h>
#include <grpc/credentials.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    ACCEPTOR_COUNT = 32,
    SWEEP_PERIOD_MS = 1000,
    CONNECTION_SWEEP_PERIOD_MS = 200,
    DRAIN_PERIOD_MS = 50,
};

/* A standing request to gRPC for the next call. */
struct acceptor {
    struct rpc_server *server;
    struct loop_completion accepted;
    grpc_call *call;
    grpc_call_details details;
    grpc_metadata_array headers;
};

struct rpc_server {
    grpc_server *grpc;
    struct verifier *verifier;
    struct server_tls *tls;
    struct quotas *quotas; /* May be NULL. */
    GHashTable *routes;    /* From "/package.Service/Method" to a struct route_entry. */
    GHashTable *batchers;  /* By pool. */
    GPtrArray *services;

    struct acceptor acceptors[ACCEPTOR_COUNT];
    struct stream_set open;

    bool started, stop_begun; /* The owner's. The rest is the loop's. */
    bool stopping, shut_down;
    int64_t drain_ms;
    struct drain drain;
    struct loop_completion shutdown;
    sem_t stopped;
};

/* A pool's methods share one, since they mostly ask for the same things. */
static struct batcher *batcher_of(struct rpc_server *server, struct pool *pool) {
    if (!g_hash_table_contains(server->batchers, pool)) {
        g_hash_table_insert(server->batchers, pool, batcher_new(pool, blocking_run_batch));
    }
    return g_hash_table_lookup(server->batchers, pool);
}

void rpc_server_add(struct rpc_server *server, const struct rpc_routes *routes) {
    const char *service = routes->service->name;
    if (!g_ptr_array_find(server->services, service, NULL)) {
        g_ptr_array_add(server->services, (char *)service);
    }
    for (const struct rpc_method *method = routes->methods; method->name != NULL; method++) {
        struct route_entry route = {
            .method = method,
            .types = protobuf_c_service_descriptor_get_method_by_name(routes->service, method->name),
            .handlers = method->stream != NULL ? method->stream : &blocking_handlers,
            .context = routes->context,
            .pool = routes->pool,
            .batcher = method->is_shared ? batcher_of(server, routes->pool) : NULL,
            .gate = routes->gate,
        };
        assert(route.types != NULL && (method->stream != NULL || method->blocking != NULL));
        g_hash_table_insert(server->routes, g_strdup_printf("/%s/%s", service, method->name),
                            g_memdup2(&route, sizeof route));
    }
}

GPtrArray *rpc_server_services(const struct rpc_server *server) {
    return server->services;
}

void rpc_server_set_quotas(struct rpc_server *server, const struct quota_settings *settings) {
    server->quotas = quotas_new(settings);
    connections_set_rate(server->open.connections, settings->calls_per_second);
}

static enum err identify(const struct acceptor *acceptor, struct identity *caller) {
    static const char scheme[] = "Bearer ";
    g_auto(Arena) arena = {0};
    const grpc_slice *header = header_find(&acceptor->headers, "authorization");
    const char *credentials = header == NULL ? "" : slice_text(&arena, *header);
    if (g_ascii_strncasecmp(credentials, scheme, strlen(scheme)) != 0) {
        return FAIL(ERR_UNAUTHENTICATED, "TOKEN_MISSING", "send the header `authorization: Bearer <token>`");
    }
    return verifier_check(acceptor->server->verifier, credentials + strlen(scheme), caller);
}

static enum err authorize(const struct acceptor *acceptor, const struct rpc_method *method,
                          const struct identity *caller) {
    if ((method->roles & caller->role) == 0) {
        return FAIL(ERR_DENIED, "ROLE_NOT_ALLOWED", "the role %s may not call %s", role_name(caller->role),
                    method->name);
    }
    if ((caller->role & SERVICE_ROLES) != 0) {
        TRY(server_tls_check_client(acceptor->server->tls, acceptor->call));
    }
    return ERR_OK;
}

static enum err admit(const struct acceptor *acceptor, struct rpc_stream *stream) {
    if (acceptor->server->stopping) {
        return drain_refusal();
    }
    struct failure token = failure_capture(identify(acceptor, &stream->caller));
    tokenless_note_call(stream);
    if (acceptor->server->quotas != NULL) {
        TRY(quotas_begin_call(acceptor->server->quotas, &stream->caller, &stream->quota));
    }
    g_auto(Arena) arena = {0};
    const char *path = slice_text(&arena, acceptor->details.method);
    const struct route_entry *route = g_hash_table_lookup(acceptor->server->routes, path);
    if (route == NULL) {
        return FAIL(ERR_UNIMPLEMENTED, "UNKNOWN_METHOD", "this server does not serve %s", path);
    }
    if (route->method->roles != ROLE_NONE) {
        TRY(failure_raise(&token));
        TRY(authorize(acceptor, route->method, &stream->caller));
    } else if (token.err != ERR_OK) {
        struct rpc_stream *ousted = tokenless_make_room(stream);
        if (ousted != NULL) {
            rpc_stream_finish(ousted, tokenless_refusal());
        }
    }
    if (!route->method->is_routine) {
        doze_stir();
    }
    const grpc_slice *key = header_find(&acceptor->headers, "idempotency-key");
    stream->idempotency_key = key == NULL ? NULL : g_strdup(slice_text(&arena, *key));
    stream_open(stream, route);
    return ERR_OK;
}

static void accept_next(struct acceptor *acceptor) {
    struct rpc_server *server = acceptor->server;
    grpc_completion_queue *queue = loop_queue(server->open.loop);
    grpc_call_details_init(&acceptor->details);
    grpc_metadata_array_init(&acceptor->headers);
    grpc_call_error error =
        grpc_server_request_call(server->grpc, &acceptor->call, &acceptor->details, &acceptor->headers, queue,
                                 queue, loop_expect(server->open.loop, &acceptor->accepted));
    assert(error == GRPC_CALL_OK);
}

static void on_accepted(void *owner, bool succeeded) {
    struct acceptor *acceptor = owner;
    if (succeeded) {
        struct rpc_stream *stream = stream_new(&acceptor->server->open, acceptor->call);
        call_log_read_id(stream, &acceptor->headers);
        enum err err = admit(acceptor, stream);
        if (err != ERR_OK) {
            rpc_stream_finish(stream, err);
        }
    }
    grpc_call_details_destroy(&acceptor->details);
    grpc_metadata_array_destroy(&acceptor->headers);
    if (!acceptor->server->stopping) {
        accept_next(acceptor);
    }
}

static void begin_accepting(void *context) {
    struct rpc_server *server = context;
    for (size_t i = 0; i < ACCEPTOR_COUNT; i++) {
        struct acceptor *acceptor = &server->acceptors[i];
        *acceptor = (struct acceptor){.server = server, .accepted = {on_accepted, acceptor}};
        accept_next(acceptor);
    }
}

static void sweep(void *context) {
    struct rpc_server *server = context;
    stream_set_sweep(&server->open);
    if (server->quotas != NULL) {
        quotas_sweep(server->quotas);
    }
}

static void finish_ended_sessions(void *context) {
    struct rpc_server *server = context;
    for (GList *link = server->open.streams.head; link != NULL; link = link->next) {
        struct rpc_stream *stream = link->data;
        enum err err = verifier_check_session(server->verifier, stream->caller.session_id);
        if (err != ERR_OK && !stream->working) {
            rpc_stream_finish(stream, err);
        }
    }
}

void rpc_server_end_sessions(struct rpc_server *server, char *const *session_ids, size_t count) {
    verifier_set_ended_sessions(server->verifier, session_ids, count);
    loop_run(server->open.loop, finish_ended_sessions, server);
}

static void sweep_connections(void *connections) {
    connections_sweep(connections);
}

enum err rpc_server_start(struct rpc_server *server, const char *address) {
    grpc_server_credentials *credentials = server_tls_credentials(server->tls);
    int port = grpc_server_add_http2_port(server->grpc, address, credentials);
    grpc_server_credentials_release(credentials);
    if (port == 0) {
        return FAIL(ERR_UNAVAILABLE, "CANNOT_LISTEN",
                    "cannot listen on %s: it is in use, or not this machine's", address);
    }
    grpc_server_start(server->grpc);
    server->started = true;
    loop_run(server->open.loop, begin_accepting, server);
    loop_every(server->open.loop, SWEEP_PERIOD_MS, sweep, server);
    loop_every(server->open.loop, CONNECTION_SWEEP_PERIOD_MS, sweep_connections, server->open.connections);
    return ERR_OK;
}

/* Stopping takes two things, in either order: our calls all end, and gRPC closes its connections. */
static void continue_stopping(void *owner, G_GNUC_UNUSED bool succeeded) {
    struct rpc_server *server = owner;
    if (!server->stopping || !g_queue_is_empty(&server->open.streams)) {
        return;
    }
    if (server->shut_down) {
        sem_post(&server->stopped);
    } else {
        grpc_server_cancel_all_calls(server->grpc); /* Or it waits for idle clients to say goodbye. */
    }
}

static void on_shut_down(void *owner, bool succeeded) {
    struct rpc_server *server = owner;
    server->shut_down = true;
    continue_stopping(server, succeeded);
}

static void continue_draining(void *drain) {
    drain_continue(drain);
}

/* gRPC closes the port and tells clients to connect elsewhere, but lets the calls that are open go on. */
static void begin_stopping(void *context) {
    struct rpc_server *server = context;
    server->stopping = true;
    grpc_server_shutdown_and_notify(server->grpc, loop_queue(server->open.loop),
                                    loop_expect(server->open.loop, &server->shutdown));
    server->drain = drain_begin(&server->open, server->drain_ms);
    drain_continue(&server->drain);
    doze_after(0); /* A stir would begin checks, and the stop would have to wait for them. */
    loop_every(server->open.loop, DRAIN_PERIOD_MS, continue_draining, &server->drain);
    continue_stopping(server, true);
}

void rpc_server_begin_stop(struct rpc_server *server, int64_t drain_ms) {
    if (server->started && !server->stop_begun) {
        server->stop_begun = true;
        server->drain_ms = drain_ms;
        loop_post(server->open.loop, begin_stopping, server);
    }
}

bool rpc_server_has_stopped(struct rpc_server *server) {
    int posts = 0;
    sem_getvalue(&server->stopped, &posts);
    return !server->started || posts > 0;
}

void rpc_server_stop(struct rpc_server *server) {
    rpc_server_begin_stop(server, 0);
    if (server->started) {
        TEMP_FAILURE_RETRY(sem_wait(&server->stopped));
        server->started = false;
    }
}

struct rpc_server *rpc_server_new(struct loop *loop, struct verifier *verifier, struct server_tls *tls,
                                  size_t max_strangers, const grpc_channel_args *options) {
    struct connections *connections = connections_new(MIN(max_strangers, (size_t)sysconf(_SC_OPEN_MAX) / 2));
    struct rpc_server *server = g_new(struct rpc_server, 1);
    *server = (struct rpc_server){
        .grpc = accept_hook_server_create(options != NULL ? options : &server_options, connections),
        .verifier = verifier,
        .tls = tls,
        .routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .batchers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)batcher_free),
        .services = g_ptr_array_new(),
        .open = {.loop = loop,
                 .emptied = {continue_stopping, server},
                 .connections = connections,
                 .tokenless = lobby_new()},
        .shutdown = {on_shut_down, server},
    };
    sem_init(&server->stopped, 0, 0);
    grpc_server_register_completion_queue(server->grpc, loop_queue(loop), NULL);
    return server;
}

void rpc_server_free(struct rpc_server *server) {
    if (server == NULL) {
        return;
    }
    grpc_server_destroy(server->grpc);
    agenda_clear(&server->open.sweeps);
    connections_free(server->open.connections);
    lobby_free(server->open.tokenless);
    quotas_free(server->quotas);
    g_hash_table_unref(server->routes);
    g_hash_table_unref(server->batchers);
    g_ptr_array_unref(server->services);
    sem_destroy(&server->stopped);
    g_free(server);
}
