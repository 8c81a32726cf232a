/* One run of the simulation, from the drivers' coming online to the last ride's end, with its progress. */
#pragma once

#include "cli/demo/simulation.h"

#include <stdio.h>

/* Lasts `duration_s` unless that is 0, and at most until Ctrl-C or the end of the demand. With no terminal to
 * show progress on, it writes lines to `log`. */
MUST_USE enum err show_run(const struct simulation_plan *plan, double duration_s, FILE *log,
                           struct snapshot *out);
