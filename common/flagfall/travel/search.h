/* The working memory of a search of the network: the least cost yet found for each node, and a queue. */
#pragma once

#include "common/flagfall/travel/network.h"

/* A binary heap, with the least cost first. `{0}` is empty, and its owner frees `links`. */
struct heap {
    struct link *links;
    size_t count, capacity;
};

void heap_push(struct heap *heap, struct link link);
struct link heap_pop(struct heap *heap);

/* For one thread at a time. */
typedef struct road_search {
    road_cost *costs;  /* By node. NO_COST until it is reached. */
    uint32_t *reached; /* Each of those, once. */
    uint32_t reached_count;
    struct heap queue;
} RoadSearch;

struct road_search search_new(uint32_t node_count);
void search_clear(struct road_search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RoadSearch, search_clear)

/* Makes it as good as new, in a time that grows only with what it had reached. */
void search_reset(struct road_search *search);

/* Keeps the node's least cost. It has no branch, since none would be guessed well. */
static inline void search_reach(struct road_search *search, uint32_t node, road_cost cost) {
    road_cost known = search->costs[node], least = MIN(known, cost);
    search->reached[search->reached_count] = node;
    search->reached_count += (known == NO_COST) & (least != NO_COST);
    search->costs[node] = least;
}

/* The least of a link's cost plus its node's. At least NO_COST if the search has reached none of them. */
static inline road_cost search_meet(const struct road_search *search, struct links links) {
    road_cost least = NO_COST;
#pragma GCC unroll 4
    for (const struct link *link = links.first; link < links.end; link++) {
        road_cost cost = search->costs[link->node] + link->cost;
        least = MIN(least, cost);
    }
    return least;
}

/* From the nodes that it has reached, reaches every hub at which a path in that direction can turn. */
void search_climb(struct road_search *search, const struct network *network, enum direction direction);
