/* backup, restore, upgrade and doctor. The launcher does the work, and words the answer. */
#include "cli/flagfall/commands.h"
#include "cli/stack/launcher.h"
#include "cli/stack/terminal.h"
#include "common/runtime/settings.h"

#include <inttypes.h>

struct flags {
    const char *dir, *place, *at;
    int64_t keep_days;
    bool json, stop;
    const char *s3_endpoint, *s3_region, *s3_access_key, *s3_secret_key, *password;
};

#define FIELD(name) .offset = offsetof(struct flags, name)
static const struct setting shared_rows[] = {
    {"dir", SETTING_TEXT, FIELD(dir), .help = "The folder that holds all of the stack's state."},
    {"json", SETTING_SWITCH, FIELD(json), .help = "Print one JSON object."},
    {0},
};

static const struct setting backup_rows[] = {
    {"to", SETTING_TEXT, FIELD(place), .fallback = "",
     .help =
         "An empty folder on another disk, or s3://bucket/prefix. Without it, the one that is remembered."},
    {"keep-days", SETTING_INTEGER, FIELD(keep_days), .fallback = "0", .max = 365,
     .help = "How far back any moment can be restored. 0 keeps the number, which is 7 at first."},
    {"stop", SETTING_SWITCH, FIELD(stop), .help = "Stop backing up. The place keeps what it has."},
    {0},
};

static const struct setting restore_rows[] = {
    {"from", SETTING_TEXT, FIELD(place), .help = "The backup's folder, or its s3://bucket/prefix."},
    {"at", SETTING_TEXT, FIELD(at), .fallback = "",
     .help = "A moment such as 2026-03-10T07:15:00Z, in this machine's zone if it has none. Without it, the "
             "latest."},
    {0},
};

static const struct setting place_rows[] = {
    {"backup-password", SETTING_SECRET, FIELD(password), .fallback = "",
     .help = "Encrypts the backup. Keep a copy away from this server: nothing can be restored without it."},
    {"backup-s3-endpoint", SETTING_TEXT, FIELD(s3_endpoint), .fallback = "",
     .help = "The URL of an S3 server that is not Amazon's."},
    {"backup-s3-region", SETTING_TEXT, FIELD(s3_region), .fallback = "", .help = "The bucket's region."},
    {"backup-s3-access-key", SETTING_TEXT, FIELD(s3_access_key), .fallback = "",
     .help = "A key that can list the bucket, and get, put and delete under the prefix."},
    {"backup-s3-secret-key", SETTING_SECRET, FIELD(s3_secret_key), .fallback = "",
     .help = "That key's secret."},
    {0},
};

/* By the environment, since any user can read a command line. */
static void pass_on(const char *variable, const char *value) {
    if (setting_has_text(value)) {
        g_setenv(variable, value, true);
    }
}

/* With `own_rows`, it is a command that has a place. */
static enum err run(const char *usage, const struct setting *own_rows, int argc, char **argv) {
    const char *command = argv[0];
    struct flags given = {0};
    const struct setting_table tables[] = {{shared_rows, &given, .flags_only = true},
                                           {own_rows, &given, .flags_only = true},
                                           {place_rows, .values = &given},
                                           {0}};
    g_autofree char *title = g_strconcat("flagfall ", command, NULL);
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, title, argc, argv);
    if (*given.dir == '\0' || (own_rows == restore_rows && *given.place == '\0')) {
        return INVALID_SETTING("%s must not be empty", *given.dir == '\0' ? "--dir" : "--from");
    }
    pass_on("FLAGFALL_BACKUP_PASSWORD", given.password);
    pass_on("FLAGFALL_BACKUP_S3_ENDPOINT", given.s3_endpoint);
    pass_on("FLAGFALL_BACKUP_S3_REGION", given.s3_region);
    pass_on("FLAGFALL_BACKUP_S3_ACCESS_KEY", given.s3_access_key);
    pass_on("FLAGFALL_BACKUP_S3_SECRET_KEY", given.s3_secret_key);

    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    struct launch launch = {.command = command, .flags = flags};
    g_autofree char *keep_days = g_strdup_printf("%" PRId64, given.keep_days);
    launch_add_flag(&launch, "dir", given.dir);
    launch_add_flag(&launch, "place", given.place);
    launch_add_flag(&launch, "at", given.at);
    launch_add_flag(&launch, "keep-days", keep_days);
    launch_add_flag(&launch, "stop", given.stop ? "yes" : NULL);
    json_auto_t *answer = NULL;
    TRY(launcher_run(&launch, &answer));

    if (given.json) {
        json_object_del(answer, "text");
        terminal_print_json(answer);
    } else {
        puts(json_string_value(json_object_get(answer, "text")));
    }
    return json_is_false(json_object_get(answer, "ok"))
               ? FAIL(ERR_UNAVAILABLE, "STACK_FAILED", "something would stop this server from serving")
               : ERR_OK;
}

enum err command_backup(int argc, char **argv) {
    return run(
        "Usage: flagfall backup --dir FOLDER --to PLACE [FLAGS]\n\n"
        "Backs up the database, trails, settings, keys, and the files that settings name. From then on,\n"
        "the running stack sends what has changed every 20 s. A place serves one stack.",
        backup_rows, argc, argv);
}

enum err command_restore(int argc, char **argv) {
    return run(
        "Usage: flagfall restore --dir FOLDER --from PLACE [--at TIME]\n\n"
        "Makes a stack in an empty folder from a backup, which it only reads. `flagfall up` starts it.",
        restore_rows, argc, argv);
}

enum err command_upgrade(int argc, char **argv) {
    return run("Usage: flagfall upgrade --dir FOLDER\n\n"
               "Moves a stack to the release that this command is from. It takes a backup, migrates the\n"
               "database, restarts each process in turn, and says how to go back.",
               NULL, argc, argv);
}

enum err command_doctor(int argc, char **argv) {
    return run(
        "Usage: flagfall doctor --dir FOLDER [--json]\n\n"
        "Says what is wrong with a stack and its machine, and what to do. It exits with 1 if anything\n"
        "would stop the server from serving. A warning does not count.\n"
        "A running stack posts the same to FLAGFALL_ALERT_URL, if `flagfall up` has been given that.",
        NULL, argc, argv);
}
