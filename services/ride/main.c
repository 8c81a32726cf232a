#include "common/clients/postgres/needs.h"
#include "common/clients/postgres/postgres.h"
#include "common/flagfall/tariff/reader.h"
#include "common/runtime/zone.h"
#include "common/service/service.h"
#include "services/ride/accounting/bookkeeper.h"
#include "services/ride/administering/papers.h"
#include "services/ride/admitting/sessions.h"
#include "services/ride/booking/areas.h"
#include "services/ride/dispatching/timers.h"
#include "services/ride/intervening/trail_writer.h"
#include "services/ride/market/store.h"
#include "services/ride/market/survey.h"
#include "services/ride/notifying/pushes.h"
#include "services/ride/notifying/texts.h"
#include "services/ride/notifying/webhooks.h"
#include "services/ride/paying/cashier.h"
#include "services/ride/pricing/tariffs.h"
#include "services/ride/repeating/keeper.h"
#include "services/ride/routes.h"
#include "services/ride/store/migrate.h"
#include "services/ride/store/relay.h"
#include "services/ride/store/rounds.h"
#include "services/ride/watching/watch.h"
#include "services/ride/zoning/calling.h"
#include "services/ride/zoning/marshal.h"

enum { MAX_RANK_CALLS = 256 }; /* Any more rides wait for their matchers. */

struct settings {
    const char *postgres_url, *tariff_file, *health_file, *time_zone;
    int64_t postgres_connections, postgres_lifetime_s;
    bool migrate_only;
    double max_speed_kmh;
    double travel_scale;
    int64_t fare_lifetime_ms, max_bookings_ahead, max_waiting_per_area, explain_settle_ms;
    struct lane_settings lanes;
    struct ride_rules rules;
    struct rank_rules rank_rules;

    struct redis_settings redis;
    struct kafka_settings kafka;
    struct router_settings router;
    struct survey_settings survey;
    struct stripe_settings stripe;
    struct notify_settings notify;
    struct trail_writer_settings trail_writer;
    struct map_settings map;
    struct site_settings site;
};

