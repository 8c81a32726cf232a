#include "tests/bench/ingest/link.h"

#include <errno.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <nghttp2/nghttp2.h>
#include <stdbool.h>
#include <unistd.h>

/* gRPC puts a flag and a big-endian size before each message. */
enum { PREFIX_SIZE = 5 };
enum { SOURCE_ADDRESSES = 16 };

struct link {
    const struct link_target *target;
    const char *authorization;
    void *context;

    struct event *readiness;
    BIO *socket;
    nghttp2_session *session;
    int32_t stream_id; /* 0 until the server's settings have come, for which gRPC's client waits too. */
    GByteArray *outbox, *inbox;
    bool ended;
};

static nghttp2_ssize outcome(BIO *socket, int size) {
    if (size > 0) {
        return size;
    }
    return BIO_should_retry(socket) ? NGHTTP2_ERR_WOULDBLOCK : NGHTTP2_ERR_CALLBACK_FAILURE;
}

static nghttp2_ssize write_socket(G_GNUC_UNUSED nghttp2_session *session, const uint8_t *bytes, size_t size,
                                  G_GNUC_UNUSED int flags, void *context) {
    struct link *link = context;
    return outcome(link->socket, BIO_write(link->socket, bytes, (int)size));
}

static nghttp2_ssize read_socket(G_GNUC_UNUSED nghttp2_session *session, uint8_t *bytes, size_t size,
                                 G_GNUC_UNUSED int flags, void *context) {
    struct link *link = context;
    return outcome(link->socket, BIO_read(link->socket, bytes, (int)size));
}

static nghttp2_ssize take_outbox(G_GNUC_UNUSED nghttp2_session *session, G_GNUC_UNUSED int32_t stream_id,
                                 uint8_t *bytes, size_t room, G_GNUC_UNUSED uint32_t *flags,
                                 G_GNUC_UNUSED nghttp2_data_source *source, void *context) {
    struct link *link = context;
    size_t size = MIN(room, link->outbox->len);
    if (size == 0) {
        return NGHTTP2_ERR_DEFERRED;
    }
    memcpy(bytes, link->outbox->data, size);
    g_byte_array_remove_range(link->outbox, 0, size);
    return (nghttp2_ssize)size;
}

static nghttp2_nv header(const char *name, const char *value) {
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE};
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context) {
    struct link *link = context;
    if (frame->hd.type == NGHTTP2_SETTINGS && link->stream_id == 0) {
        const nghttp2_nv headers[] = {
            header(":method", "POST"),
            header(":scheme", link->target->tls != NULL ? "https" : "http"),
            header(":path", "/flagfall.v1.LocationService/Connect"),
            header(":authority", "127.0.0.1"),
            header("content-type", "application/grpc"),
            header("te", "trailers"),
            header("authorization", link->authorization),
        };
        link->stream_id =
            nghttp2_submit_request2(session, NULL, headers, G_N_ELEMENTS(headers),
                                    &(nghttp2_data_provider2){.read_callback = take_outbox}, NULL);
    }
    bool has_status = frame->hd.type == NGHTTP2_HEADERS && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    link->ended |= has_status || frame->hd.type == NGHTTP2_RST_STREAM;
    return 0;
}

/* False if no whole message has arrived. */
static bool deliver_response(struct link *link) {
    uint32_t size = 0;
    if (link->inbox->len >= PREFIX_SIZE) {
        memcpy(&size, link->inbox->data + 1, sizeof size);
        size = ntohl(size);
    }
    if (link->inbox->len < PREFIX_SIZE + size) {
        return false;
    }
    Flagfall__V1__ConnectResponse *response =
        flagfall__v1__connect_response__unpack(NULL, size, link->inbox->data + PREFIX_SIZE);
    g_assert(response != NULL);
    link->target->on_response(link->context, response);
    flagfall__v1__connect_response__free_unpacked(response, NULL);
    g_byte_array_remove_range(link->inbox, 0, PREFIX_SIZE + size);
    return true;
}

static int on_data(G_GNUC_UNUSED nghttp2_session *session, G_GNUC_UNUSED uint8_t flags,
                   G_GNUC_UNUSED int32_t stream_id, const uint8_t *bytes, size_t size, void *context) {
    struct link *link = context;
    g_byte_array_append(link->inbox, bytes, size);
    while (deliver_response(link)) {
    }
    return 0;
}

static void on_ready(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *context) {
    struct link *link = context;
    if (nghttp2_session_recv(link->session) != 0 || nghttp2_session_send(link->session) != 0 || link->ended) {
        link->target->on_broken(link->context);
    }
}

static nghttp2_session *start_session(struct link *link) {
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_send_callback2(callbacks, write_socket);
    nghttp2_session_callbacks_set_recv_callback2(callbacks, read_socket);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session *session = NULL;
    nghttp2_session_client_new(&session, callbacks, link);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE,
                            &(nghttp2_settings_entry){NGHTTP2_SETTINGS_ENABLE_PUSH, 0}, 1);
    return session;
}

static int start_connecting(const struct sockaddr_in *address) {
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    /* One address has ports for only 28,000 connections. */
    struct sockaddr_in source = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK + fd % SOURCE_ADDRESSES)}};
    setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){1}, sizeof(int));
    if (fd < 0 || bind(fd, (const struct sockaddr *)&source, sizeof source) != 0 ||
        (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 && errno != EINPROGRESS)) {
        g_error("a phone cannot connect: %s", g_strerror(errno));
    }
    return fd;
}

struct link *link_open(const struct link_target *target, const char *authorization, void *context) {
    int fd = start_connecting(&target->address);
    BIO *socket = BIO_new_socket(fd, BIO_CLOSE);
    struct link *link = g_new(struct link, 1);
    *link = (struct link){
        .target = target,
        .authorization = authorization,
        .context = context,
        .readiness = event_new(target->events, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_ready, link),
        .socket = target->tls != NULL ? BIO_push(BIO_new_ssl(target->tls, true), socket) : socket,
        .session = start_session(link),
        .outbox = g_byte_array_new(),
        .inbox = g_byte_array_new(),
    };
    event_add(link->readiness, NULL);
    return link;
}

void link_free(struct link *link) {
    event_free(link->readiness);
    nghttp2_session_del(link->session);
    BIO_free_all(link->socket);
    g_byte_array_unref(link->outbox);
    g_byte_array_unref(link->inbox);
    g_free(link);
}

void link_send(struct link *link, const Flagfall__V1__ConnectRequest *request) {
    size_t size = flagfall__v1__connect_request__get_packed_size(request), start = link->outbox->len;
    uint8_t *frame = g_byte_array_set_size(link->outbox, start + PREFIX_SIZE + size)->data + start;
    frame[0] = 0;
    memcpy(frame + 1, &(uint32_t){htonl(size)}, sizeof(uint32_t));
    flagfall__v1__connect_request__pack(request, frame + PREFIX_SIZE);
    if (link->stream_id != 0) {
        nghttp2_session_resume_data(link->session, link->stream_id);
        nghttp2_session_send(link->session); /* A failure also wakes on_ready. */
    }
}
