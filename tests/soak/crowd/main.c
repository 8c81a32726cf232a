#include "common/base/clock.h"
#include "tests/bench/traffic/client.h"
#include "tests/soak/crowd/events.h"
#include "tests/soak/crowd/told.h"

#include <math.h>

enum { TICK_MS = 20, LEAST_RETRY_MS = 200, MOST_RETRY_MS = 1000 };

struct flags {
    const char *gateway, *ride, *told;
    int64_t seed, drivers, riders, rate;
};

#define FIELD(name) .offset = offsetof(struct flags, name)
static const struct setting rows[] = {
    {"gateway", SETTING_TEXT, FIELD(gateway), .help = "The gateways, as ipv4:ADDRESS:PORT,ADDRESS:PORT."},
    {"ride", SETTING_TEXT, FIELD(ride), .help = "The ride services, likewise."},
    {"told", SETTING_TEXT, FIELD(told), .help = "The file for what the users are told."},
    {"seed", SETTING_INTEGER, FIELD(seed), .max = INT32_MAX, .help = "It fixes each user's choices."},
    {"drivers", SETTING_INTEGER, FIELD(drivers), .max = 100000, .help = "They must be registered."},
    {"riders", SETTING_INTEGER, FIELD(riders), .max = 100000, .help = "They must have cards."},
    {"rate", SETTING_INTEGER, FIELD(rate), .max = 100000,
     .help = "How many idle riders set out each second."},
    {0},
};

static const char usage[] = "Usage: crowd FLAGS\n\n"
                            "Answers each line of its input with one of JSON, until the input ends.\n\n"
                            "  open     riders set out from now on\n"
                            "  close    no more do\n"
                            "  brokers  asks Kafka how many copies are in sync\n"
                            "  status   only answers";

struct show {
    struct flags flags;
    struct crowd crowd;
    GPtrArray *drivers, *riders;
    atomic_bool is_open;
    int64_t ticked_ms;
    double riders_due;
    struct events *events;
};

struct point somewhere_in(int town, double radius_m, GRand *chance) {
    const double meters_per_degree = 111195;
    double angle = g_rand_double_range(chance, 0, 2 * G_PI);
    double degrees = radius_m * sqrt(g_rand_double(chance)) / meters_per_degree;
    return (struct point){10 + degrees * cos(angle), 10 + town + degrees * sin(angle)};
}

void crowd_call(struct crowd *crowd, const char *method, const char *token, const void *message,
                void *context, void (*on_done)(void *context, enum err err, const void *reply)) {
    struct rpc_request request = {&flagfall__v1__ride_service__descriptor, method, token, message,
                                  CALL_TIMEOUT_MS};
    rpc_client_start(crowd->world.ride_service, crowd->world.loop, &request, context, on_done);
}

int64_t retry_time_ms(enum err err) {
    bool passes = err == ERR_UNAVAILABLE || err == ERR_EXHAUSTED || err == ERR_STALE;
    return passes ? clock_steady_ms() + g_random_int_range(LEAST_RETRY_MS, MOST_RETRY_MS) : 0;
}

/* When every rider is out, the rate gives way, so a slow machine has fewer rides and no longer queues. */
static void tick(void *context) {
    struct show *show = context;
    struct crowd *crowd = &show->crowd;
    int64_t now_ms = clock_steady_ms();
    show->riders_due += show->is_open ? (double)(show->flags.rate * (now_ms - show->ticked_ms)) / 1000 : 0;
    show->ticked_ms = now_ms;
    while (show->riders_due >= 1) {
        show->riders_due--;
        if (crowd->idle_riders.length > 0) {
            rider_set_out(g_queue_pop_head(&crowd->idle_riders));
        }
    }
    for (size_t i = 0; i < show->riders->len; i++) {
        rider_tick(show->riders->pdata[i], now_ms);
    }
    for (size_t i = 0; i < show->drivers->len; i++) {
        driver_tick(show->drivers->pdata[i], now_ms);
    }
    client_exchange(crowd->world.ride_service);
    client_exchange(crowd->world.gateway);
}

static void print_status(void *context) {
    const struct show *show = context;
    size_t offline = 0;
    for (size_t i = 0; i < show->drivers->len; i++) {
        offline += !driver_is_online(show->drivers->pdata[i]);
    }
    int64_t flowing_ms = INT64_MAX;
    for (int town = 0; town < TOWNS; town++) {
        flowing_ms = MIN(flowing_ms, show->crowd.accepted_ms[town]);
    }
    printf("{\"offline\":%zu,\"riding\":%u,\"published\":%lld,\"every_town_accepted_since_ms\":%lld}\n",
           offline, show->riders->len - show->crowd.idle_riders.length, (long long)events_count(show->events),
           (long long)flowing_ms);
}

int main(int argc, char **argv) {
    struct show show = {.drivers = g_ptr_array_new(), .riders = g_ptr_array_new()};
    struct auth_settings auth = {0};
    struct kafka_settings kafka = {0};
    const struct setting_table tables[] = {{rows, &show.flags, .flags_only = true},
                                           {.rows = auth_setting_rows, .values = &auth},
                                           {.rows = kafka_setting_rows, .values = &kafka},
                                           {0}};
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, "crowd", argc, argv);

    told_open(show.flags.told);
    show.events = events_follow(&kafka);
    show.crowd = (struct crowd){
        .world = {.loop = loop_new(),
                  .gateway = rpc_client_new("the location gateway", show.flags.gateway),
                  .ride_service = rpc_client_new("the ride service", show.flags.ride),
                  .auth = &auth},
        .seed = (guint32)show.flags.seed,
        .riding = g_hash_table_new(g_str_hash, g_str_equal),
    };
    for (int i = 0; i < show.flags.drivers; i++) {
        g_ptr_array_add(show.drivers, driver_new(&show.crowd, i));
    }
    for (int i = 0; i < show.flags.riders; i++) {
        g_ptr_array_add(show.riders, rider_new(&show.crowd, i));
    }
    loop_every(show.crowd.world.loop, TICK_MS, tick, &show);

    for (char line[16]; fgets(line, sizeof line, stdin) != NULL;) {
        show.is_open = g_str_equal(line, "open\n") || (show.is_open && !g_str_equal(line, "close\n"));
        if (g_str_equal(line, "brokers\n")) {
            printf("{\"in_sync\":%d}\n", events_fewest_in_sync(show.events));
        } else {
            loop_run(show.crowd.world.loop, print_status, &show);
        }
        fflush(stdout);
    }
    /* Its connections close with it, as if every phone had lost its signal. */
    told_flush();
    _Exit(0);
}
