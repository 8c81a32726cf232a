/* The call layer against itself, over a Unix socket. tests/integration does the same with stock clients. */
#include "common/rpc/client.h"
#include "common/rpc/server.h"
#include "common/wire/wire.h"
#include "tests/unit/support/unit.h"

#include <flagfall/v1/location_service.pb-c.h>
#include <flagfall/v1/ride_service.pb-c.h>
#include <glib/gstdio.h>
#include <semaphore.h>

enum { TIMEOUT_MS = 60000 };

static const struct auth_settings auth = {"a secret that is long enough for HS256", "issuer", "audience"};
static char *folder, *socket_path;
static struct loop *loop;
static struct pool *pool;
static struct verifier *verifier;
static struct rpc_server *server;
static struct rpc_client *client;
static sem_t closed_on_server;

static enum err get_ride(struct rpc_call *call) {
    const Flagfall__V1__GetRideRequest *request = call->request;
    if (strcmp(request->ride_id, "missing") == 0) {
        return FAIL(ERR_NOT_FOUND, "RIDE_NOT_FOUND", "there is no such ride");
    }
    if (strcmp(request->ride_id, "unlucky") == 0) {
        return FAIL(ERR_INTERNAL, "NEW_REASON", "db.internal refused SELECT");
    }
    Flagfall__V1__Ride *ride = call->reply;
    ride->ride_id = request->ride_id;
    ride->rider_id = call->caller.subject;
    return ERR_OK;
}

static enum err refuse_ping(struct rpc_stream *stream, const void *message) {
    Flagfall__V1__PingRefusal refusal = FLAGFALL__V1__PING_REFUSAL__INIT;
    refusal.sequence = ((const Flagfall__V1__ConnectRequest *)message)->ping->sequence;
    Flagfall__V1__ConnectResponse response = FLAGFALL__V1__CONNECT_RESPONSE__INIT;
    response.kind_case = FLAGFALL__V1__CONNECT_RESPONSE__KIND_PING_REFUSAL;
    response.ping_refusal = &refusal;
    rpc_stream_send(stream, &response);
    return refusal.sequence == UINT64_MAX ? FAIL(ERR_STALE, "ENOUGH", "that was the last") : ERR_OK;
}

static void note_close(G_GNUC_UNUSED struct rpc_stream *stream) {
    sem_post(&closed_on_server);
}

static void start_server(void) {
    static const struct rpc_stream_handlers handlers = {.on_message = refuse_ping, .on_close = note_close};
    static const struct rpc_method rides[] = {{"GetRide", ROLE_RIDER, .blocking = get_ride}, {0}};
    static const struct rpc_method locations[] = {
        {"Connect", ROLE_DRIVER, .stream = &handlers, .streams_requests = true}, {0}};
    folder = g_dir_make_tmp(NULL, NULL);
    socket_path = g_build_filename(folder, "socket", NULL);
    g_autofree char *address = g_strconcat("unix:", socket_path, NULL);
    sem_init(&closed_on_server, 0, 0);
    loop = loop_new();
    pool = pool_new("test", 2, 16);
    const struct verifier_settings users = {.algorithms = "HS256",
                                            .key_set = {.url = "", .file = "", .ca_file = ""}};
    ck_assert_ok(verifier_new(&auth, &users, &verifier));
    server = rpc_server_new(loop, verifier, NULL, 100, NULL);
    rpc_server_add(server,
                   &(struct rpc_routes){&flagfall__v1__ride_service__descriptor, rides, .pool = pool});
    rpc_server_add(server,
                   &(struct rpc_routes){&flagfall__v1__location_service__descriptor, .methods = locations});
    ck_assert_ok(rpc_server_start(server, address));
    client = rpc_client_new("the test server", address);
}

