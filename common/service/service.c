#include "common/service/service.h"

#include "common/base/doze.h"
#include "common/rpc/grpc_log.h"
#include "common/rpc/standard.h"
#include "common/runtime/health.h"
#include "common/runtime/libraries.h"
#include "common/service/monitor.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { STOP_POLL_US = 20000, USUAL_MAX_STRANGERS = 2000 };
enum { TRIM_PERIOD_S = 10, HEAP_SLACK_BYTES = 512 << 10 };

struct shared_settings {
    const char *listen, *metrics_listen;
    enum log_level log_level;
    struct server_tls_settings tls;
    struct verifier_settings users;
    struct quota_settings quotas;
    int64_t drain_ms, doze_after_ms;
};

#define FIELD(name) .offset = offsetof(struct shared_settings, name)
static const struct setting drain_rows[] = {
    {"drain-ms", SETTING_INTEGER, FIELD(drain_ms), .fallback = "10000", .min = 0, .max = 3600000,
     .help =
         "After SIGTERM, streams are ended one by one over this long, or at ten a second if that is sooner."},
    {0},
};

static struct shared_settings read_settings(const struct service_definition *definition,
                                            struct auth_settings *auth, int argc, char **argv) {
    const struct setting rows[] = {
        {"listen", SETTING_ADDRESS, FIELD(listen), .fallback = definition->listen,
         .help = "Where to serve gRPC."},
        {"metrics-listen", SETTING_ADDRESS, FIELD(metrics_listen), .fallback = definition->metrics_listen,
         .help = "Where to serve /metrics, /healthz and /readyz."},
        {"log-level", SETTING_CHOICE, FIELD(log_level), .fallback = "info", .choices = log_level_names,
         .help = "The least that is logged."},
        {"doze-after-ms", SETTING_INTEGER, FIELD(doze_after_ms), .fallback = "0", .max = 3600000,
         .help = "After this long with no work, it polls only every few seconds until work comes. For a "
                 "service that has no other replica. 0 is never."},
        {0},
    };
    struct shared_settings shared = {0};
    const struct setting_table shared_tables[] = {{.rows = rows, .values = &shared},
                                                  {.rows = server_tls_setting_rows, .values = &shared.tls},
                                                  {.rows = auth_setting_rows, .values = auth}};
    g_autoptr(GArray) tables = g_array_new(true, false, sizeof(struct setting_table));
    g_array_append_vals(tables, shared_tables, G_N_ELEMENTS(shared_tables));
    if (definition->serves_users) {
        const struct setting_table for_users[] = {{.rows = verifier_setting_rows, .values = &shared.users},
                                                  {.rows = quota_setting_rows, .values = &shared.quotas},
                                                  {.rows = drain_rows, .values = &shared}};
        g_array_append_vals(tables, for_users, G_N_ELEMENTS(for_users));
    }
    for (const struct setting_table *table = definition->tables; table->rows != NULL; table++) {
        g_array_append_vals(tables, table, 1);
    }

    g_autofree char *program = g_path_get_basename(argv[0]);
    g_autofree char *usage = g_strdup_printf("usage: %s [flags]\n\n%s", program, definition->summary);
    struct command_line line = {.usage = usage, .tables = (const struct setting_table *)tables->data};
    settings_parse_or_exit(&line, program, argc, argv);
    /* The secret comes last, since deploy/check stops a program with a short one, to hear its other refusals.
     */
    if (server_tls_check_address(&shared.tls, shared.listen) != ERR_OK ||
        auth_check_settings(auth) != ERR_OK) {
        fprintf(stderr, "%s: %s.\n", program, err_message());
        exit(2);
    }
    return shared;
}

static sigset_t stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

static void on_libevent_log(int severity, const char *text) {
    static const enum log_level levels[] = {[EVENT_LOG_DEBUG] = LOG_LEVEL_DEBUG,
                                            [EVENT_LOG_MSG] = LOG_LEVEL_DEBUG,
                                            [EVENT_LOG_WARN] = LOG_LEVEL_WARN,
                                            [EVENT_LOG_ERR] = LOG_LEVEL_ERROR};
    log_library(levels[severity], "libevent", "", text);
}

