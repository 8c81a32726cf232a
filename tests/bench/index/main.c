/* Measures each store that it is given, and prints their figures as JSON.
 *
 * The stores take turns at small pieces of the same work, so a machine whose speed wanders slows all alike.
 */
#include "common/base/clock.h"
#include "tests/bench/index/contender.h"

enum { STORES = 4, QUERIES_PER_TURN = 200, CHECKED_SEARCHES = 100, REFRESH_AFTER_MS = 10000 };

static const char *const store_names[STORES] = {"geo", "tuned_geo", "tile38", "flagfall"};
static const struct store *const stores[STORES] = {&geo_store, &tuned_geo_store, &tile38_store,
                                                   &flagfall_store};
static const char *const place_names[PLACES] = {"countryside", "city", "crowd", "lone_crowd"};

struct flags {
    const char *addresses[STORES];
    int64_t drivers, turns;
};

#define FIELD(name) .offset = offsetof(struct flags, name)
static const struct setting flag_rows[] = {
    {"geo", SETTING_TEXT, FIELD(addresses[0]), .fallback = "", .help = "An empty Redis."},
    {"tuned-geo", SETTING_TEXT, FIELD(addresses[1]), .fallback = "", .help = "Another."},
    {"tile38", SETTING_TEXT, FIELD(addresses[2]), .fallback = "", .help = "A Tile38."},
    {"flagfall", SETTING_ADDRESS, FIELD(addresses[3]), .help = "An empty Redis for the index."},
    {"drivers", SETTING_INTEGER, FIELD(drivers), .min = 50000, .max = 2000000, .help = "The fleet's size."},
    {"turns", SETTING_INTEGER, FIELD(turns), .min = 1, .max = 100, .help = "Turns at each kind of work."},
    {0},
};

struct bench {
    struct world world;
    struct contender contenders[STORES];
    size_t count;
    struct contender *flagfall; /* The last. */
    struct effort refreshes;
    int64_t refreshed_ms;
    int64_t turns;
};

static void load_all(struct bench *bench) {
    for (int tick = 0; tick < TICKS_PER_PING; tick++) {
        struct pings pings = world_tick(&bench->world);
        for (struct contender *each = bench->contenders; each < bench->contenders + bench->count; each++) {
            contender_send(each, each->store->load, pings, bench->world.now_ms, &(struct effort){0});
        }
    }
}

/* Its records expire by the real clock, so every car pings it again from time to time. */
static void refresh_flagfall(struct bench *bench) {
    struct contender *flagfall = bench->flagfall;
    /* After a pause, a writer first sends all its cars again. That is not the cost of a ping. */
    struct pings none = {bench->world.cars, 0};
    contender_send(flagfall, flagfall->store->write, none, bench->world.now_ms, &(struct effort){0});
    for (int tick = 0; tick < TICKS_PER_PING; tick++) {
        struct pings pings = world_tick(&bench->world);
        contender_send(flagfall, flagfall->store->write, pings, bench->world.now_ms, &bench->refreshes);
    }
    bench->refreshed_ms = clock_steady_ms();
}

static void load(struct bench *bench) {
    double empty_bytes[STORES] = {0};
    for (size_t i = 0; i < bench->count; i++) {
        empty_bytes[i] = server_info(bench->contenders[i].server, "memory", "used_memory");
    }
    load_all(bench);
    refresh_flagfall(bench); /* Its cars settle into their cells at their second ping. */
    for (size_t i = 0; i < bench->count; i++) {
        double bytes = server_info(bench->contenders[i].server, "memory", "used_memory") - empty_bytes[i];
        contender_note(&bench->contenders[i], "bytes", "per_driver", bytes / (double)bench->world.size);
    }
}

static void measure_writes(struct bench *bench) {
    struct effort efforts[STORES] = {0};
    for (int64_t turn = 0; turn < bench->turns; turn++) {
        struct pings pings = world_tick(&bench->world);
        for (size_t i = 0; i < bench->count; i++) {
            struct contender *contender = &bench->contenders[i];
            contender_send(contender, contender->store->write, pings, bench->world.now_ms, &efforts[i]);
        }
    }
    for (size_t i = 0; i < bench->count; i++) {
        contender_note_effort(&bench->contenders[i], "write", efforts[i]);
    }
}

static void measure_searches(struct bench *bench, enum place place, size_t clients) {
    struct effort efforts[STORES] = {0};
    for (int64_t turn = 0; turn < bench->turns; turn++) {
        if (clock_steady_ms() - bench->refreshed_ms > REFRESH_AFTER_MS) {
            refresh_flagfall(bench);
        }
        struct geoindex_query queries[QUERIES_PER_TURN];
        for (size_t i = 0; i < QUERIES_PER_TURN; i++) {
            queries[i] = world_query(&bench->world, place);
        }
        for (size_t i = 0; i < bench->count; i++) {
            contender_search(&bench->contenders[i], clients, queries, QUERIES_PER_TURN, bench->world.now_ms,
                             &efforts[i]);
        }
    }
    g_autofree char *subject = g_strconcat(place_names[place], clients == 1 ? "_singly" : "", NULL);
    for (size_t i = 0; i < bench->count; i++) {
        contender_note_effort(&bench->contenders[i], subject, efforts[i]);
    }
}

static bool equals_brute_force(struct world *world, struct contender *flagfall, enum place place) {
    struct geoindex_query query = world_query(world, place);
    struct geoindex_hit found[NEAREST], expected[NEAREST];
    size_t count = flagfall->store->search(flagfall->clients[0], &query, world->now_ms, found);
    bool same = count == world_brute_force(world, &query, expected);
    for (size_t i = 0; same && i < count; i++) {
        same = strcmp(found[i].car->driver_id, expected[i].car->driver_id) == 0 &&
               found[i].distance_m == expected[i].distance_m;
    }
    return same;
}

static void count_mismatches(struct bench *bench) {
    int mismatches = 0;
    for (int i = 0; i < CHECKED_SEARCHES * PLACES; i++) {
        mismatches += !equals_brute_force(&bench->world, bench->flagfall, i % PLACES);
    }
    json_object_set_new(bench->flagfall->figures, "mismatches", json_integer(mismatches));
}

static void measure(struct bench *bench) {
    load(bench);
    measure_writes(bench);
    for (enum place place = 0; place < PLACES; place++) {
        measure_searches(bench, place, CLIENTS);
        measure_searches(bench, place, 1);
    }
    refresh_flagfall(bench);
    count_mismatches(bench);
    contender_note_effort(bench->flagfall, "sustained_write", bench->refreshes);
}

int main(int argc, char **argv) {
    struct flags flags = {0};
    const struct setting_table tables[] = {{flag_rows, &flags, .flags_only = true}, {0}};
    settings_parse_or_exit(&(struct command_line){.usage = "Run by index.py.", .tables = tables},
                           "bench_index", argc, argv);
    struct bench bench = {.turns = flags.turns};
    world_init(&bench.world, (size_t)flags.drivers);
    for (size_t i = 0; i < STORES; i++) {
        if (setting_has_text(flags.addresses[i])) {
            contender_init(&bench.contenders[bench.count++], store_names[i], stores[i], flags.addresses[i]);
        }
    }
    bench.flagfall = &bench.contenders[bench.count - 1];

    measure(&bench);

    json_auto_t *figures = json_object();
    for (size_t i = 0; i < bench.count; i++) {
        json_object_set(figures, bench.contenders[i].name, bench.contenders[i].figures);
        contender_clear(&bench.contenders[i]);
    }
    world_clear(&bench.world);
    return json_dumpf(figures, stdout, 0);
}
