/* What a client's unary calls and its streams have in common. */
#pragma once

#include "common/rpc/client.h"
#include "common/rpc/status.h"

struct client_call {
    grpc_call *grpc;
    const char *peer;
    const ProtobufCMessageDescriptor *reply_type;
    grpc_metadata authorization;
    grpc_metadata_array headers;
    grpc_byte_buffer *incoming;
    struct received_status status;
};

void client_call_init(struct client_call *call, struct rpc_client *client, grpc_completion_queue *queue,
                      const struct rpc_request *request);
void client_call_clear(struct client_call *call);

/* These borrow the call until they complete. */
grpc_op client_call_send_headers(struct client_call *call);
grpc_op client_call_receive_headers(struct client_call *call);
grpc_op client_call_receive_message(struct client_call *call);

/* The message that has just been received. NULL if there was none, or if it is malformed. */
void *client_call_take_message(struct client_call *call, struct arena *arena);
