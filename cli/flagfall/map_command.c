/* import-map. */
#include "cli/flagfall/commands.h"
#include "cli/stack/launcher.h"
#include "common/runtime/settings.h"

#include <stdio.h>

static const char usage[] =
    "Usage: flagfall import-map --map FILE\n\n"
    "Puts a map's addresses and tiles into the database of FLAGFALL_POSTGRES_URL, or of\n"
    "FLAGFALL_POSTGRES_URL_FILE, in place of the last map's. The services can be running, and the\n"
    "fleet's own places stay. `flagfall up` does this by itself.";

static const struct setting rows[] = {
    {"map", SETTING_TEXT, .help = "An OpenStreetMap file, such as city.osm.pbf."},
    {0},
};

enum err command_import_map(int argc, char **argv) {
    const char *map = NULL;
    const struct setting_table tables[] = {{rows, (void *)&map, .flags_only = true}, {0}};
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, "flagfall import-map",
                           argc, argv);
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    struct launch launch = {.command = "import-map", .flags = flags};
    launch_add_flag(&launch, "map", map);
    json_auto_t *answer = NULL;
    TRY(launcher_run(&launch, &answer));
    puts(json_is_true(json_object_get(answer, "imported")) ? "The map has been imported."
                                                           : "The database has this map already.");
    return ERR_OK;
}
