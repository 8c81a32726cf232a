/* A client's stream has up to three operations with gRPC at once: a read, a write, and the wait for the
 * status. When the call ends they all come back, and the last one closes the stream. */
#include "common/rpc/client_call.h"
#include "common/rpc/completion.h"
#include "common/rpc/payload.h"

enum { MAX_UNSENT_BYTES = 1 << 20 };

struct rpc_client_stream {
    struct client_call call;
    struct loop *loop;
    void *context;
    const struct rpc_client_handlers *handlers;

    int operations;
    struct completion read, written, ended;
    struct send_queue outgoing;
    bool writing, broken;
};

static void start(struct rpc_client_stream *stream, const grpc_op *operations, size_t count,
                  struct completion *completion) {
    stream->operations++;
    loop_start_batch(stream->loop, stream->call.grpc, operations, count, completion);
}

static void end_operation(struct rpc_client_stream *stream) {
    if (--stream->operations > 0) {
        return;
    }
    stream->broken = true;
    stream->handlers->on_close(stream->context, status_take(&stream->call.status, stream->call.peer));
    send_queue_clear(&stream->outgoing);
    client_call_clear(&stream->call);
    g_free(stream);
}

static void write_next(struct rpc_client_stream *stream) {
    if (stream->writing || stream->broken) {
        return;
    }
    grpc_byte_buffer *message = send_queue_next(&stream->outgoing);
    if (message != NULL) {
        stream->writing = true;
        start(stream, &(grpc_op){GRPC_OP_SEND_MESSAGE, .data.send_message = {message}}, 1, &stream->written);
    }
}

static void on_written(void *owner, bool succeeded) {
    struct rpc_client_stream *stream = owner;
    stream->writing = false;
    stream->broken = stream->broken || !succeeded;
    write_next(stream);
    end_operation(stream);
}

static void on_read(void *owner, G_GNUC_UNUSED bool succeeded) {
    struct rpc_client_stream *stream = owner;
    if (stream->call.incoming != NULL) {
        g_auto(Arena) arena = {0};
        const void *message = client_call_take_message(&stream->call, &arena);
        if (message == NULL) {
            rpc_client_cancel(stream);
        } else {
            stream->handlers->on_message(stream->context, message);
        }
        grpc_op receive = client_call_receive_message(&stream->call);
        start(stream, &receive, 1, &stream->read);
    }
    end_operation(stream);
}

static void on_ended(void *owner, G_GNUC_UNUSED bool succeeded) {
    struct rpc_client_stream *stream = owner;
    stream->broken = true;
    end_operation(stream);
}

struct rpc_client_stream *rpc_client_open(struct rpc_client *client, struct loop *loop,
                                          const struct rpc_request *request, void *context,
                                          const struct rpc_client_handlers *handlers) {
    struct rpc_client_stream *stream = g_new(struct rpc_client_stream, 1);
    *stream = (struct rpc_client_stream){
        .loop = loop,
        .context = context,
        .handlers = handlers,
        .read = {on_read, stream},
        .written = {on_written, stream},
        .ended = {on_ended, stream},
        .writing = true,
    };
    struct client_call *call = &stream->call;
    client_call_init(call, client, loop_queue(loop), request);

    grpc_op sends[3] = {client_call_send_headers(call)};
    size_t send_count = 1;
    if (request->message != NULL) {
        send_queue_add(&stream->outgoing, request->message);
        sends[send_count++] =
            (grpc_op){GRPC_OP_SEND_MESSAGE, .data.send_message = {send_queue_next(&stream->outgoing)}};
        sends[send_count++] = (grpc_op){.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT};
    }
    const grpc_op receives[] = {client_call_receive_headers(call), client_call_receive_message(call)};
    const grpc_op status = status_receive(&call->status);
    start(stream, sends, send_count, &stream->written);
    start(stream, receives, G_N_ELEMENTS(receives), &stream->read);
    start(stream, &status, 1, &stream->ended);
    return stream;
}

void rpc_client_send(struct rpc_client_stream *stream, const void *message) {
    if (stream->outgoing.waiting_bytes > MAX_UNSENT_BYTES) {
        rpc_client_cancel(stream);
    }
    if (!stream->broken) {
        send_queue_add(&stream->outgoing, message);
        write_next(stream);
    }
}

void rpc_client_cancel(struct rpc_client_stream *stream) {
    stream->broken = true;
    grpc_call_cancel(stream->call.grpc, NULL);
}
