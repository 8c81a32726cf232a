/* up, status and down. */
#include "cli/flagfall/commands.h"
#include "cli/stack/stack.h"
#include "cli/stack/terminal.h"

#include <stdio.h>

struct flags {
    struct stack_options stack;
    bool json;
};

#define FIELD(name) .offset = offsetof(struct flags, name)
static const struct setting shared_rows[] = {
    {"dir", SETTING_TEXT, FIELD(stack.dir), .help = "The folder that holds all of the stack's state."},
    {"json", SETTING_SWITCH, FIELD(json), .help = "Print one JSON object."},
    {0},
};

static const struct setting up_rows[] = {
    {"map", SETTING_TEXT, FIELD(stack.map), .fallback = "",
     .help = "An OpenStreetMap file, such as city.osm.pbf. Without one, a small city is generated."},
    {"tariff", SETTING_TEXT, FIELD(stack.tariff), .fallback = "",
     .help = "A tariff in JSON, which comes into force whenever it has changed. A new stack has the built-in "
             "one."},
    {"domain", SETTING_TEXT, FIELD(stack.domain), .fallback = "",
     .help = "Makes this a public server of that name, with TLS, passwords and restarts. Without "
             "--public-cert-file, it accepts the terms of Let's Encrypt, and gets its certificates there."},
    {"public-listen", SETTING_TEXT, FIELD(stack.public_listen), .fallback = "",
     .help = "A server's one public port, as HOST:PORT or :PORT. A new one has :443."},
    {"public-cert-file", SETTING_TEXT, FIELD(stack.public_cert_file), .fallback = "",
     .help = "The domain's certificate, with its chain, as PEM. It is read again when it changes."},
    {"public-key-file", SETTING_TEXT, FIELD(stack.public_key_file), .fallback = "",
     .help = "The private key of public-cert-file, as PEM."},
    {"acme-url", SETTING_TEXT, FIELD(stack.acme_url), .fallback = "",
     .help = "The ACME directory of an authority to use in place of Let's Encrypt."},
    {"acme-ca-file", SETTING_TEXT, FIELD(stack.acme_ca_file), .fallback = "",
     .help = "The CA of acme-url's own certificate, if this system does not know it."},
    {"acme-email", SETTING_TEXT, FIELD(stack.acme_email), .fallback = "",
     .help = "Where the authority can write to you."},
    {"forget", SETTING_LIST, FIELD(stack.forget),
     .help = "A setting that the folder remembers, such as tariff or policy, to put back to its default."},
    {"router", SETTING_CHOICE, FIELD(stack.router), .fallback = "unchanged",
     .choices = (const char *const[]){"unchanged", "osrm", "none", NULL},
     .help = "A new stack has OSRM. With none, travel is estimated, and any place on earth works."},
    {"replicas", SETTING_INTEGER, FIELD(stack.replicas), .fallback = "0", .max = 8,
     .help = "How many of each service to run. 0 keeps the number, which is 1 in a new stack."},
    {"redis-cluster", SETTING_SWITCH, FIELD(stack.redis_cluster),
     .help = "Run Redis as a cluster of three primaries, with a replica each."},
    {"single-redis", SETTING_SWITCH, FIELD(stack.single_redis),
     .help = "Go back to one Redis, as a new stack has."},
    {"without", SETTING_LIST, FIELD(stack.without),
     .help = "A service not to start this time: location-gateway, matching, ride or trail-writer. "
             "Or kafka, if FLAGFALL_KAFKA_BROKERS names another."},
    {"owner-pid", SETTING_INTEGER, FIELD(stack.owner_pid), .fallback = "0", .max = INT32_MAX,
     .help = "Stop what this starts when that process ends, such as a script's $$. 0 is never."},
    {0},
};

static struct flags parse(const char *command, const char *usage, const struct setting *own_rows, int argc,
                          char **argv) {
    struct flags flags = {0};
    const struct setting_table tables[] = {
        {shared_rows, &flags, .flags_only = true}, {own_rows, &flags, .flags_only = true}, {0}};
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, command, argc, argv);
    return flags;
}

