/* Delimited text: finds the header and its separator, and passes on the rows below. */
#pragma once

#include "cli/trips/draft.h"

/* Sets the drafts' columns, and adds every row. */
MUST_USE enum err csv_read(const char *text, size_t size, const struct column_names *names,
                           struct drafts *drafts);
