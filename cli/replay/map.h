/* Maps of unserved requests, as SVG. Requests are counted in the cells of a grid, so a map's size does not
 * grow with the day's. */
#pragma once

#include "cli/replay/run.h"

/* A figure for each run, `per_row` to a row, all on one scale, with north up. */
void map_draw_unserved(GString *out, const struct day *day, const struct run *runs, size_t run_count,
                       size_t per_row);
