#include "common/rpc/client.h"

#include "common/rpc/client_call.h"
#include "common/rpc/completion.h"
#include "common/rpc/options.h"
#include "common/rpc/payload.h"
#include "common/wire/wire.h"

#include <assert.h>
#include <grpc/credentials.h>

static grpc_arg options[] = {
    CONNECTION_OPTIONS,
    TEXT_OPTION(GRPC_ARG_LB_POLICY_NAME, "round_robin"),
    INTEGER_OPTION(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
    INTEGER_OPTION(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
    INTEGER_OPTION(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, 32 << 20),
    /* The default grows to two minutes, which is longer than a ride waits for a driver. */
    INTEGER_OPTION(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
    INTEGER_OPTION(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000),
};

struct rpc_client {
    const char *peer;
    grpc_channel *channel;
};

struct rpc_client *rpc_client_new(const char *peer, const char *target) {
    grpc_init();
    grpc_channel_credentials *plaintext = grpc_insecure_credentials_create();
    struct rpc_client *client = g_new(struct rpc_client, 1);
    client->peer = peer;
    client->channel =
        grpc_channel_create(target, plaintext, &(grpc_channel_args){G_N_ELEMENTS(options), options});
    grpc_channel_credentials_release(plaintext);
    return client;
}

void rpc_client_free(struct rpc_client *client) {
    if (client != NULL) {
        grpc_channel_destroy(client->channel);
        g_free(client);
        grpc_shutdown();
    }
}

void client_call_init(struct client_call *call, struct rpc_client *client, grpc_completion_queue *queue,
                      const struct rpc_request *request) {
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(request->service, request->method);
    assert(method != NULL);
    gpr_timespec deadline = gpr_inf_future(GPR_CLOCK_MONOTONIC);
    if (request->timeout_ms > 0) {
        deadline = gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                gpr_time_from_millis(request->timeout_ms, GPR_TIMESPAN));
    }
    g_autofree char *path = g_strconcat("/", request->service->name, "/", request->method, NULL);
    grpc_slice path_slice = grpc_slice_from_copied_string(path);
    *call = (struct client_call){
        .grpc = grpc_channel_create_call(client->channel, NULL, GRPC_PROPAGATE_DEFAULTS, queue, path_slice,
                                         NULL, deadline, NULL),
        .peer = client->peer,
        .reply_type = method->output,
        .authorization.key = grpc_slice_from_static_string("authorization"),
    };
    grpc_slice_unref(path_slice);
    if (request->token != NULL) {
        g_autofree char *credentials = g_strconcat("Bearer ", request->token, NULL);
        call->authorization.value = grpc_slice_from_copied_string(credentials);
    }
}

void client_call_clear(struct client_call *call) {
    g_clear_pointer(&call->incoming, grpc_byte_buffer_destroy);
    grpc_metadata_array_destroy(&call->headers);
    grpc_call_unref(call->grpc);
    grpc_slice_unref(call->authorization.value);
}

grpc_op client_call_send_headers(struct client_call *call) {
    size_t count = GRPC_SLICE_IS_EMPTY(call->authorization.value) ? 0 : 1;
    return (grpc_op){GRPC_OP_SEND_INITIAL_METADATA,
                     .data.send_initial_metadata = {.count = count, .metadata = &call->authorization}};
}

grpc_op client_call_receive_headers(struct client_call *call) {
    return (grpc_op){GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata = {&call->headers}};
}

grpc_op client_call_receive_message(struct client_call *call) {
    return (grpc_op){GRPC_OP_RECV_MESSAGE, .data.recv_message = {&call->incoming}};
}

void *client_call_take_message(struct client_call *call, struct arena *arena) {
    if (call->incoming == NULL) {
        return NULL;
    }
    ProtobufCBinaryData bytes = payload_take(arena, &call->incoming);
    return wire_unpack(arena, call->reply_type, bytes.data, bytes.len);
}

/* A unary call is one batch. */
struct unary {
    struct client_call call;
    grpc_byte_buffer *outgoing;

    struct completion finished;
    void *context;
    void (*on_done)(void *context, enum err err, const void *reply);
};

static void unary_begin(struct unary *unary, struct rpc_client *client, grpc_completion_queue *queue,
                        const struct rpc_request *request, void *tag) {
    assert(request->timeout_ms > 0);
    client_call_init(&unary->call, client, queue, request);
    unary->outgoing = payload_pack(request->message);
    const grpc_op operations[] = {
        client_call_send_headers(&unary->call),
        {GRPC_OP_SEND_MESSAGE, .data.send_message = {unary->outgoing}},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        client_call_receive_headers(&unary->call),
        client_call_receive_message(&unary->call),
        status_receive(&unary->call.status),
    };
    grpc_call_error error =
        grpc_call_start_batch(unary->call.grpc, operations, G_N_ELEMENTS(operations), tag, NULL);
    assert(error == GRPC_CALL_OK);
}

static enum err unary_end(struct unary *unary, struct arena *arena, void **reply) {
    enum err err = status_take(&unary->call.status, unary->call.peer);
    *reply = err == ERR_OK ? client_call_take_message(&unary->call, arena) : NULL;
    if (err == ERR_OK && *reply == NULL) {
        err = FAIL(ERR_INTERNAL, "MALFORMED_MESSAGE", "%s did not answer with a %s", unary->call.peer,
                   unary->call.reply_type->name);
    }
    grpc_byte_buffer_destroy(unary->outgoing);
    client_call_clear(&unary->call);
    return err;
}

enum err rpc_client_call(struct rpc_client *client, const struct rpc_request *request, struct arena *arena,
                         void *reply) {
    grpc_completion_queue *queue = grpc_completion_queue_create_for_pluck(NULL);
    struct unary unary = {0};
    unary_begin(&unary, client, queue, request, &unary);
    /* The call's own deadline bounds this. */
    grpc_completion_queue_pluck(queue, &unary, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);

    void *message = NULL;
    enum err err = unary_end(&unary, arena, &message);
    grpc_completion_queue_destroy(queue);
    if (err == ERR_OK && reply != NULL) {
        memcpy(reply, &message, sizeof message);
    }
    return err;
}

static void on_unary_finished(void *owner, G_GNUC_UNUSED bool succeeded) {
    struct unary *unary = owner;
    g_auto(Arena) arena = {0};
    void *reply = NULL;
    enum err err = unary_end(unary, &arena, &reply);
    unary->on_done(unary->context, err, reply);
    g_free(unary);
}

void rpc_client_start(struct rpc_client *client, struct loop *loop, const struct rpc_request *request,
                      void *context, void (*on_done)(void *context, enum err err, const void *reply)) {
    struct unary *unary = g_new(struct unary, 1);
    *unary = (struct unary){.finished = {on_unary_finished, unary}, .context = context, .on_done = on_done};
    unary_begin(unary, client, loop_queue(loop), request, loop_expect(loop, &unary->finished));
}
