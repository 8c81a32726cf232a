#include "common/base/address.h"

#include <glib.h>

enum err address_parse(const char *text, struct address *out) {
    g_autofree char *uri = g_strconcat("tcp://", text, NULL);
    g_autofree char *host = NULL;
    int port = -1;
    if (strchr(text, '/') != NULL || !g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) ||
        port < 0) {
        return FAIL(ERR_INVALID, "INVALID_ADDRESS", "\"%s\" is not host:port", text);
    }
    g_strlcpy(out->host, host, sizeof out->host);
    out->port = port;
    return ERR_OK;
}
