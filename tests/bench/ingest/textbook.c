/* The baseline: gRPC and librdkafka as they come, and for each ping a GEOADD and a Kafka record.
 *
 *     ingest-textbook ADDRESS REDIS_PORT KAFKA_BROKERS PEM_FILE
 *
 * It validates nothing, and takes a stream's token to be its driver's id. */
#include "common/base/clock.h"
#include "common/rpc/payload.h"
#include "tests/bench/ingest/bare_server.h"

#include <flagfall/events/v1/events.pb-c.h>
#include <flagfall/v1/location_service.pb-c.h>
#include <hiredis/hiredis.h>
#include <librdkafka/rdkafka.h>

static redisContext *redis;
static rd_kafka_t *producer;

static void index_ping(const char *driver_id, const Flagfall__V1__LatLng *location) {
    redisReply *reply =
        redisCommand(redis, "GEOADD textbook %f %f %s", location->longitude, location->latitude, driver_id);
    if (reply == NULL || reply->type != REDIS_REPLY_INTEGER) {
        g_error("GEOADD failed: %s", reply != NULL ? reply->str : redis->errstr);
    }
    freeReplyObject(reply);
}

static void log_ping(struct arena *arena, char *driver_id, const Flagfall__V1__Ping *ping) {
    Flagfall__Events__V1__Fix fix = FLAGFALL__EVENTS__V1__FIX__INIT, *fixes = &fix;
    fix.driver_id = driver_id;
    fix.unix_ms = clock_unix_ms();
    fix.sequence = ping->sequence;
    fix.latitude = ping->location->latitude;
    fix.longitude = ping->location->longitude;
    fix.accuracy_meters = ping->accuracy_meters->value;
    fix.heading_degrees = ping->heading_degrees->value;
    fix.speed_meters_per_second = ping->speed_meters_per_second->value;
    Flagfall__Events__V1__PingBatch batch = FLAGFALL__EVENTS__V1__PING_BATCH__INIT;
    batch.n_fixes = 1;
    batch.fixes = &fixes;

    uint8_t *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(&batch.base));
    size_t size = protobuf_c_message_pack(&batch.base, bytes);
    rd_kafka_producev(producer, RD_KAFKA_V_TOPIC("location.pings"),
                      RD_KAFKA_V_KEY(driver_id, strlen(driver_id)), RD_KAFKA_V_VALUE(bytes, size),
                      RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
    rd_kafka_poll(producer, 0);
}

static void on_message(grpc_slice authorization, grpc_byte_buffer **message) {
    g_auto(Arena) arena = {0};
    char *driver_id = slice_text(&arena, authorization) + strlen("Bearer ");
    ProtobufCBinaryData bytes = payload_take(&arena, message);
    Flagfall__V1__ConnectRequest *request =
        flagfall__v1__connect_request__unpack(NULL, bytes.len, bytes.data);
    index_ping(driver_id, request->ping->location);
    log_ping(&arena, driver_id, request->ping);
    flagfall__v1__connect_request__free_unpacked(request, NULL);
}

int main(int argc, char **argv) {
    if (argc != 5) {
        g_error("usage: ingest-textbook ADDRESS REDIS_PORT KAFKA_BROKERS PEM_FILE");
    }
    redis = redisConnect("127.0.0.1", (int)g_ascii_strtoll(argv[2], NULL, 10));
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", argv[3], NULL, 0);
    producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0);

    grpc_init();
    grpc_completion_queue *queue = bare_server_start(argv[1], argv[4], NULL);
    for (;;) {
        bare_server_handle(grpc_completion_queue_next(queue, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL),
                           on_message);
    }
}
