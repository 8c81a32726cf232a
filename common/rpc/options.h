/* gRPC's channel arguments, as rows of a table. */
#pragma once

#include <grpc/grpc.h>

#define INTEGER_OPTION(name, number) {GRPC_ARG_INTEGER, name, .value.integer = (number)}
#define TEXT_OPTION(name, text) {GRPC_ARG_STRING, name, .value.string = (text)}

/* A connection that has been quiet for `quiet_ms` is pinged, and closed if `answer_ms` brings no answer.
 * Bandwidth probing is off because messages are small, and its pings would double what each one costs. */
#define CONNECTION_OPTIONS(quiet_ms, answer_ms)                                                              \
    INTEGER_OPTION(GRPC_ARG_KEEPALIVE_TIME_MS, quiet_ms),                                                    \
        INTEGER_OPTION(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, answer_ms),                                            \
        INTEGER_OPTION("grpc.http2.ping_timeout_ms", answer_ms),                                             \
        INTEGER_OPTION(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1),                                          \
        INTEGER_OPTION(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0),                                            \
        INTEGER_OPTION(GRPC_ARG_HTTP2_BDP_PROBE, 0), INTEGER_OPTION(GRPC_ARG_ENABLE_CHANNELZ, 0)

extern const grpc_channel_args server_options;
/* The same, but it writes TLS records of at most 1 KB, and so keeps no more for gathering one. */
extern const grpc_channel_args lean_server_options;
