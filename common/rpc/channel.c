#include "common/rpc/channel.h"

#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/rpc/options.h"
#include "common/rpc/tls_watch.h"
#include "common/runtime/file.h"
#include "common/runtime/log.h"

#include <grpc/credentials.h>
#include <openssl/crypto.h>

#define FILE_SCHEME "file:"

enum { REDISCOVER_PERIOD_MS = 10000, REREAD_PERIOD_MS = 2000, MAX_TARGET_BYTES = 65536 };

static const grpc_arg options[] = {
    /* A frozen replica gets its share of calls until its connection is closed. */
    CONNECTION_OPTIONS(5000, 3000),
    TEXT_OPTION(GRPC_ARG_LB_POLICY_NAME, "round_robin"),
    INTEGER_OPTION(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
    INTEGER_OPTION(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
    INTEGER_OPTION(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, 32 << 20),
    /* The default grows to two minutes, which is longer than a ride waits for a driver. */
    INTEGER_OPTION(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
    INTEGER_OPTION(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000),
    /* A name is resolved again when a connection closes. By default, that is at most every 30 s. */
    INTEGER_OPTION(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 2000),
};

struct rpc_client {
    const char *peer;
    const char *server_name;     /* NULL for plaintext, and "" for the target's. */
    char *path;                  /* Of the file that holds the target, or NULL. */
    struct tls_watch *watch;     /* NULL for plaintext. */
    struct worker *rediscoverer; /* NULL if the addresses cannot change. */

    pthread_mutex_t mutex;
    char *target;
    grpc_channel_credentials *credentials;
    grpc_channel *channel;
    grpc_channel *successor; /* May be NULL. It carries no calls yet. */
};

/* gRPC's threads can outlive main by a moment, and OpenSSL must not be torn down under them. */
__attribute__((constructor)) static void keep_openssl_at_exit(void) {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

/* Given "ipv4:10.0.0.1:7400,10.0.0.2:7400", gRPC would look for the whole list in the certificate. NULL if
 * the target is not a list. */
static char *first_of_list(const char *target) {
    const char *colon = strchr(target, ':');
    const char *comma = colon != NULL ? strchr(colon, ',') : NULL;
    return comma != NULL ? g_strndup(colon + 1, (size_t)(comma - colon - 1)) : NULL;
}

/* With the mutex held. */
static grpc_channel *create_channel(const struct rpc_client *client) {
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(grpc_arg));
    g_array_append_vals(all, options, G_N_ELEMENTS(options));
    g_autofree char *authority = g_strcmp0(client->server_name, "") == 0 ? first_of_list(client->target)
                                                                         : g_strdup(client->server_name);
    if (authority != NULL) {
        grpc_arg name = TEXT_OPTION(GRPC_ARG_DEFAULT_AUTHORITY, authority);
        g_array_append_val(all, name);
    }
    return grpc_channel_create(client->target, client->credentials,
                               &(grpc_channel_args){all->len, (grpc_arg *)all->data});
}

/* Each call holds its channel, so an old one closes when the last of them ends. */
static void drop_channels(struct rpc_client *client) {
    g_clear_pointer(&client->channel, grpc_channel_destroy);
    g_clear_pointer(&client->successor, grpc_channel_destroy);
    g_clear_pointer(&client->credentials, grpc_channel_credentials_release);
}

/* Takes the credentials. */
static void replace_channel(struct rpc_client *client, grpc_channel_credentials *credentials) {
    LOCKED(&client->mutex);
    drop_channels(client);
    client->credentials = credentials;
    client->channel = create_channel(client);
}

/* While its connections are healthy, a channel never resolves its name again, and so misses new replicas.
 * A new channel does. It takes over only if it has connected, so that calls go on while DNS is away. */
static int64_t rediscover(void *context) {
    struct rpc_client *client = context;
    LOCKED(&client->mutex);
    if (client->successor != NULL &&
        grpc_channel_check_connectivity_state(client->successor, false) == GRPC_CHANNEL_READY) {
        grpc_channel_destroy(client->channel);
        client->channel = g_steal_pointer(&client->successor);
    }
    g_clear_pointer(&client->successor, grpc_channel_destroy);
    client->successor = create_channel(client);
    grpc_channel_check_connectivity_state(client->successor, /* try_to_connect */ true);
    return REDISCOVER_PERIOD_MS;
}

static enum err read_target(const char *peer, const char *path, char **out) {
    g_autoptr(GString) text = NULL;
    if (file_read(path, MAX_TARGET_BYTES, &text) != ERR_OK) {
        return FAIL(ERR_INVALID, "INVALID_SETTING", "%s should have the address of %s, but the file %s", path,
                    peer, err_message());
    }
    if (*g_strstrip(text->str) == '\0') {
        return FAIL(ERR_INVALID, "INVALID_SETTING", "%s should have the address of %s, but is empty", path,
                    peer);
    }
    *out = g_strconcat("ipv4:", text->str, NULL);
    return ERR_OK;
}

/* While the file cannot be read, calls go where it last said. */
static int64_t reread(void *context) {
    struct rpc_client *client = context;
    g_autofree char *target = NULL;
    if (read_target(client->peer, client->path, &target) != ERR_OK) {
        log_debug("keeping the addresses in use", LOG_ERROR);
        return REREAD_PERIOD_MS;
    }
    LOCKED(&client->mutex);
    if (g_set_str(&client->target, target)) {
        log_info("addresses changed", LOG_TEXT("peer", client->peer), LOG_TEXT("target", target));
        grpc_channel_destroy(client->channel);
        client->channel = create_channel(client);
    }
    return REREAD_PERIOD_MS;
}

static void start_rediscovering(struct rpc_client *client) {
    if (client->path != NULL) {
        client->rediscoverer = worker_start("rediscover", reread, client);
    } else if (!g_regex_match_simple("^(ipv[46]:|unix|localhost:|\\[|[0-9.]+:)", client->target, 0, 0)) {
        client->rediscoverer = worker_start("rediscover", rediscover, client);
    }
}

static struct rpc_client *client_without_channel(const char *peer, const char *target) {
    grpc_init();
    struct rpc_client *client = g_new(struct rpc_client, 1);
    *client =
        (struct rpc_client){.peer = peer, .target = g_strdup(target), .mutex = PTHREAD_MUTEX_INITIALIZER};
    return client;
}

struct rpc_client *rpc_client_new(const char *peer, const char *target) {
    struct rpc_client *client = client_without_channel(peer, target);
    replace_channel(client, grpc_insecure_credentials_create());
    start_rediscovering(client);
    return client;
}

static void on_tls_loaded(void *client, const struct tls_pem *pem) {
    grpc_ssl_pem_key_cert_pair pair = {.private_key = pem->key, .cert_chain = pem->chain};
    replace_channel(
        client, grpc_ssl_credentials_create_ex(pem->roots, pem->chain != NULL ? &pair : NULL, NULL, NULL));
}

enum err rpc_client_dial(const char *peer, const char *target, const struct rpc_client_tls *tls,
                         struct rpc_client **out) {
    const char *path = g_str_has_prefix(target, FILE_SCHEME) ? target + strlen(FILE_SCHEME) : NULL;
    g_autofree char *filed = NULL;
    TRY(path != NULL ? read_target(peer, path, &filed) : ERR_OK);
    struct rpc_client *client = client_without_channel(peer, path != NULL ? filed : target);
    client->path = g_strdup(path);
    enum err err = ERR_OK;
    if (*tls->files.roots.path == '\0') {
        replace_channel(client, grpc_insecure_credentials_create());
    } else {
        client->server_name = tls->server_name;
        err = tls_watch_start(&tls->files, client, on_tls_loaded, &client->watch);
    }
    if (err != ERR_OK) {
        rpc_client_free(client);
        return err;
    }
    start_rediscovering(client);
    *out = client;
    return ERR_OK;
}

void rpc_client_free(struct rpc_client *client) {
    if (client != NULL) {
        g_clear_pointer(&client->rediscoverer, worker_stop);
        tls_watch_stop(client->watch);
        drop_channels(client);
        g_free(client->target);
        g_free(client->path);
        g_free(client);
        grpc_shutdown();
    }
}

const char *rpc_client_peer(const struct rpc_client *client) {
    return client->peer;
}

grpc_call *rpc_client_create_call(struct rpc_client *client, grpc_completion_queue *queue, grpc_slice path,
                                  gpr_timespec deadline) {
    LOCKED(&client->mutex);
    return grpc_channel_create_call(client->channel, NULL, GRPC_PROPAGATE_DEFAULTS, queue, path, NULL,
                                    deadline, NULL);
}
