#include "cli/stack/ride_service.h"
#include "cli/stack/terminal.h"
#include "cli/trail/formats.h"
#include "common/flagfall/peer/peer.h"

#define COMMAND "flagfall trail"

enum { EXIT_USAGE = 2, TIMEOUT_MS = 60000, TOKEN_LIFETIME_S = 600 };
enum format { FORMAT_GEOJSON, FORMAT_GPX };

struct flags {
    const char *ride_id, *dir, *operator_token;
    enum format format;
    bool snap, json;
    struct peer_settings deployment;
};

#define FIELD(name) .offset = offsetof(struct flags, name)
static const struct setting flag_rows[] = {
    {"dir", SETTING_TEXT, FIELD(dir), .fallback = "", .help = "The folder of a local stack that is running."},
    {"format", SETTING_CHOICE, FIELD(format), .fallback = "geojson",
     .choices = (const char *const[]){"geojson", "gpx", NULL}, .help = "What to print."},
    {"snap", SETTING_SWITCH, FIELD(snap), .help = "Lay the path along the roads, where they fit."},
    {"json", SETTING_SWITCH, FIELD(json), .help = "Print one JSON object, which GeoJSON is."},
    {0},
};
static const struct setting token_rows[] = {
    {"operator-token", SETTING_SECRET, FIELD(operator_token), .fallback = "",
     .help = "An operator's bearer token. Without it, one is signed as `flagfall token` does."},
    {0},
};

static const char usage[] =
    "Usage: flagfall trail RIDE_ID [--dir FOLDER] [FLAGS]\n\n"
    "Prints a ride's path, as far as it has been stored. Without --dir, it asks the deployment at\n"
    "FLAGFALL_RIDE_ADDRESS, with FLAGFALL_OPERATOR_TOKEN or FLAGFALL_JWT_SECRET.";

/* The caller frees it with g_free. */
static enum err find_token(const struct flags *flags, struct stack_status *stack, char **out) {
    if (*flags->operator_token != '\0') {
        *out = g_strdup(flags->operator_token);
        return ERR_OK;
    }
    TRY(*flags->dir == '\0' ? stack_read_deployed_keys(stack) : ERR_OK);
    TRY(verifier_settings_allow_hs256(&stack->users));
    *out = auth_sign(&stack->auth, ROLE_OPERATOR, "flagfall-trail", TOKEN_LIFETIME_S);
    return ERR_OK;
}

static enum err get_trail(const struct flags *flags, struct arena *arena, Flagfall__V1__Trail **out) {
    g_auto(StackStatus) stack = {0};
    struct peer_settings service = flags->deployment;
    TRY(*flags->dir != '\0' ? stack_find_ride_service(flags->dir, &stack, &service) : ERR_OK);
    g_autofree char *token = NULL;
    TRY(find_token(flags, &stack, &token));
    g_autoptr(RpcClient) client = NULL;
    TRY(peer_dial(&service, &client));

    Flagfall__V1__GetTrailRequest message = FLAGFALL__V1__GET_TRAIL_REQUEST__INIT;
    message.ride_id = (char *)flags->ride_id;
    message.snap_to_roads = flags->snap;
    terminal_progress("Reading the trail");
    const struct rpc_request request = {&flagfall__v1__fleet_service__descriptor, "GetTrail", token, &message,
                                        TIMEOUT_MS};
    return rpc_client_call(client, &request, arena, out);
}

static void remark_on(const Flagfall__V1__Trail *trail) {
    size_t unsnapped = 0;
    for (size_t i = 0; i < trail->n_stretches; i++) {
        unsnapped += !trail->stretches[i]->snapped;
    }
    if (trail->n_points == 0) {
        fputs(COMMAND ": the ride has no stored points\n", stderr);
    } else if (unsnapped > 0) {
        fprintf(stderr,
                COMMAND ": no road fits %zu of %zu stretches. Those are left as reported, and marked\n",
                unsnapped, trail->n_stretches);
    }
}

static enum err print_trail(const struct flags *flags) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__Trail *trail = NULL;
    TRY(get_trail(flags, &arena, &trail));
    terminal_clear_progress();
    remark_on(trail);
    if (flags->format == FORMAT_GPX) {
        g_autofree char *gpx = trail_as_gpx(flags->ride_id, trail);
        fputs(gpx, stdout);
    } else {
        json_auto_t *geojson = trail_as_geojson(flags->ride_id, trail);
        terminal_print_json(geojson);
    }
    return ERR_OK;
}

static int refuse_usage(const char *mistake) {
    fprintf(stderr, COMMAND ": %s. See " COMMAND " --help.\n", mistake);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    struct flags flags = {0};
    struct setting_list operands = {0};
    const struct setting_table tables[] = {
        {flag_rows, &flags, .flags_only = true},
        {token_rows, .values = &flags},
        {peer_setting_rows, .values = &flags.deployment},
        {0},
    };
    settings_parse_or_exit(&(struct command_line){usage, tables, &operands}, COMMAND, argc, argv);
    if (operands.count != 1) {
        return refuse_usage("give one RIDE_ID");
    }
    if (flags.json && flags.format == FORMAT_GPX) {
        return refuse_usage("--json cannot go with --format gpx");
    }
    flags.ride_id = operands.items[0];
    return terminal_exit_status(COMMAND, print_trail(&flags));
}
