/* What the parts of the router share. */
#pragma once

#include "common/flagfall/routing/corrections.h"
#include "common/flagfall/routing/osrm.h"
#include "common/flagfall/routing/travel_file.h"

struct router {
    struct osrm *osrm; /* NULL when none is configured. */
    double max_snap_m;
    struct travel_file *travel_file; /* These two are NULL when no file is configured. */
    struct corrections *corrections;
};

/* `kind` is "route" or "round". */
void router_count_estimate(const char *kind);
