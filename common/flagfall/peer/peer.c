#include "common/flagfall/peer/peer.h"

#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/runtime/health.h"

#include <flagfall/internal/v1/peer_service.pb-c.h>

#define DEPENDENCY "ride service"

enum { CHECK_PERIOD_MS = 1000, RECHECK_PERIOD_MS = 200, CHECK_TIMEOUT_MS = 3000, TOKEN_LIFETIME_S = 600 };

#define FIELD(name) .offset = offsetof(struct peer_settings, name)
const struct setting peer_setting_rows[] = {
    {"ride-address", SETTING_TEXT, FIELD(ride_address), .fallback = "127.0.0.1:7400",
     .help =
         "The ride service: host:port, a gRPC target such as ipv4:10.0.0.1:7400,10.0.0.2:7400, or "
         "file:PATH for a file that holds such a list, without its ipv4:. Names and files are read again."},
    {"ride-ca-file", SETTING_FILE, FIELD(ca_file), .fallback = "",
     .help =
         "The CA of the ride service's certificate, as PEM. With it, the ride service is called over TLS."},
    {"ride-server-name", SETTING_TEXT, FIELD(server_name), .fallback = "", .needs = {"ride-ca-file"},
     .help = "The name in the ride service's certificate, if that is not the first host in ride-address."},
    {"ride-cert-file", SETTING_FILE, FIELD(cert_file), .fallback = "",
     .needs = {"ride-key-file", "ride-ca-file"},
     .help = "The client certificate to show the ride service, with its chain, as PEM."},
    {"ride-key-file", SETTING_FILE, FIELD(key_file), .fallback = "", .needs = {"ride-cert-file"},
     .help = "The private key of ride-cert-file, as PEM."},
    {0},
};

struct peer {
    const char *address;
    const struct auth_settings *auth;
    enum role role;
    struct rpc_client *client;
    struct worker *checker;
    bool refused; /* The checker's. */

    pthread_mutex_t mutex;
    char *token; /* Renewed at every check. */
};

static void renew_token(struct peer *peer) {
    char *token = auth_sign(peer->auth, peer->role, role_name(peer->role), TOKEN_LIFETIME_S);
    LOCKED(&peer->mutex);
    g_free(peer->token);
    peer->token = token;
}

static char *copy_token(struct peer *peer) {
    LOCKED(&peer->mutex);
    return g_strdup(peer->token);
}

enum err peer_call(struct peer *peer, struct rpc_request request, struct arena *arena, void *reply) {
    g_autofree char *token = copy_token(peer);
    request.token = token;
    return rpc_client_call(peer->client, &request, arena, reply);
}

void peer_start(struct peer *peer, struct loop *loop, struct rpc_request request, void *context,
                void (*on_done)(void *context, enum err err, const void *reply)) {
    g_autofree char *token = copy_token(peer);
    request.token = token;
    rpc_client_start(peer->client, loop, &request, context, on_done);
}

/* Fails with ERR_UNAVAILABLE unless the service is serving and believes `token`. `refused` is left alone if
 * there is no answer. */
static enum err greet(struct rpc_client *client, const char *token, bool *refused) {
    g_auto(Arena) arena = {0};
    Flagfall__Internal__V1__GreetRequest greeting = FLAGFALL__INTERNAL__V1__GREET_REQUEST__INIT;
    Flagfall__Internal__V1__GreetResponse *answer = NULL;
    struct rpc_request request = {&flagfall__internal__v1__peer_service__descriptor, "Greet", token,
                                  &greeting, CHECK_TIMEOUT_MS};
    enum err err = rpc_client_call(client, &request, &arena, &answer);
    if (err == ERR_UNAUTHENTICATED || err == ERR_DENIED) {
        *refused = true;
        bool blames_token = g_str_has_prefix(err_reason(), "TOKEN_");
        return FAIL(ERR_UNAVAILABLE, "REFUSED", "it refuses this service: %s%s", err_message(),
                    blames_token ? ". Both need the same jwt-secret, jwt-issuer and jwt-audience" : "");
    }
    /* During an upgrade, a replica may not have the method. */
    if (err != ERR_OK && err != ERR_UNIMPLEMENTED) {
        return ERR_UNAVAILABLE;
    }
    *refused = false;
    return answer == NULL || answer->serving ? ERR_OK
                                             : FAIL(ERR_UNAVAILABLE, "NO_ANSWER", "it is not serving");
}

/* An outage passes, and is the same for every replica. A refusal does neither, so it takes this one out of
 * service. */
static int64_t check(void *context) {
    struct peer *peer = context;
    renew_token(peer);
    g_autofree char *token = copy_token(peer);
    enum err err = greet(peer->client, token, &peer->refused);
    if (err != ERR_OK) {
        err = FAIL(err, "NO_ANSWER", "at %s, %s", peer->address, err_message());
    }
    (peer->refused ? health_require : health_excuse)(DEPENDENCY);
    return health_report(DEPENDENCY, err) == ERR_OK || peer->refused ? CHECK_PERIOD_MS : RECHECK_PERIOD_MS;
}

enum err peer_dial(const struct peer_settings *settings, struct rpc_client **out) {
    const struct rpc_client_tls tls = {
        .files = {.chain = {"ride-cert-file", settings->cert_file},
                  .key = {"ride-key-file", settings->key_file},
                  .roots = {"ride-ca-file", settings->ca_file}},
        .server_name = settings->server_name,
    };
    return rpc_client_dial("the ride service", settings->ride_address, &tls, out);
}

enum err peer_new(const struct peer_settings *settings, const struct auth_settings *auth, enum role role,
                  struct peer **out) {
    struct rpc_client *client = NULL;
    TRY(peer_dial(settings, &client));
    struct peer *peer = g_new(struct peer, 1);
    *peer = (struct peer){
        .address = settings->ride_address,
        .auth = auth,
        .role = role,
        .client = client,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    renew_token(peer);
    health_require(DEPENDENCY); /* Until the first check, it may be refused. */
    peer->checker = worker_start_dozing("peer-check", check, peer, DOZE_DEEP_MS);
    *out = peer;
    return ERR_OK;
}

void peer_free(struct peer *peer) {
    if (peer != NULL) {
        worker_stop(peer->checker);
        rpc_client_free(peer->client);
        g_free(peer->token);
        g_free(peer);
    }
}

struct refusal_watch {
    const char *dependency;
    struct rpc_client *client;
    const struct auth_settings *auth;
    enum role role;
    bool refused;
    struct worker *checker;
};

static int64_t check_refusal(void *context) {
    struct refusal_watch *watch = context;
    g_autofree char *token = auth_sign(watch->auth, watch->role, role_name(watch->role), TOKEN_LIFETIME_S);
    bool was_refused = watch->refused;
    enum err err = greet(watch->client, token, &watch->refused);
    if (watch->refused || was_refused) {
        health_report(watch->dependency, watch->refused ? err : ERR_OK);
    }
    return CHECK_PERIOD_MS;
}

struct refusal_watch *refusal_watch_start(const char *dependency, struct rpc_client *client,
                                          const struct auth_settings *auth, enum role role) {
    struct refusal_watch *watch = g_new(struct refusal_watch, 1);
    *watch = (struct refusal_watch){dependency, client, auth, .role = role};
    watch->checker = worker_start_dozing("refusal-check", check_refusal, watch, DOZE_DEEP_MS);
    return watch;
}

void refusal_watch_stop(struct refusal_watch *watch) {
    worker_stop(watch->checker);
    g_free(watch);
}
