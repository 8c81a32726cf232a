/* Takes a graph's nodes away one by one, the least important first. A shortcut replaces each quickest path
 * that led through one (Geisberger, Sanders, Schultes and Delling, "Contraction Hierarchies", 2008). */
#pragma once

#include "common/flagfall/travel/network.h"

struct arc {
    road_cost cost;
    uint32_t node;
    uint32_t turns; /* How many it stands for. */
};

struct arcs {
    struct arc *items;
    uint32_t count, capacity;
};

/* Nodes keep the numbers that they came with. */
typedef struct contraction {
    uint32_t node_count;
    uint32_t *ranks, *by_rank;            /* The last to go has rank 0. */
    struct arcs (*arcs)[DIRECTION_COUNT]; /* What each node had when it went, so they all lead upward. */
} Contraction;

struct contraction contraction_make(const struct network *network, void (*progress)(double share));
void contraction_clear(struct contraction *contraction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contraction, contraction_clear)
