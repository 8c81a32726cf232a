#include "cli/replay/options.h"

#include "common/flagfall/dispatch/settings.h"
#include "common/flagfall/routing/router.h"
#include "domain/market/advice.h"
#include "domain/plan/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define PROGRAM "flagfall replay"

enum { MAX_DRIVERS = 200000, EXIT_USAGE = 2 };

static const char usage[] =
    "usage: " PROGRAM " [--map F --trips F] [--drivers N,...] [--policy P,...] [flags]\n\n"
    "Runs a file of trips through the matcher's own rules, in simulated time with real road times, once\n"
    "for each policy and fleet size.\n\n"
    "The keys of --json:\n"
    "    rows_read, rows_skipped, skipped: the file's rows, those left out, and the count for each reason\n"
    "    requested, travel_scale: the requests replayed, and the factor on OSRM's times\n"
    "    runs: each one's policy, drivers and the keys below. A single run's are also at the top level\n"
    "    served, served_share: requests that got a driver\n"
    "    worst_area_served_share: the lowest share among areas of about 1 km2 with at least 50 requests\n"
    "    booked_ahead, ahead_on_time_share: bookings ahead, and the share picked up within 3 minutes\n"
    "    broken_promises: pickups over 2 minutes past their ETA, and shared rides kept aboard too long\n"
    "    shared_share, mean_detour_s: served rides that met another party, and shared rides' extra time\n"
    "    mean_occupancy: passengers in a moving car\n"
    "    mean_wait_s, median_wait_s, p90_wait_s: from request to pickup, for served rides for now\n"
    "    mean_offer_delay_s: the part of the mean wait before the offer\n"
    "    vehicle_km, empty_driving_share: all driving, and the share of its time spent reaching pickups";

#define FIELD(name) .offset = offsetof(struct options, name)
static const struct setting rows[] = {
    {"map", SETTING_TEXT, FIELD(map), .fallback = "",
     .help = "An OpenStreetMap file, such as city.osm.pbf. Without one, a small city is generated."},
    {"drivers", SETTING_LIST, FIELD(driver_flags),
     .help = "Fleet sizes, with commas between. Without any: the most trips under way at once."},
    {"policy", SETTING_LIST, FIELD(policy_flags),
     .help = "Any of nearest, greedy, batch and lookahead, with commas between. Without any: batch."},
    {"max-rides", SETTING_INTEGER, FIELD(max_rides), .fallback = "1", .min = 1, .max = PLAN_MAX_RIDES,
     .help = "How many rides a driver may hold. From 2, a busy driver can be given the next job."},
    {"seats", SETTING_INTEGER, FIELD(seats), .fallback = "0", .min = 0, .max = 64,
     .help = "Of every car. A larger party is not served. With 0, cars have 4 and a larger party fills one."},
    {"ahead-share", SETTING_NUMBER, FIELD(ahead_share), .fallback = "0", .min = 0, .max = 1,
     .help = "The share of trips that were booked ahead, for the time in the file."},
    {"shared-share", SETTING_NUMBER, FIELD(shared_share), .fallback = "0", .min = 0, .max = 1,
     .help = "The share of riders who ask for a shared ride. They can share only with --max-rides over 1."},
    {"decline-share", SETTING_NUMBER, FIELD(decline_share), .fallback = "0", .min = 0, .max = 1,
     .help = "The share of offers that drivers decline."},
    {"reposition", SETTING_SWITCH, FIELD(reposition.is_on),
     .help = "Idle drivers are advised where to wait, from the requests so far."},
    {"ignore-advice-share", SETTING_NUMBER, FIELD(reposition.ignoring_share), .fallback = "0", .min = 0,
     .max = 1, .help = "With --reposition, the share of drivers who never follow it."},
    {"advice-max-drive-s", SETTING_INTEGER, FIELD(reposition.longest_drive_s),
     .fallback = G_STRINGIFY(ADVICE_LONGEST_DRIVE_S), .min = 0, .max = 3600,
     .help = "The longest drive that an idle driver is advised to make."},
    {"halts", SETTING_SWITCH, FIELD(halts),
     .help = "Cars stand 30 s at a pickup and 15 s at a drop-off, as dispatch expects them to."},
    {"seed", SETTING_INTEGER, FIELD(seed), .fallback = "1", .min = 0, .max = UINT32_MAX,
     .help = "Decides where the cars start, and all else that is left to chance."},
    {"report", SETTING_TEXT, FIELD(report), .fallback = "", .help = "Write an HTML report to this file."},
    {"json", SETTING_SWITCH, FIELD(json), .help = "Print one JSON object instead of the table."},
    {"dispatch-deadline-ms", SETTING_INTEGER, FIELD(deadline_ms), .fallback = "60000", .min = 1000,
     .max = 3600000, .help = "A request with no driver after this long is not served."},
    {"ahead-margin-ms", SETTING_INTEGER, FIELD(ahead.margin_ms), .fallback = AHEAD_DEFAULT_MARGIN_MS,
     .min = 0, .max = 3600000, .help = "How early a car is sent to be at the pickup of a booking ahead."},
    {"ahead-wait-ms", SETTING_INTEGER, FIELD(ahead.wait_ms), .fallback = AHEAD_DEFAULT_WAIT_MS, .min = 1000,
     .max = 3600000, .help = "A booking ahead with no driver this long after its time is not served."},
    {"promise-slack-ms", SETTING_INTEGER, FIELD(promise_slack_ms), .fallback = "120000", .min = 0,
     .max = 3600000, .help = "The promised pickup is this long after the ETA at acceptance."},
    {"max-detour-ms", SETTING_INTEGER, FIELD(sharing.detour_ms), .fallback = SHARING_DEFAULT_DETOUR_MS,
     .min = 0, .max = 3600000, .help = "A shared ride may take this much longer than the direct drive."},
    {"max-detour-percent", SETTING_INTEGER, FIELD(sharing.detour_percent),
     .fallback = SHARING_DEFAULT_DETOUR_PERCENT, .min = 0, .max = 200,
     .help = "Or this much of the direct drive, if that is more."},
    {"max-snap-m", SETTING_INTEGER, FIELD(max_snap_m), .fallback = ROUTER_DEFAULT_MAX_SNAP_M, .min = 10,
     .max = 100000,
     .help = "A trip with an end further than this from any road is off the map, and is skipped."},
    {0},
};