#define FIELD(name) .offset = offsetof(struct settings, name)
static const struct setting rows[] = {
    {"postgres-url", SETTING_SECRET, FIELD(postgres_url),
     .help = "PostgreSQL, as postgresql://user:password@host:port/database. Flagfall makes its own tables."},
    {"migrate-only", SETTING_SWITCH, FIELD(migrate_only),
     .help = "Bring the database up to this release, and exit. A ride service that starts does that too."},
    {"pool-threads", SETTING_INTEGER, FIELD(lanes.threads), .fallback = "4", .min = 1, .max = 64,
     .help = "Threads in each of the seven pools of handlers. Each thread can hold a PostgreSQL connection."},
    {"postgres-connections", SETTING_INTEGER, FIELD(postgres_connections), .fallback = "0", .max = 1000,
     .help = "The most that the threads share, since each takes megabytes of PostgreSQL's memory. Checks and "
             "outboxes add three. 0 is no limit."},
    {"postgres-lifetime-s", SETTING_INTEGER, FIELD(postgres_lifetime_s), .fallback = "300", .max = 86400,
     .help = "A shared connection is closed at about this age, which frees what it holds. 0 is never."},
    {"shed-after-ms", SETTING_INTEGER, FIELD(lanes.shed_after_ms), .fallback = "250", .min = 1, .max = 60000,
     .help = "Quotes and bookings are refused while drivers' answers wait this long for a thread."},
    {"disk-dir", SETTING_TEXT, FIELD(lanes.disk_dir), .fallback = "",
     .help = "A folder on the database's disk, if that is this machine's. See min-free-disk-mb."},
    {"min-free-disk-mb", SETTING_INTEGER, FIELD(lanes.min_free_disk_mb), .fallback = "500", .max = 100000000,
     .help = "Quotes and bookings are refused while disk-dir has less room than this."},
    {"max-waiting-per-area", SETTING_INTEGER, FIELD(max_waiting_per_area), .fallback = "200000", .min = 1,
     .max = 100000000, .help = "How many rides may wait for a driver in one area, of about 18 km by 18 km."},
    {"explain-settle-ms", SETTING_INTEGER, FIELD(explain_settle_ms), .fallback = "30000", .min = 0,
     .max = 600000, .help = "How long after a ride's search its rounds move from Redis to PostgreSQL."},
    {"tariff-file", SETTING_TEXT, FIELD(tariff_file), .fallback = "",
     .help = "A tariff in JSON. It comes into force at start-up, if it differs from the last file that did."},
    {"health-file", SETTING_TEXT, FIELD(health_file), .fallback = "",
     .help = "Where `flagfall doctor` leaves its findings, for GetServerHealth. `flagfall up` sets it."},
    {"time-zone", SETTING_TEXT, FIELD(time_zone), .fallback = "UTC",
     .help = "The fleet's, such as Europe/Paris. A series of rides keeps the one that it was made in."},
    {"fare-lifetime-ms", SETTING_INTEGER, FIELD(fare_lifetime_ms), .fallback = "300000", .min = 100,
     .max = 86400000, .help = "How long a quote can be booked."},
    {"dispatch-deadline-ms", SETTING_INTEGER, FIELD(rules.dispatch_deadline_ms), .fallback = "60000",
     .min = 1000, .max = 3600000, .help = "How long a ride waits for a driver to accept it."},
    {"ahead-margin-ms", SETTING_INTEGER, FIELD(rules.ahead.margin_ms), .fallback = AHEAD_DEFAULT_MARGIN_MS,
     .min = 0, .max = 3600000, .help = "How early a car is sent to be at the pickup of a booking ahead."},
    {"ahead-warning-ms", SETTING_INTEGER, FIELD(rules.ahead.warning_ms), .fallback = "900000", .min = 0,
     .max = 86400000,
     .help = "A booking ahead is flagged if it has no car in sight this long before its time."},
    {"ahead-wait-ms", SETTING_INTEGER, FIELD(rules.ahead.wait_ms), .fallback = AHEAD_DEFAULT_WAIT_MS,
     .min = 1000, .max = 3600000,
     .help = "How long after its time a booking ahead still looks for a car, unless it has a max_wait."},
    {"max-bookings-ahead", SETTING_INTEGER, FIELD(max_bookings_ahead), .fallback = "50", .min = 0,
     .max = 100000, .help = "How many open bookings ahead a rider may have made. A desk's do not count."},
    {"promise-slack-ms", SETTING_INTEGER, FIELD(rules.promise_slack_ms), .fallback = "120000", .min = 0,
     .max = 3600000,
     .help = "A next job goes back to dispatch once its car would be this much later than its ETA."},
    {"max-detour-ms", SETTING_INTEGER, FIELD(rules.sharing.detour_ms), .fallback = SHARING_DEFAULT_DETOUR_MS,
     .min = 0, .max = 3600000, .help = "How much longer than the direct drive a shared ride may be made."},
    {"max-detour-percent", SETTING_INTEGER, FIELD(rules.sharing.detour_percent),
     .fallback = SHARING_DEFAULT_DETOUR_PERCENT, .min = 0, .max = 200,
     .help = "The same, as a part of the direct drive. The greater of the two is promised."},
    {"travel-scale", SETTING_NUMBER, FIELD(travel_scale), .fallback = "1", .min = 0.01, .max = 100,
     .help = "The matchers' own, by which a shared ride is timed again at its accept."},
    {"offer-window-ms", SETTING_INTEGER, FIELD(rules.offer_window_ms), .fallback = "15000", .min = 500,
     .max = 600000, .help = "How long a driver has to answer an offer."},
    {"receipt-window-ms", SETTING_INTEGER, FIELD(rules.receipt_window_ms), .fallback = "4000", .min = 200,
     .max = 600000, .help = "How long a driver's phone has to confirm that an offer arrived."},
    {"no-show-wait-ms", SETTING_INTEGER, FIELD(rules.no_show_wait_ms), .fallback = "300000", .min = 0,
     .max = 3600000, .help = "How long a driver must wait at the pickup before reporting a no-show."},
    {"driver-silence-ms", SETTING_INTEGER, FIELD(rules.driver_silence_ms), .fallback = "120000", .min = 3000,
     .max = 1800000,
     .help =
         "After this long without a ping, a driver loses a ride that has not started. A trip is flagged."},
    {"not-moving-ms", SETTING_INTEGER, FIELD(rules.not_moving_ms), .fallback = "300000", .min = 0,
     .max = 86400000,
     .help = "A ride is flagged when its car has stood still this long on its way. 0 means never."},
    {"rank-keep-ms", SETTING_INTEGER, FIELD(rank_rules.keep_ms), .fallback = "600000", .min = 0,
     .max = 86400000,
     .help = "How long a car keeps its place in a rank without a signal, or through a pause."},
    {"rank-short-job-m", SETTING_INTEGER, FIELD(rank_rules.short_job_m), .fallback = "5000", .min = 0,
     .max = 1000000, .help = "A trip that was quoted as no longer than this keeps a car's place in a rank."},
    {"rank-return-ms", SETTING_INTEGER, FIELD(rank_rules.return_ms), .fallback = "2700000", .min = 0,
     .max = 86400000,
     .help = "How long after accepting a short job a car must be back in its rank, to keep its place."},
    {"max-speed-kmh", SETTING_NUMBER, FIELD(max_speed_kmh), .fallback = "200", .min = 1, .max = 1000000,
     .help = "The meter does not count a jump that implies a higher speed."},
    {"aftermath-ms", SETTING_INTEGER, FIELD(rules.aftermath_ms), .fallback = "600000", .min = 0,
     .max = 86400000,
     .help = "How long after a ride its driver still sees the passenger and addresses, and an alarm can be "
             "raised."},
    {0},
};

