/* The last good table of corrections in a file, which can be replaced while the process runs. For any thread.
 *
 * Until there has been a good one, every factor is 1. So it is for NULL, which each function takes. */
#pragma once

#include "domain/tracking/point.h"

#include <stdint.h>

struct corrections;

/* Tries the file before it returns, and then looks at it every second. Trouble is logged. */
struct corrections *corrections_watch(const char *path);
void corrections_stop(struct corrections *corrections);

/* What to multiply the router's duration by, for a drive that starts at `unix_ms`. */
double corrections_of_drive(struct corrections *corrections, struct point from, struct point to,
                            int64_t unix_ms);
/* The same, for a drive in no area in particular. */
double corrections_typical(struct corrections *corrections, int64_t unix_ms);
/* A drive's factor is the product of this for its two ends. */
double corrections_of_end(struct corrections *corrections, struct point end, int64_t unix_ms);
