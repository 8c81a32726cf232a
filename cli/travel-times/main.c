#include "cli/stack/terminal.h"
#include "cli/travel-times/extract.h"
#include "cli/travel-times/hierarchy.h"
#include "cli/travel-times/layout.h"
#include "common/runtime/settings.h"

#include <errno.h>
#include <unistd.h>

#define COMMAND "flagfall travel-times"

static const char usage[] =
    "usage: " COMMAND " --osrm MAP.osrm --out FILE\n\n"
    "Makes the file by which matchers and ride services time drives, from the files of osrm-extract.\n"
    "It leaves alone a file that is whole and was made from those. `flagfall up` runs it for you.";

struct flags {
    const char *osrm, *out;
    int64_t label_mb;
    bool json;
};

static const struct setting rows[] = {
    {"osrm", SETTING_TEXT, offsetof(struct flags, osrm),
     .help = "The map, by the name that osrm-routed takes."},
    {"out", SETTING_TEXT, offsetof(struct flags, out),
     .help = "The file to make or replace: the services' travel-times-file."},
    {"label-mb", SETTING_INTEGER, offsetof(struct flags, label_mb), .fallback = "0", .min = 0, .max = 16000,
     .help =
         "The most that it spends on making look-ups quick. With 0: 128, or more for a map of over 100,000 "
         "junctions."},
    {"json", SETTING_SWITCH, offsetof(struct flags, json), .help = "Print one JSON object about the file."},
    {0},
};

/* Enough for every node of a small city, and for a sixth of a large one's. With a twentieth, a new point
 * takes several times as long. */
static size_t label_bytes(const struct flags *flags, const struct network *network) {
    enum { LEAST_MB = 128, BYTES_FOR_NODE = 512 };
    size_t by_size = MAX((size_t)LEAST_MB << 20, (size_t)BYTES_FOR_NODE * network_node_count(network));
    return flags->label_mb > 0 ? (size_t)flags->label_mb << 20 : by_size;
}

static void show_progress(double share) {
    static const char bar[] = "##############################";
    int width = (int)strlen(bar);
    terminal_progress("Timing the roads [%-*.*s] %d%%", width, (int)(share * width), bar, (int)(share * 100));
}

static enum err build(const struct flags *flags, struct network *network) {
    if (g_file_test(flags->out, G_FILE_TEST_EXISTS) && !g_file_test(flags->out, G_FILE_TEST_IS_REGULAR)) {
        return INVALID_SETTING("--out is %s, which is not a plain file", flags->out);
    }
    g_autofree char *folder = g_path_get_dirname(flags->out);
    if (access(folder, W_OK) != 0) { /* Now, rather than after minutes of work. */
        return INVALID_SETTING("--out cannot be written in %s: %s", folder, g_strerror(errno));
    }
    show_progress(0);
    layout_sort((struct segment *)network->segments->data, network->segments->len);
    hierarchy_build(network, label_bytes(flags, network), show_progress);
    terminal_clear_progress();
    enum err err = network_write(network, flags->out);
    return err == ERR_OK ? ERR_OK : FAIL(err, err_reason(), "--out is %s, and %s", flags->out, err_message());
}

static enum err make_file(const struct flags *flags) {
    g_autoptr(Network) network = NULL, existing = NULL;
    TRY(extract_read(flags->osrm, &network));
    network->source += (uint32_t)flags->label_mb;
    bool keeps = network_read(flags->out, &existing) == ERR_OK && existing->source == network->source;
    if (!keeps) {
        g_clear_pointer(&existing, network_unref);
        TRY(build(flags, network));
    }
    if (flags->json) {
        double labelled_share = (double)(keeps ? existing : network)->labelled / network_node_count(network);
        json_auto_t *facts =
            json_pack("{s:b s:I s:f}", "made", !keeps, "roads", (json_int_t)network_node_count(network),
                      "labelled_share", labelled_share);
        terminal_print_json(facts);
    }
    return ERR_OK;
}

int main(int argc, char **argv) {
    struct flags flags = {0};
    const struct setting_table tables[] = {{rows, &flags, .flags_only = true}, {0}};
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, COMMAND, argc, argv);
    return terminal_exit_status(COMMAND, make_file(&flags));
}
