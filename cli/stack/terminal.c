#include "cli/stack/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define UP_AND_ERASE "\033[A\033[2K"

static size_t lines_shown;

static glong terminal_columns(void) {
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

/* In one write, so that nothing flickers. */
static void replace_lines(char *const *lines) {
    g_autoptr(GString) output = g_string_new("");
    for (; lines_shown > 0; lines_shown--) {
        g_string_append(output, UP_AND_ERASE);
    }
    /* A line that wrapped could not be erased. */
    glong width = terminal_columns() - 1;
    for (; lines[lines_shown] != NULL; lines_shown++) {
        g_autofree char *line = g_utf8_make_valid(lines[lines_shown], -1);
        g_autofree char *cut = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), width));
        g_string_append_printf(output, "%s\n", cut);
    }
    fputs(output->str, stderr);
}

void terminal_progress(const char *format, ...) {
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    replace_lines(lines);
}

void terminal_clear_progress(void) {
    replace_lines((char *const[]){NULL});
}

void terminal_print_json(const json_t *object) {
    terminal_clear_progress();
    json_dumpf(object, stdout, JSON_REAL_PRECISION(12));
    putchar('\n');
}

int terminal_exit_status(const char *command, enum err err) {
    terminal_clear_progress();
    if (err == ERR_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        err = FAIL(ERR_INTERNAL, "OUTPUT_FAILED", "cannot write to standard output");
    }
    if (err != ERR_OK) {
        fprintf(stderr, "%s: %s\n", command, err_message());
    }
    return err == ERR_OK ? 0 : 1;
}
