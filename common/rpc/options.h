/* gRPC's channel arguments, as rows of a table. */
#pragma once

#include <grpc/grpc.h>

#define INTEGER_OPTION(name, number) {GRPC_ARG_INTEGER, name, .value.integer = (number)}
#define TEXT_OPTION(name, text) {GRPC_ARG_STRING, name, .value.string = (text)}

/* Both ends notice a dead or stalled connection within 30 s. Bandwidth probing is off because messages are
 * small, and its pings would double what each one costs. */
#define CONNECTION_OPTIONS                                                                                   \
    INTEGER_OPTION(GRPC_ARG_KEEPALIVE_TIME_MS, 20000), INTEGER_OPTION(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10000), \
        INTEGER_OPTION("grpc.http2.ping_timeout_ms", 10000),                                                 \
        INTEGER_OPTION(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1),                                          \
        INTEGER_OPTION(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0),                                            \
        INTEGER_OPTION(GRPC_ARG_HTTP2_BDP_PROBE, 0), INTEGER_OPTION(GRPC_ARG_ENABLE_CHANNELZ, 0)
