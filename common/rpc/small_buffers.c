#include "common/rpc/small_buffers.h"

#include "common/rpc/bio_pair.h"
#include "common/rpc/options.h"

#include <dlfcn.h>
#include <glib.h>
#include <malloc.h>
#include <openssl/ssl.h>

enum { USUAL_SLICE_BYTES = 8192, SMALL_SLICE_BYTES = 512 };

/* gRPC's read and staging buffers have their size compiled in, but each is made by one virtual method,
 * GrpcMemoryAllocatorImpl::MakeSlice, whose callers go by the length of what they get. This stands in front
 * of it, and asks for less. A busy connection moves on to slices of 64 KB, which are left alone.
 *
 * The method is not public. Its name spells out its parameters, so a gRPC that changes them is
 * refused by small_buffers_start, at the first test. */
#define MAKE_SLICE                                                                                           \
    "_ZN9grpc_core23GrpcMemoryAllocatorImpl9MakeSliceEN17grpc_event_engine12experimental13MemoryRequestE"

/* As in grpc/event_engine/memory_request.h. */
struct memory_request {
    size_t least, most;
};

typedef grpc_slice make_slice_fn(void *allocator, struct memory_request request);
static make_slice_fn *make_usual_slice;

__attribute__((constructor)) static void find_grpcs_method(void) {
    make_usual_slice = (make_slice_fn *)dlsym(RTLD_NEXT, MAKE_SLICE);
}

make_slice_fn make_small_slice __asm__(MAKE_SLICE);
grpc_slice make_small_slice(void *allocator, struct memory_request request) {
    if (request.least == USUAL_SLICE_BYTES && request.most == USUAL_SLICE_BYTES) {
        request = (struct memory_request){SMALL_SLICE_BYTES, SMALL_SLICE_BYTES};
    }
    return make_usual_slice(allocator, request);
}

/* OpenSSL keeps the client's share of the key exchange until the connection ends, and unpacked, a
 * post-quantum one takes 6 KB. It is public, and has served by the time that the client has finished: new
 * keys come from the old, and renegotiation would bring another. Giving a key a type is the way to empty it.
 */
static void on_tls_message(int is_sent, G_GNUC_UNUSED int version, int type, const void *message, size_t size,
                           SSL *connection, G_GNUC_UNUSED void *context) {
    if (is_sent || type != SSL3_RT_HANDSHAKE || size == 0 || *(const uint8_t *)message != SSL3_MT_FINISHED) {
        return;
    }
    EVP_PKEY *share = NULL;
    if (SSL_is_server(connection) && SSL_get_peer_tmp_key(connection, &share)) {
        EVP_PKEY_set_type(share, EVP_PKEY_X25519);
        EVP_PKEY_free(share);
    }
    SSL_set_msg_callback(connection, NULL);
}

static void on_new_context(void *context, G_GNUC_UNUSED void *data, G_GNUC_UNUSED CRYPTO_EX_DATA *all_data,
                           G_GNUC_UNUSED int index, G_GNUC_UNUSED long number, G_GNUC_UNUSED void *pointer) {
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_msg_callback(context, on_tls_message);
}

const grpc_channel_args *small_buffers_start(void) {
    if (make_usual_slice == NULL) {
        g_error("gRPC's core %s has no %s", grpc_version_string(), MAKE_SLICE);
    }
    /* Handshakes are on gRPC's threads, and calls on ours. With a heap for each thread, the holes that one
     * leaves are of no use to the other, which costs 8 KB a connection. Without fast bins, holes merge. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MXFAST, 0);
    /* gRPC does not show its contexts, and makes a new one at each renewal, but OpenSSL tells of each. */
    SSL_CTX_get_ex_new_index(0, NULL, on_new_context, NULL, NULL);
    bio_pair_start();
    return &lean_server_options;
}