static void stop_server(void) {
    rpc_server_stop(server);
    pool_free(pool);
    loop_stop(loop);
    rpc_client_free(client);
    rpc_server_free(server);
    loop_free(loop);
    verifier_free(verifier);
    g_remove(socket_path);
    g_rmdir(folder);
    g_free(socket_path);
    g_free(folder);
}

static enum err call_ride_service(const char *method, enum role role, const char *ride_id,
                                  struct arena *arena, Flagfall__V1__Ride **reply) {
    g_autofree char *token = role == ROLE_NONE ? NULL : auth_sign(&auth, role, "ada", 600);
    Flagfall__V1__GetRideRequest message = FLAGFALL__V1__GET_RIDE_REQUEST__INIT;
    message.ride_id = (char *)ride_id;
    struct rpc_request request = {&flagfall__v1__ride_service__descriptor, method, token, &message,
                                  TIMEOUT_MS};
    return rpc_client_call(client, &request, arena, reply);
}

START_TEST(a_handler_sees_the_request_and_the_caller) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__Ride *ride = NULL;
    ck_assert_ok(call_ride_service("GetRide", ROLE_RIDER, "r-1", &arena, &ride));
    ck_assert_str_eq(ride->ride_id, "r-1");
    ck_assert_str_eq(ride->rider_id, "ada");
}
END_TEST

static const struct {
    const char *method;
    enum role role;
    const char *ride_id;
    enum err err;
    const char *reason;
} refusals[] = {
    {"GetRide", ROLE_RIDER, "missing", ERR_NOT_FOUND, "RIDE_NOT_FOUND"},
    {"GetRide", ROLE_NONE, "r-1", ERR_UNAUTHENTICATED, "TOKEN_MISSING"},
    {"GetRide", ROLE_DRIVER, "r-1", ERR_DENIED, "ROLE_NOT_ALLOWED"},
    {"GetRide", ROLE_RIDER, "\xff", ERR_INVALID, "INVALID_FIELD"},
    {"CancelRide", ROLE_RIDER, "r-1", ERR_UNIMPLEMENTED, "UNKNOWN_METHOD"},
};

START_TEST(a_failure_arrives_with_its_reason) {
    g_auto(Arena) arena = {0};
    enum err err =
        call_ride_service(refusals[_i].method, refusals[_i].role, refusals[_i].ride_id, &arena, NULL);
    ck_assert_int_eq(err, refusals[_i].err);
    ck_assert_str_eq(err_reason(), refusals[_i].reason);
}
END_TEST

START_TEST(our_own_failure_keeps_its_reason_and_loses_its_text) {
    g_auto(Arena) arena = {0};
    ck_assert_int_eq(call_ride_service("GetRide", ROLE_RIDER, "unlucky", &arena, NULL), ERR_INTERNAL);
    ck_assert_str_eq(err_reason(), "NEW_REASON");
    ck_assert(
        g_regex_match_simple("^the service has failed \\(request id [-0-9a-f]{36}\\)$", err_message(), 0, 0));
}
END_TEST

START_TEST(a_stopped_server_is_named) {
    g_auto(Arena) arena = {0};
    rpc_server_stop(server);
    ck_assert_int_eq(call_ride_service("GetRide", ROLE_RIDER, "r-1", &arena, NULL), ERR_UNAVAILABLE);
    ck_assert_contains(err_message(), "the test server");
}
END_TEST

struct conversation {
    int64_t token_lifetime_s;
    uint64_t ping_count, last_sequence;
    struct rpc_client_stream *stream;
    uint64_t heard_in_order;
    struct failure ending;
    sem_t answered, ended;
};

static void on_response(void *context, const void *message) {
    struct conversation *conversation = context;
    uint64_t sequence = ((const Flagfall__V1__ConnectResponse *)message)->ping_refusal->sequence;
    conversation->heard_in_order += sequence == conversation->heard_in_order + 1 || sequence == UINT64_MAX;
    sem_post(&conversation->answered);
}