static void prepare_process(void) {
    log_capture_libraries();
    grpc_log_capture();
    event_set_log_callback(on_libevent_log);

    /* Every thread inherits the mask, so a stop signal waits for service_run. */
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    /* A connection is a descriptor, and the usual soft limit is about a thousand. */
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }

    /* Left alone, both rise with the largest block ever freed, and trimming spares the ends of the heaps. */
    mallopt(M_TRIM_THRESHOLD, HEAP_SLACK_BYTES);
    mallopt(M_MMAP_THRESHOLD, HEAP_SLACK_BYTES);
}

static enum err load_keys(struct service *service, const struct shared_settings *shared, bool serves_users) {
    TRY(server_tls_new(&shared->tls, &service->tls));
    return verifier_new(&service->auth, serves_users ? &shared->users : NULL, &service->verifier);
}

struct service *service_new(const struct service_definition *definition, int argc, char **argv) {
    struct auth_settings auth = {0};
    struct shared_settings shared = read_settings(definition, &auth, argc, argv);
    log_configure(definition->name, shared.log_level);
    doze_after(shared.doze_after_ms);
    prepare_process();

    struct service *service = g_new(struct service, 1);
    *service = (struct service){
        .auth = auth,
        .loop = loop_new(),
        .listen = shared.listen,
        .metrics_listen = shared.metrics_listen,
        .drain_ms = shared.drain_ms,
    };
    enum err err = load_keys(service, &shared, definition->serves_users);
    if (err != ERR_OK) {
        exit(service_exit(service, err));
    }
    service->server =
        rpc_server_new(service->loop, service->verifier, service->tls,
                       MAX(definition->max_strangers, USUAL_MAX_STRANGERS), definition->options);
    service->health = health_service_new(service->server, service->loop);
    service->reflection = reflection_new(service->server);
    if (definition->serves_users) {
        rpc_server_set_quotas(service->server, &shared.quotas);
    }
    return service;
}

static void on_stop_signal(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *events) {
    event_base_loopbreak(events);
}

static void run_until_signalled(struct event_base *events) {
    sigset_t signals = stop_signals();
    int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    event_base_once(events, fd, EV_READ, on_stop_signal, events, NULL);
    event_base_dispatch(events);
    close(fd);
}

/* The monitor goes on answering meanwhile. */
static void drain(struct service *service, struct event_base *events) {
    health_begin_shutdown();
    rpc_server_begin_stop(service->server, service->drain_ms);
    while (!rpc_server_has_stopped(service->server)) {
        event_base_loopexit(events, &(struct timeval){.tv_usec = STOP_POLL_US});
        event_base_dispatch(events);
    }
}

/* malloc has many heaps, and each would keep the pages of the worst backlog that it ever held. */
static void trim_heaps(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what,
                       G_GNUC_UNUSED void *context) {
    malloc_trim(0);
}

static enum err serve(struct service *service, struct event_base *events) {
    struct monitor *monitor = NULL;
    TRY(rpc_server_start(service->server, service->listen));
    TRY(monitor_listen(events, service->metrics_listen, &monitor));
    log_info("listening", LOG_TEXT("address", service->listen), LOG_TEXT("metrics", service->metrics_listen),
             LOG_TEXT("version", FLAGFALL_VERSION));
    run_until_signalled(events);
    log_info("stopping");
    drain(service, events);
    monitor_free(monitor);
    return ERR_OK;
}

enum err service_run(struct service *service) {
    struct event_base *events = event_base_new();
    struct event *trimming = event_new(events, -1, EV_PERSIST, trim_heaps, NULL);
    event_add(trimming, &(struct timeval){.tv_sec = TRIM_PERIOD_S});
    enum err err = serve(service, events);
    event_free(trimming);
    event_base_free(events);
    rpc_server_stop(service->server);
    return err;
}

int service_exit(struct service *service, enum err err) {
    if (err == ERR_OK) {
        log_info("stopped");
    } else {
        log_error("cannot run", LOG_ERROR);
    }
    loop_stop(service->loop);
    rpc_server_free(service->server);
    g_clear_pointer(&service->health, health_service_free);
    g_clear_pointer(&service->reflection, reflection_free);
    loop_free(service->loop);
    verifier_free(service->verifier);
    server_tls_free(service->tls);
    g_free(service);
    return err == ERR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
