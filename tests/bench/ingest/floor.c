/* The floor: what it costs only to receive the pings. It has all of the gateway's tuning of gRPC, from the
 * same code, and drops each message unread.
 *
 *     ingest-floor ADDRESS GATHER_MS */
#include "common/rpc/options.h"
#include "common/rpc/poller.h"
#include "tests/bench/ingest/bare_server.h"

#include <glib.h>

enum { LONGEST_WAIT_MS = 60000 };

static void discard(G_GNUC_UNUSED grpc_slice authorization, grpc_byte_buffer **message) {
    g_clear_pointer(message, grpc_byte_buffer_destroy);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        g_error("usage: ingest-floor ADDRESS GATHER_MS");
    }
    grpc_init();
    struct poller poller = {
        .queue = bare_server_start(argv[1], &server_options),
        .gather_ms = g_ascii_strtoll(argv[2], NULL, 10),
    };
    for (;;) {
        bare_server_handle(poller_next(&poller, LONGEST_WAIT_MS), discard);
    }
}
