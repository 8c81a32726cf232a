/* The location gateway: drivers' positions come in, and their state goes out. */
#include "common/base/clock.h"
#include "common/flagfall/live/sign_outs.h"
#include "common/flagfall/routing/travel_file.h"
#include "common/rpc/small_buffers.h"
#include "common/service/service.h"
#include "services/location-gateway/polls.h"
#include "services/location-gateway/streams.h"
#include "services/location-gateway/trackers.h"

enum { TICK_MS = 200, SIGN_OUTS_TIMEOUT_MS = 2000 };

struct settings {
    double max_speed_kmh;
    int64_t ping_buffer_bytes, pings_per_second, max_streams, gather_ms;
    const char *travel_times_file;
    struct redis_settings redis;
    struct kafka_settings kafka;
    struct peer_settings peer;
};

#define FIELD(name) .offset = offsetof(struct settings, name)
static const struct setting setting_rows[] = {
    {"max-speed-kmh", SETTING_NUMBER, FIELD(max_speed_kmh), .fallback = "200", .min = 1, .max = 1000000,
     .help = "A ping that implies a higher speed is refused as a jump."},
    {"ping-buffer-bytes", SETTING_INTEGER, FIELD(ping_buffer_bytes), .fallback = "67108864", .min = 1024,
     .max = 1 << 30, .help = "How much may wait for Kafka. Idle drivers' pings are dropped from half of it."},
    {"pings-per-second", SETTING_INTEGER, FIELD(pings_per_second), .fallback = "100", .min = 1,
     .max = 1000000, .help = "The live pings that one driver may send. Ten times as many can come at once."},
    {"max-streams", SETTING_INTEGER, FIELD(max_streams), .fallback = "200000", .min = 1, .max = 10000000,
     .help = "How many drivers' streams one gateway holds. Keep it below the limit on open files."},
    {"gather-ms", SETTING_INTEGER, FIELD(gather_ms), .fallback = "20", .min = 0, .max = 100,
     .help = "How long a message may wait, so that the gateway wakes once for many. 0 costs far more CPU."},
    {"travel-times-file", SETTING_TEXT, FIELD(travel_times_file), .fallback = "",
     .help =
         "What `flagfall travel-times` made of the map. Without it, no car is matched to a road. It may be "
         "missing, and is read again when it changes."},
    {0},
};

struct parts {
    struct gateway gateway;
    struct travel_file *travel_file;
    struct streams *streams;
    struct polls *polls;
    struct trackers *trackers;
};

/* One tick for all sessions costs less than a timer for each, and gathers their work into batches. */
static void tick(void *context) {
    struct parts *parts = context;
    int64_t now_ms = clock_unix_ms();
    network_unref(parts->gateway.network);
    parts->gateway.network = travel_file_network(parts->travel_file);
    streams_tick(parts->streams, now_ms);
    polls_tick(parts->polls, now_ms);
    trackers_tick(parts->trackers, now_ms);
    ping_log_tick(parts->gateway.ping_log);
    errand_queue_send(parts->gateway.receipts);
    errand_queue_send(parts->gateway.opens);
    errand_queue_send(parts->gateway.reads);
}

static void forget_pollers(void *context) {
    struct parts *parts = context;
    polls_forget_all(parts->polls);
    trackers_forget_all(parts->trackers);
}

static enum err ask_for_sign_outs(void *peer, const char *digest, struct arena *arena, EndedSignIns **out) {
    Flagfall__Internal__V1__ListEndedSignInsRequest message =
        FLAGFALL__INTERNAL__V1__LIST_ENDED_SIGN_INS_REQUEST__INIT;
    message.digest = (char *)digest;
    struct rpc_request request = {&flagfall__internal__v1__session_service__descriptor, "ListEndedSignIns",
                                  .message = &message, .timeout_ms = SIGN_OUTS_TIMEOUT_MS};
    return peer_call(peer, request, arena, out);
}

static enum err serve(struct service *service, const struct settings *settings, struct ping_log *ping_log) {
    struct peer *peer = NULL;
    TRY(peer_new(&settings->peer, &service->auth, ROLE_GATEWAY, &peer));
    struct redis *redis = redis_new(&settings->redis);
    struct parts parts = {
        .gateway.max_speed_kmh = settings->max_speed_kmh,
        .gateway.pings_per_second = settings->pings_per_second,
        .gateway.max_streams = settings->max_streams,
        .gateway.listener = listener_new(&settings->redis, service->loop),
        .gateway.opens = errand_queue_new(ERRAND_OPEN, peer, service->loop),
        .gateway.reads = errand_queue_new(ERRAND_READ, peer, service->loop),
        .gateway.receipts = errand_queue_new(ERRAND_RECEIPT, peer, service->loop),
        .gateway.live_feed = live_feed_new(redis),
        .gateway.ping_log = ping_log,
    };
    if (setting_has_text(settings->travel_times_file)) {
        parts.travel_file = travel_file_watch_segments(settings->travel_times_file);
        parts.gateway.network = travel_file_network(parts.travel_file);
    }
    parts.streams = streams_new(&parts.gateway, service->server);
    parts.polls = polls_new(&parts.gateway, service->server);
    parts.trackers = trackers_new(&parts.gateway, parts.polls, peer, service->loop, service->server);
    struct sign_outs *sign_outs = sign_outs_start(service->server, service->loop, parts.gateway.listener,
                                                  (struct sign_out_source){ask_for_sign_outs, peer});
    loop_gather(service->loop, settings->gather_ms);
    loop_every(service->loop, TICK_MS, tick, &parts);

    struct failure outcome = failure_capture(service_run(service));

    sign_outs_stop(sign_outs);
    loop_run(service->loop, forget_pollers, &parts);
    listener_stop(parts.gateway.listener);
    loop_stop(service->loop);
    trackers_free(parts.trackers);
    polls_free(parts.polls);
    streams_free(parts.streams);
    live_feed_free(parts.gateway.live_feed);
    errand_queue_free(parts.gateway.receipts);
    errand_queue_free(parts.gateway.reads);
    errand_queue_free(parts.gateway.opens);
    listener_free(parts.gateway.listener);
    network_unref(parts.gateway.network);
    travel_file_stop(parts.travel_file);
    peer_free(peer);
    redis_free(redis);
    return failure_raise(&outcome);
}

int main(int argc, char **argv) {
    struct settings settings = {0};
    const struct setting_table tables[] = {
        {.rows = setting_rows, .values = &settings},
        {.rows = redis_setting_rows, .values = &settings.redis},
        {.rows = kafka_setting_rows, .values = &settings.kafka},
        {.rows = peer_setting_rows, .values = &settings.peer},
        {0},
    };
    struct service_definition definition = {
        .name = "location-gateway",
        .summary = "Takes drivers' positions, and tells them of their offers and rides.",
        .listen = "127.0.0.1:7401",
        .metrics_listen = "127.0.0.1:9401",
        .tables = tables,
        .serves_users = true,
        .max_strangers = 10000, /* For the drivers of another gateway that has died. */
        .options = small_buffers_start(),
    };
    struct service *service = service_new(&definition, argc, argv);

    struct kafka *kafka = NULL;
    struct ping_log *ping_log = NULL;
    enum err err = kafka_new(&settings.kafka, flagfall_topics, TOPIC_COUNT, &kafka);
    if (err == ERR_OK) {
        err = ping_log_new(kafka, (size_t)settings.ping_buffer_bytes, &ping_log);
    }
    if (err == ERR_OK) {
        err = serve(service, &settings, ping_log);
    }
    ping_log_free(ping_log);
    kafka_free(kafka);
    return service_exit(service, err);
}
