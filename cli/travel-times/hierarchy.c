#include "cli/travel-times/hierarchy.h"

#include "cli/travel-times/contraction.h"
#include "common/flagfall/travel/search.h"

static void renumber(struct network *network, const struct contraction *contraction) {
    for (size_t i = 0; i < (size_t)2 * network->segments->len; i++) {
        uint32_t *node = &g_array_index(network->segments, struct segment, i / 2).nodes[i % 2];
        *node = *node == NO_NODE ? NO_NODE : contraction->ranks[*node];
    }
    g_autoptr(Network) spare = network_new();
    struct link_lists turns = spare->turns;
    for (uint32_t rank = 0; rank < network_node_count(network); rank++) {
        struct links old = links_of(&network->turns, contraction->by_rank[rank]);
        for (const struct link *turn = old.first; turn < old.end; turn++) {
            g_array_append_val(turns.links, ((struct link){contraction->ranks[turn->node], turn->cost}));
        }
        link_lists_end_node(&turns);
    }
    spare->turns = network->turns;
    network->turns = turns;
}

/* A node's hubs are itself and those of its steps up, less any that another of them leads to for less. */
static void add_label(struct network *network, struct road_search *search, uint32_t node,
                      enum direction direction) {
    GArray *links = network->upward[direction].links;
    search_climb(search, network, direction);
    for (uint32_t i = 0; i < search->reached_count; i++) {
        struct link hub = {search->reached[i], search->costs[search->reached[i]]};
        if (search_meet(search, links_of(&network->upward[!direction], hub.node)) >= hub.cost) {
            g_array_append_val(links, hub);
        }
    }
    g_array_append_val(links, ((struct link){node, 0}));
}

static void add_links(struct network *network, const struct contraction *contraction,
                      struct road_search *search, uint32_t node, enum direction direction) {
    const struct arcs *steps = &contraction->arcs[contraction->by_rank[node]][direction];
    search_reset(search);
    for (uint32_t i = 0; i < steps->count; i++) {
        struct link link = {contraction->ranks[steps->items[i].node], steps->items[i].cost};
        if (node < network->labelled) {
            search_reach(search, link.node, link.cost);
        } else {
            g_array_append_val(network->upward[direction].links, link);
        }
    }
    if (node < network->labelled) {
        add_label(network, search, node, direction);
    }
    link_lists_end_node(&network->upward[direction]);
}

void hierarchy_build(struct network *network, size_t label_bytes, void (*progress)(double share)) {
    g_auto(Contraction) contraction = contraction_make(network, progress);
    renumber(network, &contraction);
    g_auto(RoadSearch) search = search_new(network_node_count(network));
    for (uint32_t node = 0; node < network_node_count(network); node++) {
        size_t links = (size_t)network->upward[LEAVING].links->len + network->upward[ARRIVING].links->len;
        network->labelled += links * sizeof(struct link) < label_bytes;
        add_links(network, &contraction, &search, node, LEAVING);
        add_links(network, &contraction, &search, node, ARRIVING);
    }
    progress(1);
}
