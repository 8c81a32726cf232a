#include "common/flagfall/travel/search.h"

void heap_push(struct heap *heap, struct link link) {
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 1;
        heap->links = g_renew(struct link, heap->links, heap->capacity);
    }
    size_t at = heap->count++;
    for (; at > 0 && heap->links[(at - 1) / 2].cost > link.cost; at = (at - 1) / 2) {
        heap->links[at] = heap->links[(at - 1) / 2];
    }
    heap->links[at] = link;
}

struct link heap_pop(struct heap *heap) {
    struct link *links = heap->links, least = links[0], last = links[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
        child += links[child + 1].cost < links[child].cost; /* Past the end is `last` itself. */
        if (links[child].cost >= last.cost) {
            break;
        }
        links[at] = links[child];
        at = child;
    }
    links[at] = last;
    return least;
}

struct road_search search_new(uint32_t node_count) {
    struct road_search search = {g_new(road_cost, node_count), g_new(uint32_t, node_count + (size_t)1),
                                 .queue = {0}};
    for (uint32_t node = 0; node < node_count; node++) {
        search.costs[node] = NO_COST;
    }
    return search;
}

void search_clear(struct road_search *search) {
    g_free(search->costs);
    g_free(search->reached);
    g_free(search->queue.links);
}

void search_reset(struct road_search *search) {
    for (uint32_t i = 0; i < search->reached_count; i++) {
        search->costs[search->reached[i]] = NO_COST;
    }
    search->reached_count = 0;
    search->queue.count = 0;
}

static void follow(struct road_search *search, const struct link_lists *upward, uint32_t node) {
    road_cost cost = search->costs[node];
    struct links links = links_of(upward, node);
    for (const struct link *link = links.first; link < links.end; link++) {
        search_reach(search, link->node, cost + link->cost);
    }
}

/* It is quicker to come down to the node from above, so no quickest path climbs through it. */
static bool is_outdone(const struct road_search *search, const struct link_lists *downward, uint32_t node) {
    return search_meet(search, links_of(downward, node)) < search->costs[node];
}

/* Returns whether it had to follow any. The least important goes first, as nothing left can lead to it. */
static bool climb_to_labels(struct road_search *search, const struct network *network,
                            enum direction direction) {
    bool has_climbed = false;
    for (uint32_t queued = 0;; has_climbed = true) {
        for (; queued < search->reached_count; queued++) {
            uint32_t node = search->reached[queued];
            if (node >= network->labelled) {
                heap_push(&search->queue, (struct link){node, NO_NODE - node});
            }
        }
        if (search->queue.count == 0) {
            return has_climbed;
        }
        uint32_t node = heap_pop(&search->queue).node;
        if (!is_outdone(search, &network->upward[!direction], node)) {
            follow(search, &network->upward[direction], node);
        }
    }
}

/* A long climb reaches hundreds of labelled nodes. The nearest few have labels that outdo most of the rest.
 */
void search_climb(struct road_search *search, const struct network *network, enum direction direction) {
    bool has_climbed = climb_to_labels(search, network, direction);
    for (uint32_t i = 0; i < search->reached_count; i++) {
        uint32_t node = search->reached[i];
        if (node < network->labelled) {
            heap_push(&search->queue, (struct link){node, search->costs[node]});
        }
    }
    while (search->queue.count > 0) {
        struct link next = heap_pop(&search->queue);
        if (next.cost == search->costs[next.node] &&
            !(has_climbed && is_outdone(search, &network->upward[!direction], next.node))) {
            follow(search, &network->upward[direction], next.node);
        }
    }
}
