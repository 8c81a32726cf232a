#include "cli/replay/replay.h"
#include "cli/stack/stack.h"
#include "cli/stack/terminal.h"
#include "cli/trips/generate.h"

enum { GENERATED_TRIPS = 1500, GENERATED_SPAN_MS = 60 * 60 * 1000, OSRM_TIMEOUT_MS = 60000 };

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
    g_auto(LoneOsrm) osrm = {0};
    TRY(lone_osrm_start(options->map, &osrm));
    if (!has_file) {
        generate_demand(replay, osrm.places);
    }

    struct router *router =
        router_new(&(struct router_settings){.osrm_url = osrm.url,
                                             .timeout_ms = OSRM_TIMEOUT_MS,
                                             .max_snap_m = options->max_snap_m,
                                             .travel_times_file = osrm.travel_times_file});
    enum err err = replay_simulate(replay, router);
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
    replay_clear(&replay);
    return status;
}
