/* Reads the roads from the files of osrm-extract, so that the profile has been applied once, and by OSRM. */
#pragma once

#include "common/flagfall/travel/network.h"

/* `base` is what OSRM's own tools take, such as map.osrm. The network has only its source, its segments and
 * its turns, with OSRM's numbers for the nodes. */
MUST_USE enum err extract_read(const char *base, struct network **out);