static void print_process(json_t *process) {
    json_int_t pid = json_integer_value(json_object_get(process, "pid"));
    bool failed = json_integer_value(json_object_get(process, "exit_status")) != 0;
    g_autofree char *state = pid != 0 ? g_strdup_printf("%lld", pid) : g_strdup(failed ? "died" : "stopped");
    const char *metrics = json_string_value(json_object_get(process, "metrics"));
    printf("%-18s%-9s%s", json_string_value(json_object_get(process, "name")), state,
           json_string_value(json_object_get(process, "address")));
    if (metrics != NULL) {
        printf("  %s/metrics", metrics);
    }
    putchar('\n');
}

static void print_settings(const struct stack_status *status) {
    json_t *settings = json_object_get(status->json, "settings");
    const char *map = json_string_value(json_object_get(status->json, "map"));
    const char *tariff = json_string_value(json_object_get(settings, "FLAGFALL_TARIFF_FILE"));
    printf("Map:    %s\n", map != NULL ? map : *status->osrm_url != '\0' ? "the generated city" : "none");
    printf("Tariff: %s, unless one has been published since\n", tariff != NULL ? tariff : "built in");
    if (json_object_size(settings) > 0) {
        printf("\nSettings (`flagfall up --forget NAME` drops one):\n");
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, name, value) {
        printf("  %s=%s\n", name, json_string_value(value));
    }
}

static void print_console(const struct stack_status *status, const char *dir) {
    g_autofree char *quoted_dir = g_shell_quote(dir);
    const char *url = json_string_value(json_object_get(status->json, "public_url"));
    printf("\nREST:    %s/v1/, described by %s/openapi.json\n", url, url);
    printf("Console: %s/console/\n", url);
    printf("Sign in with the link from: flagfall invite --dir %s --role operator --subject me\n", quoted_dir);
}

static void print_status(const struct stack_status *status, const struct flags *flags) {
    if (flags->json) {
        terminal_print_json(status->json);
        return;
    }
    printf("%-18s%-9s%s\n", "PROCESS", "PID", "ADDRESS");
    const json_t *processes = json_object_get(status->json, "processes");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        print_process(json_array_get(processes, i));
    }
    printf("\nLogs:   %s\nTrails: %s\n", json_string_value(json_object_get(status->json, "logs")),
           status->trails);
    print_settings(status);
    print_console(status, flags->stack.dir);
}

enum err command_up(int argc, char **argv) {
    struct flags flags =
        parse("flagfall up",
              "Usage: flagfall up --dir FOLDER [FLAGS]\n\n"
              "Starts the whole stack on free loopback ports, and returns when it is ready.\n"
              "Run again, it restarts only what is dead, on the same ports.\n"
              "With --domain it is a public server, and writes FOLDER/flagfall.service for systemd.\n"
              "FLAGFALL_* settings in the environment reach the services. The folder remembers them, and\n"
              "the map, the tariff, the router, the replicas and the kind of Redis.",
              up_rows, argc, argv);
    g_auto(StackStatus) status = {0};
    TRY(stack_up(&flags.stack, &status));
    print_status(&status, &flags);
    return ERR_OK;
}

enum err command_status(int argc, char **argv) {
    struct flags flags = parse("flagfall status",
                               "Usage: flagfall status --dir FOLDER [--json]\n\n"
                               "Shows a stack's processes. The JSON also has its passwords and keys.",
                               NULL, argc, argv);
    g_auto(StackStatus) status = {0};
    TRY(stack_read_status(flags.stack.dir, &status));
    print_status(&status, &flags);
    return ERR_OK;
}

enum err command_down(int argc, char **argv) {
    struct flags flags =
        parse("flagfall down",
              "Usage: flagfall down --dir FOLDER [--json]\n\n"
              "Stops the services, which flushes trails, and then the servers. The data stays.",
              NULL, argc, argv);
    json_auto_t *report = NULL;
    TRY(stack_down(flags.stack.dir, &report));
    if (flags.json) {
        terminal_print_json(report);
    }
    return ERR_OK;
}
