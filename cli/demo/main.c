/* `flagfall demo`: a stack, with simulated drivers and riders who use only its public API. */
#include "cli/demo/interrupt.h"
#include "cli/demo/own_car.h"
#include "cli/demo/report.h"
#include "cli/demo/show.h"
#include "cli/demo/stage.h"
#include "cli/demo/stands.h"
#include "cli/stack/terminal.h"
#include "cli/trips/trips.h"

#define COMMAND "flagfall demo"

enum { EXIT_INTERRUPTED = 130, ROUTE_TIMEOUT_MS = 10000, MAX_SNAP_M = 500, SIGNED_IN_S = 24 * 60 * 60 };

struct options {
    const char *dir, *map;
    int64_t drivers, max_rides, seed;
    double speed, duration_s;
    bool json;
    struct trip_settings trips;
};

#define FIELD(name) .offset = offsetof(struct options, name)
static const struct setting option_rows[] = {
    {"dir", SETTING_TEXT, FIELD(dir), .fallback = "",
     .help = "The stack's folder, whose data stays. Without it, a temporary one is used."},
    {"map", SETTING_TEXT, FIELD(map), .fallback = "",
     .help = "An OpenStreetMap extract, such as city.osm.pbf. Without it, a city is generated."},
    {"drivers", SETTING_INTEGER, FIELD(drivers), .fallback = "100", .min = 1, .max = 20000,
     .help = "How many cars there are."},
    {"max-rides", SETTING_INTEGER, FIELD(max_rides), .fallback = "2", .min = 1, .max = 8,
     .help = "How many rides a driver may hold. With 1, none gets a next job, and nobody shares a car."},
    {"speed", SETTING_NUMBER, FIELD(speed), .fallback = "20", .min = 0.1, .max = 1000,
     .help = "How many times faster than life cars drive and riders come."},
    {"duration", SETTING_NUMBER, FIELD(duration_s), .fallback = "0", .min = 0, .max = 10000000,
     .help = "Seconds of wall time from the first rider. 0 runs until Ctrl-C, or the end of the trips."},
    {"seed", SETTING_INTEGER, FIELD(seed), .fallback = "1", .min = 0, .max = UINT32_MAX,
     .help = "For where cars start, and for generated demand."},
    {"json", SETTING_SWITCH, FIELD(json), .help = "Print the result as one JSON object."},
    {0},
};

static bool has_trip_file(const struct options *options) {
    return *options->trips.path != '\0';
}

static enum err read_trips(const struct options *options, struct schedule *out) {
    terminal_progress("Reading %s", options->trips.path);
    g_auto(TripList) list = {0};
    TRY(trips_read(&options->trips, &list));
    g_autofree char *description = trip_list_describe(&list);
    terminal_clear_progress();
    fprintf(stderr, "%s: %s\n", options->trips.path, description);
    *out = schedule_of(&list);
    return ERR_OK;
}

static enum err generate_trips(const struct options *options, const GArray *places, struct schedule *out) {
    if (places->len == 0) {
        return FAIL(ERR_INVALID, "NO_MAP", "this stack has no roads to put riders on: give --map or --trips");
    }
    *out = schedule_generate(places, (size_t)options->drivers, (uint32_t)options->seed);
    return ERR_OK;
}

static enum err refuse_far_trips(const struct options *options, const GArray *trips, const GArray *places) {
    struct point trip = g_array_index(trips, struct trip, trips->len / 2).pickup;
    struct point road = places->len > 0 ? g_array_index(places, struct point, 0) : (struct point){0};
    return FAIL(
        ERR_INVALID, err_reason(),
        "the trips do not lie on the map: %s. One is at (%.3f, %.3f), and %s is near (%.3f, %.3f). Give "
        "--map an extract of their city, and check that latitude and longitude are not swapped",
        err_message(), trip.lat_deg, trip.lng_deg, *options->map != '\0' ? "the map" : "the stack's city",
        road.lat_deg, road.lng_deg);
}

