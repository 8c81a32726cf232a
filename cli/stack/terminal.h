/* What every command shows: progress on standard error, and results on standard output. */
#pragma once

#include "common/base/err.h"

#include <glib.h>
#include <jansson.h>

/* Replaces the progress shown before, which may be several lines. Lines are cut to the terminal's width.
 * Unless standard error is a terminal, it shows nothing. For one thread at a time. */
void terminal_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Erases the progress. Call it before printing anything else. */
void terminal_clear_progress(void);

/* The one object that --json prints. */
void terminal_print_json(const json_t *object);
/* main()'s exit status. A failure, or output that could not be written, is explained first. */
int terminal_exit_status(const char *command, enum err err);
