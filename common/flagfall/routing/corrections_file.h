/* The table of travel-time corrections that analytics/ writes. It is JSON:
 *
 *   format, cell_level, trips  1, the S2 level of the areas (13), and how many trips it was learnt from
 *   time_zone                  A name from tzdata, which the services' hosts must have
 *   areas                      Cell tokens, each with 168 factors from 0.2 to 10, from Monday at 00:00
 *   elsewhere                  168 factors for every other cell
 *
 * With the most areas, loading it takes about a second and 100 MB, and it then holds 7 MB. */
#pragma once

#include "common/base/err.h"
#include "domain/pricing/correction.h"

#include <glib.h>

enum { CORRECTIONS_MAX_BYTES = 16 << 20, CORRECTIONS_MAX_AREAS = 10000 };

typedef struct corrections_file {
    struct correction_table table;
    GTimeZone *zone; /* Whose clock the hours are on. */
    int cell_level;
} CorrectionsFile;

/* Fails with ERR_UNAVAILABLE if it cannot be read, and with ERR_INVALID if any of it is wrong. */
MUST_USE enum err corrections_file_read(const char *path, struct corrections_file **out);
void corrections_file_free(struct corrections_file *file); /* Takes NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CorrectionsFile, corrections_file_free)

int corrections_file_hour(const struct corrections_file *file, int64_t unix_ms);
