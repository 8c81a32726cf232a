#include "cli/flagfall/commands.h"
#include "cli/stack/launcher.h"
#include "cli/stack/terminal.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static enum err run_from_libexec(G_GNUC_UNUSED int argc, char **argv) {
    g_autofree char *relative = g_strconcat("libexec/flagfall-", argv[0], NULL);
    g_autofree char *program = build_path(relative);
    argv[0] = program;
    execv(program, argv);
    argv[0] = NULL;
    return FAIL(ERR_UNAVAILABLE, "COMMAND_MISSING", "cannot run %s: %s. Run `make build`", program,
                g_strerror(errno));
}

static const struct command {
    const char *name;
    enum err (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"demo", run_from_libexec, "Run simulated drivers and riders against a stack of their own"},
    {"up", command_up, "Start the whole stack on this machine, or restart what has died"},
    {"status", command_status, "Show a stack's endpoints and processes"},
    {"down", command_down, "Stop a stack, and keep its data"},
    {"invite", run_from_libexec, "Print a link that signs one person in, once"},
    {"doctor", command_doctor, "Say what is wrong with a stack, and what to do"},
    {"backup", command_backup, "Back up a stack to a folder or S3, and keep doing so"},
    {"restore", command_restore, "Make a stack from a backup"},
    {"upgrade", command_upgrade, "Move a running stack to this release"},
    {"token", command_token, "Print a token for a rider, a driver or an operator"},
    {"trail", run_from_libexec, "Print a ride's path, as GeoJSON or GPX"},
    {"audit", run_from_libexec, "Check the stored rides, payments and ledger"},
    {"replay", run_from_libexec, "Compare dispatch policies on a file of trips, in simulated time"},
    {"import-map", command_import_map, "Put a map's addresses and tiles into a deployment's database"},
    {"travel-times", run_from_libexec, "Make the file of travel times for a deployment's map"},
};

static void print_help(FILE *out) {
    fputs("Usage: flagfall COMMAND [FLAGS]\n\nDispatch for taxi fleets.\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        fprintf(out, "  %-14s%s\n", commands[i].name, commands[i].summary);
    }
    fputs("\n`flagfall COMMAND --help` lists a command's flags.\n", out);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("flagfall " FLAGFALL_VERSION);
        return 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            g_autofree char *title = g_strconcat("flagfall ", commands[i].name, NULL);
            return terminal_exit_status(title, commands[i].run(argc - 1, argv + 1));
        }
    }
    fprintf(stderr, "flagfall: there is no command \"%s\". See flagfall --help.\n", argv[1]);
    return EXIT_USAGE;
}
