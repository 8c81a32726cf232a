/* Ranks a network's nodes, and gives each its links upward. common/flagfall/travel/network.h has the idea. */
#pragma once

#include "common/flagfall/travel/network.h"

/* For a network from extract_read, whose nodes it renumbers. Labels take about `label_bytes` at most.
 * `progress` is told the share that is done, from 0 to 1. */
void hierarchy_build(struct network *network, size_t label_bytes, void (*progress)(double share));
