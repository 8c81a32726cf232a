/* For a server that holds very many connections, which carry small messages.
 *
 * As they come, gRPC and OpenSSL keep 108 KB of buffers for a TLS connection that is doing nothing:
 *
 *     OpenSSL's record buffers        2 x 17 KB   given back when empty, by SSL_MODE_RELEASE_BUFFERS
 *     the BIO pair                    2 x 17 KB   given back when empty, by bio_pair.c
 *     the frame protector's buffer        16 KB   1 KB, by a channel argument
 *     the secure endpoint's staging   2 x  8 KB   see small_buffers.c
 *     the socket's read buffer             8 KB   the same, and in plaintext too
 *
 * Messages and records of every size still pass, in more pieces. GRPC_ARG_MINIMAL_STACK would save more, but
 * it lifts the limit on a message's size. */
#pragma once

#include <grpc/grpc.h>

/* Call it once, before any thread starts. It bears on the whole process, and so does linking it. Returns the
 * options for the server. */
const grpc_channel_args *small_buffers_start(void);
