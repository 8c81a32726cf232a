#include "common/rpc/options.h"

#include "common/rpc/method.h"

static grpc_arg server_rows[] = {
    CONNECTION_OPTIONS(20000, 10000),
    /* By default a client that pings more often than every five minutes is sent away. */
    INTEGER_OPTION(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 4000),
    INTEGER_OPTION(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, RPC_MAX_REQUEST_BYTES),
    /* gRPC would inflate a message without limit, so payload.c does it. */
    INTEGER_OPTION(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0),
    /* Keepalive starts only after the handshake, which by default may take two minutes. */
    INTEGER_OPTION(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20000),
    /* Room for a whole fleet to reconnect at once. */
    INTEGER_OPTION("grpc.server.max_pending_requests", 20000),
    INTEGER_OPTION("grpc.server.max_pending_requests_hard_limit", 30000),
    /* Or two servers could be given one port, and neither would say so. */
    INTEGER_OPTION(GRPC_ARG_ALLOW_REUSEPORT, 0),
    /* Only for lean_server_options, so it stays last. It is the least that gRPC takes. */
    INTEGER_OPTION(GRPC_ARG_TSI_MAX_FRAME_SIZE, 1024),
};

const grpc_channel_args server_options = {G_N_ELEMENTS(server_rows) - 1, server_rows};
const grpc_channel_args lean_server_options = {G_N_ELEMENTS(server_rows), server_rows};
