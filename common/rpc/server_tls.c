#include "common/rpc/server_tls.h"

#include "common/base/lock.h"
#include "common/rpc/tls_files.h"

#include <glib.h>
#include <grpc/credentials.h>
#include <grpc/grpc_security.h>

#define FIELD(name) .offset = offsetof(struct server_tls_settings, name)
const struct setting server_tls_setting_rows[] = {
    {"tls-cert-file", SETTING_FILE, FIELD(cert_file), .fallback = "", .needs = {"tls-key-file"},
     .help = "This server's certificate, with its chain, as PEM. With it, gRPC is served over TLS only."},
    {"tls-key-file", SETTING_FILE, FIELD(key_file), .fallback = "", .needs = {"tls-cert-file"},
     .help = "The private key of tls-cert-file, as PEM."},
    {"tls-client-ca-file", SETTING_FILE, FIELD(client_ca_file), .fallback = "", .needs = {"tls-cert-file"},
     .help =
         "A CA, as PEM. With it, gateways and matchers must show one of its certificates. Users need none."},
    {0},
};

struct server_tls {
    bool is_mutual;
    struct tls_watch *watch;

    pthread_mutex_t mutex;
    grpc_ssl_server_certificate_config *waiting; /* Loaded, and not yet taken by gRPC. */
};

static void on_loaded(void *context, const struct tls_pem *pem) {
    struct server_tls *tls = context;
    grpc_ssl_pem_key_cert_pair pair = {.private_key = pem->key, .cert_chain = pem->chain};
    LOCKED(&tls->mutex);
    grpc_ssl_server_certificate_config_destroy(tls->waiting);
    tls->waiting = grpc_ssl_server_certificate_config_create(pem->roots, &pair, 1);
}

/* gRPC asks when the port opens, and before each handshake. */
static grpc_ssl_certificate_config_reload_status hand_over(void *context,
                                                           grpc_ssl_server_certificate_config **out) {
    struct server_tls *tls = context;
    LOCKED(&tls->mutex);
    *out = g_steal_pointer(&tls->waiting);
    return *out != NULL ? GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW
                        : GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
}

enum err server_tls_new(const struct server_tls_settings *settings, struct server_tls **out) {
    if (*settings->cert_file == '\0') {
        *out = NULL;
        return ERR_OK;
    }
    const struct tls_files files = {
        .chain = {"tls-cert-file", settings->cert_file},
        .key = {"tls-key-file", settings->key_file},
        .roots = {"tls-client-ca-file", settings->client_ca_file},
    };
    struct server_tls *tls = g_new(struct server_tls, 1);
    *tls = (struct server_tls){.is_mutual = *settings->client_ca_file != '\0',
                               .mutex = PTHREAD_MUTEX_INITIALIZER};
    enum err err = tls_watch_start(&files, tls, on_loaded, &tls->watch);
    if (err != ERR_OK) {
        server_tls_free(tls);
        return err;
    }
    *out = tls;
    return ERR_OK;
}

void server_tls_free(struct server_tls *tls) {
    if (tls != NULL) {
        tls_watch_stop(tls->watch);
        grpc_ssl_server_certificate_config_destroy(tls->waiting);
        g_free(tls);
    }
}

grpc_server_credentials *server_tls_credentials(struct server_tls *tls) {
    if (tls == NULL) {
        return grpc_insecure_server_credentials_create();
    }
    /* Apps share the port with the services, so a certificate is asked for and not demanded. */
    grpc_ssl_client_certificate_request_type request = tls->is_mutual
                                                           ? GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY
                                                           : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE;
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(request, hand_over, tls));
}

/* A certificate that does not verify ends the handshake, so any that a call has is good. */
static bool has_certificate(grpc_call *call) {
    grpc_auth_context *context = grpc_call_auth_context(call);
    grpc_auth_property_iterator certificates =
        grpc_auth_context_find_properties_by_name(context, GRPC_X509_PEM_CERT_PROPERTY_NAME);
    bool found = grpc_auth_property_iterator_next(&certificates) != NULL;
    grpc_auth_context_release(context);
    return found;
}

enum err server_tls_check_client(const struct server_tls *tls, grpc_call *call) {
    if (tls != NULL && tls->is_mutual && !has_certificate(call)) {
        return FAIL(ERR_UNAUTHENTICATED, "CLIENT_CERTIFICATE_MISSING",
                    "gateways and matchers must call with a client certificate: set ride-cert-file");
    }
    return ERR_OK;
}
