/* One phone's connection, with its one call to LocationService.Connect.
 *
 * gRPC's own client would cost more than the servers that it loads. nghttp2 is a whole HTTP/2 client too: it
 * acknowledges settings, answers pings and obeys flow control. */
#pragma once

#include <event2/event.h>
#include <flagfall/v1/location_service.pb-c.h>
#include <netinet/in.h>
#include <openssl/ssl.h>

struct link_target {
    struct event_base *events;
    struct sockaddr_in address;
    SSL_CTX *tls; /* NULL for plaintext. */
    void (*on_response)(void *context, const Flagfall__V1__ConnectResponse *response);
    void (*on_broken)(void *context); /* It must free the link. */
};

struct link;

/* Borrows its arguments. `authorization` is the header's value. */
struct link *link_open(const struct link_target *target, const char *authorization, void *context);
/* Resets the connection, so that its port is free at once. */
void link_free(struct link *link);
/* Writes it now, or as soon as the connection allows. */
void link_send(struct link *link, const Flagfall__V1__ConnectRequest *request);
