#include "common/rpc/standard.h"
#include "common/runtime/health.h"

#include <flagfall/internal/v1/peer_service.pb-c.h>
#include <grpc/health/v1/health.pb-c.h>

enum { WATCH_PERIOD_MS = 500 };

#define STATUS(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

struct health_service {
    GPtrArray *services;
    GHashTable *watchers;
    bool serving; /* As the watchers were last told. */
};

static void send_status(struct rpc_stream *stream,
                        Grpc__Health__V1__HealthCheckResponse__ServingStatus status) {
    Grpc__Health__V1__HealthCheckResponse response = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = status;
    rpc_stream_send(stream, &response);
}

static bool is_known(const struct health_service *health,
                     const Grpc__Health__V1__HealthCheckRequest *request) {
    return *request->service == '\0' ||
           g_ptr_array_find_with_equal_func(health->services, request->service, g_str_equal, NULL);
}

static enum err check(struct rpc_stream *stream, const void *request) {
    if (!is_known(rpc_stream_context(stream), request)) {
        return FAIL(ERR_NOT_FOUND, "UNKNOWN_SERVICE", "this server has no such service");
    }
    send_status(stream, health_is_serving() ? STATUS(SERVING) : STATUS(NOT_SERVING));
    rpc_stream_finish(stream, ERR_OK);
    return ERR_OK;
}

static enum err greet(struct rpc_stream *stream, G_GNUC_UNUSED const void *request) {
    Flagfall__Internal__V1__GreetResponse response = FLAGFALL__INTERNAL__V1__GREET_RESPONSE__INIT;
    response.serving = health_is_serving();
    rpc_stream_send(stream, &response);
    rpc_stream_finish(stream, ERR_OK);
    return ERR_OK;
}

static void tell_watchers(void *context) {
    struct health_service *health = context;
    if (health->serving == health_is_serving()) {
        return;
    }
    health->serving = !health->serving;
    GHashTableIter watchers;
    g_hash_table_iter_init(&watchers, health->watchers);
    for (void *stream = NULL; g_hash_table_iter_next(&watchers, &stream, NULL);) {
        send_status(stream, health->serving ? STATUS(SERVING) : STATUS(NOT_SERVING));
    }
}

static enum err watch(struct rpc_stream *stream, const void *request) {
    struct health_service *health = rpc_stream_context(stream);
    if (!is_known(health, request)) {
        send_status(stream, STATUS(SERVICE_UNKNOWN));
        return ERR_OK;
    }
    tell_watchers(health);
    g_hash_table_add(health->watchers, stream);
    send_status(stream, health->serving ? STATUS(SERVING) : STATUS(NOT_SERVING));
    return ERR_OK;
}

static void stop_watching(struct rpc_stream *stream) {
    struct health_service *health = rpc_stream_context(stream);
    g_hash_table_remove(health->watchers, stream);
}

static const struct rpc_stream_handlers check_handlers = {.on_message = check};
static const struct rpc_stream_handlers watch_handlers = {.on_message = watch, .on_close = stop_watching};
static const struct rpc_method methods[] = {
    {"Check", .stream = &check_handlers, .answers_once = true, .is_routine = true},
    {"Watch", .stream = &watch_handlers, .is_routine = true},
    {0},
};
static const struct rpc_stream_handlers greet_handlers = {.on_message = greet};
static const struct rpc_method peer_methods[] = {
    {"Greet", SERVICE_ROLES, .stream = &greet_handlers, .answers_once = true, .is_routine = true},
    {0},
};

struct health_service *health_service_new(struct rpc_server *server, struct loop *loop) {
    struct health_service *health = g_new(struct health_service, 1);
    *health = (struct health_service){rpc_server_services(server), .watchers = g_hash_table_new(NULL, NULL)};
    rpc_server_add(server,
                   &(struct rpc_routes){&grpc__health__v1__health__descriptor, methods, .context = health});
    rpc_server_add(server, &(struct rpc_routes){&flagfall__internal__v1__peer_service__descriptor,
                                                .methods = peer_methods});
    loop_every(loop, WATCH_PERIOD_MS, tell_watchers, health);
    return health;
}

void health_service_free(struct health_service *health) {
    g_hash_table_unref(health->watchers);
    g_free(health);
}
