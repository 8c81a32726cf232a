/* Puts segments in the order in which the nearest is found soonest. */
#pragma once

#include "common/flagfall/travel/network.h"

/* Afterwards each aligned run of a power of two is a compact patch, which overlaps the others little. */
void layout_sort(struct segment *segments, size_t count);
