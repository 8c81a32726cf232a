#include "common/base/address.h"

#include <glib.h>
#include <stdbool.h>

enum err address_parse(const char *text, struct address *out) {
    g_autofree char *uri = g_strconcat("tcp://", text, NULL);
    g_autofree char *host = NULL;
    int port = -1;
    bool has_more = strpbrk(text, "/@?#") != NULL; /* A URI's other parts, which GLib would drop. */
    if (has_more || !g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || port < 0 ||
        strlen(host) >= sizeof out->host) {
        return FAIL(ERR_INVALID, "INVALID_ADDRESS", "\"%s\" is not host:port", text);
    }
    g_strlcpy(out->host, host, sizeof out->host);
    out->port = port;
    return ERR_OK;
}
