#include "tests/bench/ingest/bare_server.h"

#include "common/rpc/payload.h"

#include <flagfall/v1/location_service.pb-c.h>
#include <grpc/credentials.h>

enum { ACCEPTOR_COUNT = 32 };

/* It has one batch with gRPC at a time, of which it is the tag. */
struct stream {
    enum { ACCEPTING, GREETING, READING } step;
    grpc_call *call;
    grpc_call_details details;
    grpc_metadata_array headers;
    grpc_slice authorization;
    grpc_byte_buffer *message;
};

static grpc_server *server;
static grpc_completion_queue *queue;

static void accept_next(void) {
    struct stream *stream = g_new0(struct stream, 1);
    grpc_server_request_call(server, &stream->call, &stream->details, &stream->headers, queue, queue, stream);
}

static void greet(struct stream *stream) {
    Flagfall__V1__DriverState state = FLAGFALL__V1__DRIVER_STATE__INIT;
    Flagfall__V1__ConnectResponse response = FLAGFALL__V1__CONNECT_RESPONSE__INIT;
    response.kind_case = FLAGFALL__V1__CONNECT_RESPONSE__KIND_STATE;
    response.state = &state;
    stream->step = GREETING;
    stream->authorization = *header_find(&stream->headers, "authorization");
    stream->message = payload_pack(&response);
    const grpc_op operations[] = {{.op = GRPC_OP_SEND_INITIAL_METADATA},
                                  {GRPC_OP_SEND_MESSAGE, .data.send_message = {stream->message}}};
    grpc_call_start_batch(stream->call, operations, G_N_ELEMENTS(operations), stream, NULL);
}

static void read_next(struct stream *stream) {
    stream->step = READING;
    grpc_op read = {GRPC_OP_RECV_MESSAGE, .data.recv_message = {&stream->message}};
    grpc_call_start_batch(stream->call, &read, 1, stream, NULL);
}

static void end(struct stream *stream) {
    grpc_call_details_destroy(&stream->details);
    grpc_metadata_array_destroy(&stream->headers);
    grpc_call_unref(stream->call);
    g_free(stream);
}

void bare_server_handle(grpc_event event, bare_message_fn *on_message) {
    if (event.type != GRPC_OP_COMPLETE) {
        return;
    }
    struct stream *stream = event.tag;
    if (stream->step == ACCEPTING) {
        accept_next();
        greet(stream);
    } else if (stream->step == GREETING) {
        g_clear_pointer(&stream->message, grpc_byte_buffer_destroy);
        read_next(stream);
    } else if (stream->message != NULL) {
        on_message(stream->authorization, &stream->message);
        read_next(stream);
    } else {
        end(stream);
    }
}

static grpc_server_credentials *credentials(const char *pem_file) {
    g_autofree char *pem = NULL;
    if (!g_file_get_contents(pem_file, &pem, NULL, NULL)) {
        g_error("cannot read %s", pem_file);
    }
    return grpc_ssl_server_credentials_create(NULL, &(grpc_ssl_pem_key_cert_pair){pem, pem}, 1, false, NULL);
}

grpc_completion_queue *bare_server_start(const char *address, const char *pem_file,
                                         const grpc_channel_args *options) {
    server = grpc_server_create(options, NULL);
    queue = grpc_completion_queue_create_for_next(NULL);
    grpc_server_register_completion_queue(server, queue, NULL);
    if (grpc_server_add_http2_port(server, address, credentials(pem_file)) == 0) {
        g_error("cannot listen on %s", address);
    }
    grpc_server_start(server);
    for (int i = 0; i < ACCEPTOR_COUNT; i++) {
        accept_next();
    }
    return queue;
}
