#include "cli/replay/replay.h"
#include "cli/stack/stack.h"
#include "cli/stack/terminal.h"
#include "common/dispatch/roads.h"

enum { GENERATED_TRIPS = 1500, GENERATED_SPAN_MS = 60 * 60 * 1000, OSRM_TIMEOUT_MS = 60000 };

/* In service, an estimate is better than no answer. In a replay it would be a wrong result. */
struct watched_roads {
    struct roads roads;
    bool estimated;
};

static void fill_and_watch(void *context, struct travel_table *tables, size_t count) {
    struct watched_roads *watched = context;
    watched->roads.fill_tables(watched->roads.context, tables, count);
    for (size_t i = 0; i < count; i++) {
        watched->estimated |= tables[i].estimated;
    }
}

static enum err check_roads(const struct watched_roads *watched) {
    return watched->estimated
               ? FAIL(ERR_UNAVAILABLE, "OSRM_UNAVAILABLE", "OSRM stopped answering, so there is no result")
               : ERR_OK;
}

static void list_runs(struct replay *replay) {
    struct options *options = &replay->options;
    if (options->fleet_size_count == 0) {
        options->fleet_sizes[options->fleet_size_count++] = day_peak_trips(&replay->day);
    }
    for (size_t size = 0; size < options->fleet_size_count; size++) {
        for (size_t policy = 0; policy < options->policy_count; policy++) {
            struct run *run = &replay->runs[replay->run_count++];
            *run = (struct run){
                .rules = options->rules,
                .deadline_ms = options->deadline_ms,
                .drivers = options->fleet_sizes[size],
                .seed = (uint32_t)options->seed,
            };
            run->rules.policy = options->policies[policy];
            run->rules.travel_scale = replay->day.travel_scale;
        }
    }
}

static enum err simulate(struct replay *replay, struct watched_roads *watched) {
    const struct roads roads = {.context = watched, .fill_tables = fill_and_watch};
    TRY(day_prepare(&replay->list, &roads, &replay->day));
    list_runs(replay);
    for (size_t i = 0; i < replay->run_count; i++) {
        TRY(check_roads(watched));
        TRY(run_simulate(&replay->runs[i], &replay->day, &roads));
    }
    return check_roads(watched);
}

static void generate_demand(struct replay *replay, const GArray *places) {
    const struct demand demand = {
        .places = (const struct point *)places->data,
        .place_count = places->len,
        .trip_count = GENERATED_TRIPS,
        .span_ms = GENERATED_SPAN_MS,
        .seed = (uint32_t)replay->options.seed,
    };
    trips_generate(&demand, &replay->list);
}

static enum err play(struct replay *replay) {
    const struct options *options = &replay->options;
    bool has_file = *options->trips.path != '\0';
    if (has_file) {
        TRY(trips_read(&options->trips, &replay->list));
    }
    /* Nearly every table is one car or one ride against its neighbours, which a partitioned map answers twice
     * as fast as a contracted one. */
    g_auto(LoneOsrm) osrm = {0};
    TRY(lone_osrm_start(options->map, OSRM_PARTITIONED, &osrm));
    if (!has_file) {
        generate_demand(replay, osrm.places);
    }

    struct router *router = router_new(&(struct router_settings){
        .osrm_url = osrm.url, .timeout_ms = OSRM_TIMEOUT_MS, .max_snap_m = options->max_snap_m});
    struct watched_roads watched = {.roads = roads_open(router)};
    enum err err = simulate(replay, &watched);
    roads_close(&watched.roads);
    router_free(router);
    terminal_clear_progress();
    return err;
}

static enum err play_and_show(struct replay *replay) {
    TRY(play(replay));
    (replay->options.json ? summary_print_json : summary_print_table)(replay);
    return *replay->options.report == '\0' ? ERR_OK : report_write(replay, replay->options.report);
}

int main(int argc, char **argv) {
    struct replay replay = {0};
    options_parse_or_exit(argc, argv, &replay.options);
    int status = terminal_exit_status("flagfall replay", play_and_show(&replay));

    for (size_t i = 0; i < replay.run_count; i++) {
        run_clear(&replay.runs[i]);
    }
    day_clear(&replay.day);
    trip_list_clear(&replay.list);
    return status;
}
