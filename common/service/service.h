/* What the four services share: settings, logs, a loop, a gRPC server, the metrics endpoint and shutdown.
 *
 *     struct service *service = service_new(&definition, argc, argv);
 *     ...make the parts, and add their routes to service->server...
 *     enum err err = service_run(service);
 *     ...stop the parts' own threads...
 *     loop_stop(service->loop);
 *     ...free the parts...
 *     return service_exit(service, err);
 */
#pragma once

#include "common/auth/auth.h"
#include "common/rpc/server.h"
#include "common/runtime/settings.h"

struct service_definition {
    const char *name;
    const char *summary;                 /* One line, for --help. */
    const char *listen, *metrics_listen; /* The fallbacks of those two settings. */
    const struct setting_table *tables;  /* The service's own. Ends at a table without rows. */
    bool serves_users;                   /* Only then does it have settings for users' tokens and quotas. */
    size_t max_strangers;                /* As in rpc_server_new, if it needs more than the usual. */
    const grpc_channel_args *options;    /* As in rpc_server_new. */
};

struct service {
    struct auth_settings auth;
    struct verifier *verifier;
    struct server_tls *tls;
    struct loop *loop;
    struct rpc_server *server;
    struct health_service *health;
    struct reflection *reflection;
    const char *listen, *metrics_listen;
    int64_t drain_ms;
};

/* First thing in main(), before any thread starts. Exits on --help, a bad setting or a bad key file. */
struct service *service_new(const struct service_definition *definition, int argc, char **argv);
/* Serves until SIGTERM or SIGINT, then drains the gRPC server. Fails if an address cannot be had. */
MUST_USE enum err service_run(struct service *service);
/* Logs `err` if it is a failure, frees the service, and returns main()'s exit status. */
int service_exit(struct service *service, enum err err);