static void on_ended(void *context, enum err err) {
    struct conversation *conversation = context;
    conversation->ending = failure_capture(err);
    sem_post(&conversation->ended);
}

static void send_pings(void *context) {
    static const struct rpc_client_handlers handlers = {on_response, on_ended};
    struct conversation *conversation = context;
    g_autofree char *token = auth_sign(&auth, ROLE_DRIVER, "d-1", conversation->token_lifetime_s);
    struct rpc_request request = {&flagfall__v1__location_service__descriptor, "Connect", .token = token};
    conversation->stream = rpc_client_open(client, loop, &request, conversation, &handlers);

    Flagfall__V1__Ping ping = FLAGFALL__V1__PING__INIT;
    Flagfall__V1__ConnectRequest message = FLAGFALL__V1__CONNECT_REQUEST__INIT;
    message.kind_case = FLAGFALL__V1__CONNECT_REQUEST__KIND_PING;
    message.ping = &ping;
    for (uint64_t i = 1; i <= conversation->ping_count; i++) {
        ping.sequence = i == conversation->ping_count ? conversation->last_sequence : i;
        rpc_client_send(conversation->stream, &message);
    }
}

static void begin(struct conversation *conversation) {
    sem_init(&conversation->answered, 0, 0);
    sem_init(&conversation->ended, 0, 0);
    loop_run(loop, send_pings, conversation);
}

START_TEST(a_stream_delivers_everything_in_order_before_its_status) {
    struct conversation conversation = {600, .ping_count = 500, .last_sequence = UINT64_MAX};
    begin(&conversation);
    sem_wait(&conversation.ended);
    sem_wait(&closed_on_server);
    ck_assert_uint_eq(conversation.heard_in_order, 500);
    ck_assert_int_eq(conversation.ending.err, ERR_STALE);
    ck_assert_str_eq(conversation.ending.reason, "ENOUGH");
}
END_TEST

START_TEST(a_stream_ends_when_its_token_expires) {
    struct conversation conversation = {2, .ping_count = 1, .last_sequence = 1};
    begin(&conversation);
    sem_wait(&conversation.ended);
    ck_assert_str_eq(conversation.ending.reason, "TOKEN_EXPIRED");
}
END_TEST

START_TEST(a_stream_ends_when_the_server_stops) {
    struct conversation conversation = {600, .ping_count = 1, .last_sequence = 1};
    begin(&conversation);
    sem_wait(&conversation.answered);
    rpc_server_stop(server);
    sem_wait(&conversation.ended);
    ck_assert_int_eq(conversation.ending.err, ERR_UNAVAILABLE);
    ck_assert_str_eq(conversation.ending.reason, "SHUTTING_DOWN");
}
END_TEST

static void hang_up(void *context) {
    rpc_client_cancel(((struct conversation *)context)->stream);
}

START_TEST(the_server_hears_of_a_cancel) {
    struct conversation conversation = {600, .ping_count = 1, .last_sequence = 1};
    begin(&conversation);
    sem_wait(&conversation.answered);
    loop_run(loop, hang_up, &conversation);
    sem_wait(&closed_on_server);
    sem_wait(&conversation.ended);
    ck_assert_int_eq(conversation.ending.err, ERR_UNAVAILABLE);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start_server, stop_server);
    tcase_add_test(tests, a_handler_sees_the_request_and_the_caller);
    add_row_test(tests, a_failure_arrives_with_its_reason, refusals);
    tcase_add_test(tests, our_own_failure_keeps_its_reason_and_loses_its_text);
    tcase_add_test(tests, a_stopped_server_is_named);
    tcase_add_test(tests, a_stream_delivers_everything_in_order_before_its_status);
    tcase_add_test(tests, a_stream_ends_when_its_token_expires);
    tcase_add_test(tests, a_stream_ends_when_the_server_stops);
    tcase_add_test(tests, the_server_hears_of_a_cancel);
}