static enum err serve(struct service *service, const struct settings *settings, struct kafka *kafka,
                      struct context *context) {
    context->redis = redis_new(&settings->redis);
    context->index = geoindex_reader_new(context->redis);
    context->max_speed_kmh = settings->max_speed_kmh;
    context->router = router_new(&settings->router);
    context->relay = relay_start(&ride_outbox, context->db, kafka);
    struct relay *payment_relay = relay_start(&payment_outbox, context->db, kafka);
    context->round_mover = round_mover_start(context->db, context->redis, settings->explain_settle_ms);
    context->areas = areas_start(context->db, settings->max_waiting_per_area);
    context->zones = zones_start(context->db);
    context->callers = pool_new("rank-calls", 1, MAX_RANK_CALLS);
    context->market = market_mirror_start(context->db);
    struct listener *listener = listener_new(&settings->redis, service->loop);
    struct watches *watches = watches_new(service->server, service->loop, listener, context);
    context->sign_outs = sign_outs_start(service->server, service->loop, listener,
                                         (struct sign_out_source){sessions_read_ended, context->db});
    struct lanes *lanes = lanes_new(&settings->lanes);
    routes_add(service->server, context, lanes);
    struct timers *timers = timers_start(context);
    struct claimer *keeper = keeper_start(context);
    struct bookkeeper *bookkeeper = bookkeeper_start(context);
    struct worker *papers = papers_start(context);
    struct claimer *marshal = marshal_start(context);
    struct surveyor *surveyor = surveyor_start(context, &settings->survey);
    struct cashier *cashier = cashier_start(context, &settings->stripe);

    enum err err = service_run(service);

    cashier_stop(cashier);
    bookkeeper_stop(bookkeeper);
    worker_stop(papers);
    claimer_stop(marshal);
    surveyor_stop(surveyor);
    claimer_stop(keeper);
    timers_stop(timers);
    lanes_free(lanes);
    pool_free(context->callers);
    sign_outs_stop(context->sign_outs);
    watches_stop(watches);
    listener_stop(listener);
    mirror_stop(context->zones);
    mirror_stop(context->market);
    areas_stop(context->areas);
    round_mover_stop(context->round_mover);
    relay_stop(payment_relay);
    relay_stop(context->relay);
    loop_stop(service->loop);
    watches_free(watches);
    listener_free(listener);
    router_free(context->router);
    geoindex_reader_free(context->index);
    redis_free(context->redis);
    return err;
}

