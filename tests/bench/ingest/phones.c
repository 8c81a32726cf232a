/* The load: a fleet of phones, each with a connection of its own to a port on this machine.
 *
 *     ingest-phones PORT REDIS_ADDRESS TOKENS_FILE FIRST_SEQUENCE [CA_FILE]
 *
 * It takes the commands `rate N`, `watch SECONDS`, `reconnect` and `status`, one a line, answers each with
 * its counts as a line of JSON, and ends with its input. */
#include "tests/bench/ingest/fleet.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void print_status(struct fleet *fleet) {
    printf("{\"sent\": %" PRId64 ", \"refused\": %" PRId64 ", \"broken\": %" PRId64 ", \"ready\": %" PRId64
           ", \"watched\": %" PRId64 ", \"new_lags_us\": [",
           fleet->sent, fleet->refused, fleet->broken, fleet->ready, fleet->watched);
    const char *separator = "";
    for (int64_t lag_us = 0; lookout_take_lag(fleet->lookout, &lag_us); separator = ", ") {
        printf("%s%" PRId64, separator, lag_us);
    }
    puts("]}");
    fflush(stdout);
}

static void on_command(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *fleet) {
    char line[64];
    if (fgets(line, sizeof line, stdin) == NULL) {
        _exit(EXIT_SUCCESS);
    }
    double number = g_ascii_strtod(line + strcspn(line, " "), NULL);
    if (g_str_has_prefix(line, "rate")) {
        fleet_set_rate(fleet, number);
    } else if (g_str_has_prefix(line, "watch")) {
        fleet_watch(fleet, number);
    } else if (g_str_has_prefix(line, "reconnect")) {
        fleet_reconnect(fleet);
    }
    print_status(fleet);
}

/* Each handshake is a full one, and checks the server's certificate. */
static SSL_CTX *trust(const char *ca_file) {
    static const unsigned char protocols[] = "\2h2";
    SSL_CTX *tls = SSL_CTX_new(TLS_client_method());
    SSL_CTX_load_verify_file(tls, ca_file);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_alpn_protos(tls, protocols, sizeof protocols - 1);
    SSL_CTX_set_quiet_shutdown(tls, true);
    return tls;
}

/* Timers that kept only to the millisecond would send pings in clumps, which are cheaper to receive. */
static struct event_base *precise_events(void) {
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    struct event_base *events = event_base_new_with_config(config);
    event_config_free(config);
    return events;
}

int main(int argc, char **argv) {
    g_autofree char *tokens = NULL;
    if (argc < 5 || !g_file_get_contents(argv[3], &tokens, NULL, NULL)) {
        g_error("usage: ingest-phones PORT REDIS_ADDRESS TOKENS_FILE FIRST_SEQUENCE [CA_FILE]");
    }
    signal(SIGPIPE, SIG_IGN);
    struct fleet fleet = {
        .target.events = precise_events(),
        .target.address = {.sin_family = AF_INET,
                           .sin_port = htons(g_ascii_strtoull(argv[1], NULL, 10)),
                           .sin_addr = {htonl(INADDR_LOOPBACK)}},
        .target.tls = argc > 5 ? trust(argv[5]) : NULL,
        .lookout = lookout_start(argv[2]),
    };
    g_auto(GStrv) lines = g_strsplit(g_strstrip(tokens), "\n", -1);
    fleet_init(&fleet, lines, g_ascii_strtoull(argv[4], NULL, 10));
    event_add(event_new(fleet.target.events, STDIN_FILENO, EV_READ | EV_PERSIST, on_command, &fleet), NULL);
    return event_base_dispatch(fleet.target.events);
}