static enum err add_policy(struct options *options, const char *name) {
    enum policy policy = 0;
    while (policy < POLICY_COUNT && strcmp(policy_names[policy], name) != 0) {
        policy++;
    }
    if (policy == POLICY_COUNT) {
        return INVALID_SETTING("--policy has \"%s\", but must be nearest, greedy, batch or lookahead", name);
    }
    for (size_t i = 0; i < options->policy_count; i++) {
        if (options->policies[i] == policy) {
            return ERR_OK;
        }
    }
    options->policies[options->policy_count++] = policy;
    return ERR_OK;
}

static enum err add_fleet_size(struct options *options, const char *text) {
    guint64 size = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_DRIVERS, &size, NULL)) {
        return INVALID_SETTING("--drivers has \"%s\", but must be whole numbers from 1 to %d", text,
                               MAX_DRIVERS);
    }
    size_t *sizes = options->fleet_sizes, at = 0;
    while (at < options->fleet_size_count && sizes[at] < size) {
        at++;
    }
    if (at < options->fleet_size_count && sizes[at] == size) {
        return ERR_OK;
    }
    if (options->fleet_size_count == MAX_FLEET_SIZES) {
        return INVALID_SETTING("--drivers has more than %d sizes", MAX_FLEET_SIZES);
    }
    memmove(&sizes[at + 1], &sizes[at], (options->fleet_size_count++ - at) * sizeof *sizes);
    sizes[at] = size;
    return ERR_OK;
}

static enum err read_lists(struct options *options, const struct setting_list *flags,
                           enum err (*add)(struct options *, const char *)) {
    for (size_t i = 0; i < flags->count; i++) {
        g_auto(GStrv) items = g_strsplit(flags->items[i], ",", -1);
        if (*items == NULL) {
            return add(options, "");
        }
        for (char **item = items; *item != NULL; item++) {
            TRY(add(options, g_strstrip(*item)));
        }
    }
    return ERR_OK;
}

/* Now, rather than after minutes of work. */
static enum err check_report_path(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return INVALID_SETTING("--report is %s, which is a folder", path);
    }
    if (access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) != 0) {
        return INVALID_SETTING("--report cannot be written to %s: %s", path, g_strerror(errno));
    }
    return ERR_OK;
}

static enum err complete(struct options *options) {
    TRY(read_lists(options, &options->policy_flags, add_policy));
    TRY(read_lists(options, &options->driver_flags, add_fleet_size));
    if (options->policy_count == 0) {
        options->policies[options->policy_count++] = POLICY_BATCH;
    }
    return *options->report == '\0' ? ERR_OK : check_report_path(options->report);
}

void options_parse_or_exit(int argc, char **argv, struct options *out) {
    *out = (struct options){0};
    const struct setting_table tables[] = {
        {.rows = trip_setting_rows, .values = &out->trips, .flags_only = true},
        {.rows = rows, .values = out, .flags_only = true},
        {.rows = dispatch_setting_rows, .values = &out->rules, .flags_only = true},
        {0},
    };
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, PROGRAM, argc, argv);
    if (complete(out) != ERR_OK) {
        fprintf(stderr, PROGRAM ": %s.\n", err_message());
        exit(EXIT_USAGE);
    }
}
