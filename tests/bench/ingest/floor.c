/* The floor: what it costs only to receive the pings. It has all of the gateway's tuning of gRPC, from the
 * same code, and drops each message unread.
 *
 *     ingest-floor ADDRESS PEM_FILE GATHER_MS */
#include "common/rpc/poller.h"
#include "common/rpc/small_buffers.h"
#include "tests/bench/ingest/bare_server.h"

#include <glib.h>

enum { LONGEST_WAIT_MS = 60000 };

static void discard(G_GNUC_UNUSED grpc_slice authorization, grpc_byte_buffer **message) {
    g_clear_pointer(message, grpc_byte_buffer_destroy);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        g_error("usage: ingest-floor ADDRESS PEM_FILE GATHER_MS");
    }
    grpc_init();
    struct poller poller = {
        .queue = bare_server_start(argv[1], argv[2], small_buffers_start()),
        .gather_ms = g_ascii_strtoll(argv[3], NULL, 10),
    };
    for (;;) {
        bare_server_handle(poller_next(&poller, LONGEST_WAIT_MS), discard);
    }
}
