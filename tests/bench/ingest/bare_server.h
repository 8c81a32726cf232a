/* The least that serves LocationService.Connect on gRPC's core: it sends each stream one empty state, and
 * reads until the stream ends. It checks no token, and runs until its process is ended. */
#pragma once

#include <grpc/grpc.h>

/* `authorization` is the stream's header. The message is the handler's to destroy. */
typedef void bare_message_fn(grpc_slice authorization, grpc_byte_buffer **message);

/* After grpc_init. It serves TLS, with the key and certificate in `pem_file`. `options` may be NULL. Hand
 * every event of the queue to bare_server_handle. */
grpc_completion_queue *bare_server_start(const char *address, const char *pem_file,
                                         const grpc_channel_args *options);
void bare_server_handle(grpc_event event, bare_message_fn *on_message);
