/* The local stack: PostgreSQL, Redis, Kafka, OSRM, flagfall-http and the services, with all state under one
 * folder.
 *
 * These calls block while the launcher in deploy/local does the work. Make them from the main thread. The
 * launcher writes its progress, and the log of whatever failed, to standard error. SIGINT, SIGTERM and SIGHUP
 * make a start fail and stop what it had started, and only then reach this process. */
#pragma once

#include "common/auth/verifier.h"
#include "common/base/err.h"
#include "domain/tracking/point.h"

#include <glib.h>
#include <jansson.h>

enum stack_router { STACK_ROUTER_UNCHANGED, STACK_ROUTER_OSRM, STACK_ROUTER_NONE };

/* What is left zero or "" stays as the folder remembers it. A new stack has the generated city, one
 * replica and a single Redis. */
struct stack_options {
    const char *dir;
    const char *map; /* An OpenStreetMap file. */
    const char *tariff;
    /* Each is remembered as the setting of its name. A stack with a domain is a public server. */
    const char *domain, *public_listen, *public_cert_file, *public_key_file;
    const char *acme_url, *acme_ca_file, *acme_email;
    enum stack_router router;
    int64_t replicas;
    bool redis_cluster, single_redis; /* At most one. */
    struct setting_list without;      /* Services not to start this time. */
    struct setting_list forget;       /* Settings that the folder remembers, and should not. */
    const char *const *settings;      /* "FLAGFALL_NAME=value", until it stops. No secrets. Ends at NULL. */
    int64_t owner_pid;                /* The stack stops by itself if this process ends, even by SIGKILL. */
};

/* The texts and `places` belong to the status. */
typedef struct stack_status {
    const char *gateway, *ride; /* host:port of the first replica. */
    const char *http;           /* A URL. */
    const char *postgres_url;
    const char *osrm_url;              /* "" without a router, as router_settings wants it. */
    const char *trails;                /* A folder. */
    const char *ca_file, *server_name; /* For calling it over TLS. Both are "" if it serves plaintext. */
    struct auth_settings auth;
    struct verifier_settings users;
    GArray
        *places;  /* Up to 2,000 `struct point`s on the map's roads, always the same. None with no router. */
    json_t *json; /* All that `flagfall status --json` prints. */
} StackStatus;

/* `g_auto(StackStatus) status = {0};` is freed with its scope. */
void stack_status_clear(struct stack_status *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackStatus, stack_status_clear)

/* An array of those that are running under a name such as "postgres". It belongs to the status. */
const json_t *stack_pids(const struct stack_status *status, const char *name);

/* Starts whatever is not running, and returns when all of it is ready. It can change the environment, so call
 * it before starting threads. */
MUST_USE enum err stack_up(const struct stack_options *options, struct stack_status *out);
MUST_USE enum err stack_read_status(const char *dir, struct stack_status *out);
/* In place of a local stack's status: sets only `auth` and `users`, from the FLAGFALL_* settings. */
MUST_USE enum err stack_read_deployed_keys(struct stack_status *out);
/* Stops the services, so that trails are flushed, and then the servers. It keeps the data, and Ctrl-C does
 * not interrupt it. If `report` is not NULL, the caller owns what `flagfall down --json` prints. */
MUST_USE enum err stack_down(const char *dir, json_t **report);

/* A new folder for a stack that nobody wants to keep. The caller frees the path with g_free. */
MUST_USE enum err stack_make_scratch_dir(char **out);
/* Deletes such a folder, with all that is in it, once its stack is down. */
MUST_USE enum err stack_remove_scratch_dir(const char *dir);

/* OSRM alone, on a free loopback port. It never outlives this process. */
typedef struct lone_osrm {
    char *url, *travel_times_file;
    GArray *places; /* As in stack_status. */
    GPid launcher;
} LoneOsrm;

/* A `map` of NULL or "" is the generated city. The prepared map is cached in the build folder. */
MUST_USE enum err lone_osrm_start(const char *map, struct lone_osrm *out);
/* Also takes one that is zeroed, so `g_auto(LoneOsrm) osrm = {0};` stops with its scope. */
void lone_osrm_stop(struct lone_osrm *osrm);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoneOsrm, lone_osrm_stop)