static enum err migrate_database(const char *url) {
    g_autoptr(Connection) connection = NULL;
    TRY(postgres_prepare(url));
    TRY(needs_check_server(url));
    TRY(connection_open(url, &connection));
    return migrate(connection);
}

/* The parts that a bad setting can stop. The caller frees them either way. */
static enum err prepare(const struct settings *settings, struct context *context, struct kafka **kafka) {
    TRY(map_settings_check(&settings->map));
    TRY(site_settings_check(&settings->site));
    TRY(zone_open("time-zone", settings->time_zone, &context->zone));
    g_auto(Arena) arena = {0};
    const char *tariff_text = NULL;
    struct tariff tariff = {.currency = ""};
    if (*settings->tariff_file != '\0') {
        TRY(tariff_read_file(settings->tariff_file, &arena, &tariff_text, &tariff));
    }
    TRY(stripe_new(&settings->stripe, tariff.currency, &context->stripe));
    TRY(db_new(settings->postgres_url, migrate, &context->db));
    db_limit(context->db, settings->postgres_connections, settings->postgres_lifetime_s * 1000);
    context->tariffs = tariffs_start(context->db, tariff_text);
    return kafka_new(&settings->kafka, flagfall_topics, TOPIC_COUNT, kafka);
}

int main(int argc, char **argv) {
    struct settings settings = {0};
    const struct setting_table tables[] = {
        {rows, .values = &settings},
        {redis_setting_rows, .values = &settings.redis},
        {kafka_setting_rows, .values = &settings.kafka},
        {router_setting_rows, .values = &settings.router},
        {survey_setting_rows, .values = &settings.survey},
        {stripe_setting_rows, .values = &settings.stripe},
        {notify_setting_rows, .values = &settings.notify},
        {trail_writer_setting_rows, .values = &settings.trail_writer},
        {map_setting_rows, .values = &settings.map},
        {site_setting_rows, .values = &settings.site},
        {0},
    };
    const struct service_definition definition = {
        .name = "ride",
        .summary = "Quotes, books and keeps rides, and the register of drivers, in PostgreSQL.",
        .listen = "127.0.0.1:7400",
        .metrics_listen = "127.0.0.1:9400",
        .tables = tables,
        .serves_users = true,
    };
    struct service *service = service_new(&definition, argc, argv);
    if (settings.migrate_only) {
        return service_exit(service, migrate_database(settings.postgres_url));
    }
    struct context context = {
        .auth = &service->auth,
        .rules = settings.rules,
        .travel_scale = settings.travel_scale,
        .rank_rules = settings.rank_rules,
        .notice_ride = calling_notice,
        .max_bookings_ahead = settings.max_bookings_ahead,
        .fare_lifetime_ms = settings.fare_lifetime_ms,
        .map = settings.map,
        .site = settings.site,
        .health_file = settings.health_file,
    };
    struct kafka *kafka = NULL;
    struct webhooks *webhooks = NULL;
    struct pushes *pushes = NULL;
    enum err err = prepare(&settings, &context, &kafka);
    if (err == ERR_OK) {
        err = trail_writer_new(&settings.trail_writer, &service->auth, &context.trail_writer);
    }
    if (err == ERR_OK) {
        err = webhooks_start(&settings.notify, context.db, kafka, &webhooks);
    }
    if (err == ERR_OK) {
        err = pushes_start(&settings.notify, context.db, kafka, &pushes);
    }
    if (err == ERR_OK) {
        err = texts_start(&settings.notify, &context, kafka, &context.texts);
    }
    if (err == ERR_OK) {
        err = serve(service, &settings, kafka, &context);
    }
    struct failure ending = failure_capture(err);
    texts_stop(context.texts);
    pushes_stop(pushes);
    webhooks_stop(webhooks);
    trail_writer_free(context.trail_writer);
    kafka_free(kafka);
    tariffs_stop(context.tariffs);
    db_free(context.db);
    stripe_free(context.stripe);
    g_clear_pointer(&context.zone, g_time_zone_unref);
    return service_exit(service, failure_raise(&ending));
}
