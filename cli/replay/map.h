/* Maps of unserved requests, as SVG. Requests are counted in the cells of a grid, so a map's size does not
 * grow with the day's. */
#pragma once

#include "cli/replay/run.h"

/* A figure for each run, all on one scale, with north up. */
void map_draw_unserved(GString *out, const struct day *day, const struct run *runs, size_t run_count);
