/* What the demo shows. */
#pragma once

#include "cli/demo/simulation.h"

/* The caller frees each text with g_free. */

/* Several lines, for a terminal and for the end. */
char *report_summary(const struct snapshot *snapshot);
/* One line, for a log. */
char *report_line(const struct snapshot *snapshot);

/* What --json prints. Scripts depend on every key. */
json_t *report_json(const struct snapshot *snapshot, const struct trip_list *file);