/* A browser sends no fragment to a server, so the token is in no request's address. */
static void print_addresses(const struct stack_status *stack, FILE *log) {
    static const struct {
        enum role role;
        const char *subject, *path, *purpose;
    } pages[] = {
        {ROLE_OPERATOR, "operator", "console/", "The desk"},
        {ROLE_DRIVER, OWN_CAR_DRIVER, "driver/?tracker", "Your car, which drives to wherever its ride leads"},
        {ROLE_RIDER, "demo-rider-you", "ride/", "A rider's page"},
    };
    terminal_clear_progress();
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_autofree char *token = auth_sign(&stack->auth, pages[i].role, pages[i].subject, SIGNED_IN_S);
        fprintf(log, "%s:\n%s/%s#token=%s\n\n", pages[i].purpose, stack->http, pages[i].path, token);
    }
    fflush(log);
}

static enum err place_and_play(const struct options *options, struct simulation_plan plan,
                               struct snapshot *out) {
    const GArray *trips = plan.schedule->list.trips;
    g_autoptr(GArray) stands = g_array_new(false, false, sizeof(struct point));
    terminal_progress("Placing the cars");
    enum err err =
        stands_choose(plan.router, trips, (size_t)options->drivers, (uint32_t)options->seed, stands);
    TRY(err == ERR_INVALID ? refuse_far_trips(options, trips, plan.stack->places) : err);
    plan.stands = stands;
    FILE *log = options->json ? stderr : stdout;
    print_addresses(plan.stack, log);
    return show_run(&plan, options->duration_s, log, out);
}

static enum err perform(const struct options *options, struct stage *stage, struct schedule *schedule,
                        struct snapshot *out) {
    TRY(stage_enter(stage, options->dir, options->map, options->speed));
    const struct stack_status *stack = &stage->status;
    TRY(verifier_settings_allow_hs256(&stack->users));
    if (!has_trip_file(options)) {
        TRY(generate_trips(options, stack->places, schedule));
    }
    fprintf(stderr, "The stack is up, in %s\n", stage->dir);
    struct router *router = router_new(&(struct router_settings){
        .osrm_url = stack->osrm_url, .timeout_ms = ROUTE_TIMEOUT_MS, .max_snap_m = MAX_SNAP_M});
    struct simulation_plan plan = {.stack = stack,
                                   .router = router,
                                   .schedule = schedule,
                                   .max_rides = (uint32_t)options->max_rides,
                                   .speed = options->speed};
    enum err err = place_and_play(options, plan, out);
    router_free(router);
    return err;
}

static void print_result(const struct options *options, const struct schedule *schedule,
                         const struct snapshot *result) {
    if (options->json) {
        json_auto_t *object = report_json(result, has_trip_file(options) ? &schedule->list : NULL);
        terminal_print_json(object);
    } else {
        g_autofree char *summary = report_summary(result);
        printf("\n%s", summary);
    }
}

static enum err run_demo(const struct options *options) {
    g_auto(Schedule) schedule = {0};
    if (has_trip_file(options)) {
        TRY(read_trips(options, &schedule));
    }
    interrupts_catch(); /* Until here, there is nothing to clear up. */
    struct stage stage = {0};
    struct snapshot result = {0};
    struct failure failure = failure_capture(perform(options, &stage, &schedule, &result));
    enum err left = stage_leave(&stage);
    if (failure.err != ERR_OK) {
        return failure_raise(&failure);
    }
    print_result(options, &schedule, &result);
    return left;
}

int main(int argc, char **argv) {
    struct options options = {0};
    const struct setting_table tables[] = {
        {.rows = option_rows, .values = &options, .flags_only = true},
        {.rows = trip_setting_rows, .values = &options.trips, .flags_only = true},
        {0},
    };
    struct command_line line = {
        .usage = "Usage: " COMMAND " [FLAGS]\n\n"
                 "Starts a stack, runs simulated drivers and riders through its public API, and stops it.\n"
                 "It prints the addresses of the desk, a driver's page and a rider's, already signed in.\n"
                 "A stack that is already up in --dir is used, and left up.\n\n" REPORT_JSON_HELP,
        .tables = tables,
    };
    settings_parse_or_exit(&line, COMMAND, argc, argv);
    enum err err = run_demo(&options);
    int status = terminal_exit_status(COMMAND, err);
    return err != ERR_OK && interrupts_seen() > 0 ? EXIT_INTERRUPTED : status;
}
