#include "cli/travel-times/contraction.h"

#include "common/flagfall/travel/search.h"

#include <math.h>

enum {
    /* A search for a way round gives up after this many nodes. That costs a needless shortcut, never a path.
     */
    DETOUR_LIMIT = 1000,
    BOUND_EVERY = 4,     /* Nodes, since finding the bound costs as much as settling one. */
    WEIGHT_SLACK = 1000, /* A node that has grown only this much heavier keeps its turn. */
    PROGRESS_EVERY = 256,
};

struct shortcut {
    uint32_t from;
    struct arc arc;
};

struct work {
    struct arcs (*arcs)[DIRECTION_COUNT];
    uint32_t *depths; /* The longest chain of nodes that have gone before each. */
    struct road_search search;
    GArray *shortcuts; /* Those that the node last weighed would need. */
};

static void put_arc(struct arcs *arcs, struct arc arc) {
    for (uint32_t i = 0; i < arcs->count; i++) {
        if (arcs->items[i].node == arc.node) {
            arcs->items[i] = arc.cost < arcs->items[i].cost ? arc : arcs->items[i];
            return;
        }
    }
    if (arcs->count == arcs->capacity) {
        arcs->capacity += arcs->capacity / 2 + 2;
        arcs->items = g_renew(struct arc, arcs->items, arcs->capacity);
    }
    arcs->items[arcs->count++] = arc;
}

static void drop_arc(struct arcs *arcs, uint32_t node) {
    uint32_t i = 0;
    while (arcs->items[i].node != node) {
        i++;
    }
    arcs->items[i] = arcs->items[--arcs->count];
}

static void add_arc(struct work *work, uint32_t from, struct arc arc) {
    if (from != arc.node) {
        put_arc(&work->arcs[from][LEAVING], arc);
        put_arc(&work->arcs[arc.node][ARRIVING], (struct arc){arc.cost, from, arc.turns});
    }
}

/* The dearest path by `in` and then `outs` that the search has not matched. 0 if it has matched them all. */
static road_cost dearest_unmatched(const struct road_search *search, struct arc in, const struct arcs *outs) {
    road_cost dearest = 0;
    for (uint32_t i = 0; i < outs->count; i++) {
        road_cost through = in.cost + outs->items[i].cost;
        dearest = search->costs[outs->items[i].node] > through ? MAX(dearest, through) : dearest;
    }
    return dearest;
}

static void seek_detours(struct work *work, struct arc in, uint32_t avoided) {
    struct road_search *search = &work->search;
    search_reset(search);
    search_reach(search, avoided, 0);
    search_reach(search, in.node, 0);
    heap_push(&search->queue, (struct link){in.node, 0});
    road_cost bound = 0;
    for (int settled = 0; search->queue.count > 0 && settled < DETOUR_LIMIT;) {
        struct link next = heap_pop(&search->queue);
        if (next.cost > search->costs[next.node]) {
            continue;
        }
        if (settled % BOUND_EVERY == 0) {
            bound = dearest_unmatched(search, in, &work->arcs[avoided][LEAVING]);
        }
        if (next.cost >= bound) {
            return;
        }
        const struct arcs *outs = &work->arcs[next.node][LEAVING];
        for (uint32_t i = 0; i < outs->count; i++) {
            struct link link = {outs->items[i].node, next.cost + outs->items[i].cost};
            if (link.cost <= bound && link.cost < search->costs[link.node]) {
                search_reach(search, link.node, link.cost);
                heap_push(&search->queue, link);
            }
        }
        settled++;
    }
}

/* The least goes next: one that adds little for what it takes away, in a part where few have gone yet. */
static road_cost weigh(struct work *work, uint32_t node) {
    const struct arcs *ins = &work->arcs[node][ARRIVING], *outs = &work->arcs[node][LEAVING];
    double turns_added = 0, turns_removed = 1;
    g_array_set_size(work->shortcuts, 0);
    for (uint32_t i = 0; i < ins->count; i++) {
        struct arc in = ins->items[i];
        turns_removed += in.turns;
        seek_detours(work, in, node);
        for (uint32_t j = 0; j < outs->count; j++) {
            struct arc out = outs->items[j], both = {in.cost + out.cost, out.node, in.turns + out.turns};
            if (work->search.costs[out.node] > both.cost) {
                g_array_append_val(work->shortcuts, ((struct shortcut){in.node, both}));
                turns_added += both.turns;
            }
        }
    }
    for (uint32_t j = 0; j < outs->count; j++) {
        turns_removed += outs->items[j].turns;
    }
    double growth = work->shortcuts->len / (1.0 + ins->count + outs->count) + turns_added / turns_removed;
    return (road_cost)(1000 * (work->depths[node] + 4 * growth));
}

/* Just after it has been weighed. */
static void take_away(struct work *work, uint32_t node) {
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        const struct arcs *arcs = &work->arcs[node][direction];
        for (uint32_t i = 0; i < arcs->count; i++) {
            uint32_t neighbour = arcs->items[i].node;
            drop_arc(&work->arcs[neighbour][!direction], node);
            work->depths[neighbour] = MAX(work->depths[neighbour], work->depths[node] + 1);
        }
    }
    for (size_t i = 0; i < work->shortcuts->len; i++) {
        const struct shortcut *shortcut = &g_array_index(work->shortcuts, struct shortcut, i);
        add_arc(work, shortcut->from, shortcut->arc);
    }
}

struct contraction contraction_make(const struct network *network, void (*progress)(double share)) {
    uint32_t count = network_node_count(network);
    struct contraction made = {count, g_new(uint32_t, count), g_new(uint32_t, count),
                               g_malloc0_n(count, sizeof *made.arcs)};
    g_autofree uint32_t *depths = g_new0(uint32_t, count);
    g_autoptr(GArray) shortcuts = g_array_new(false, false, sizeof(struct shortcut));
    struct work work = {made.arcs, depths, search_new(count), shortcuts};
    for (uint32_t node = 0; node < count; node++) {
        struct links turns = links_of(&network->turns, node);
        for (const struct link *turn = turns.first; turn < turns.end; turn++) {
            add_arc(&work, node, (struct arc){turn->cost, turn->node, .turns = 1});
        }
    }
    struct heap queue = {0};
    for (uint32_t node = 0; node < count; node++) {
        heap_push(&queue, (struct link){node, weigh(&work, node)});
    }
    /* A weight goes stale as neighbours are taken, so it is checked when its turn comes. */
    while (queue.count > 0) {
        uint32_t node = heap_pop(&queue).node;
        road_cost weight = weigh(&work, node);
        if (queue.count > 0 && weight > queue.links[0].cost + WEIGHT_SLACK) {
            heap_push(&queue, (struct link){node, weight});
            continue;
        }
        take_away(&work, node);
        made.ranks[node] = (uint32_t)queue.count;
        made.by_rank[queue.count] = node;
        if (queue.count % PROGRESS_EVERY == 0) {
            progress(1 - cbrt((double)(queue.count + 1) / count)); /* The last ones take the longest. */
        }
    }
    g_free(queue.links);
    search_clear(&work.search);
    return made;
}

void contraction_clear(struct contraction *contraction) {
    for (uint32_t node = 0; node < contraction->node_count; node++) {
        g_free(contraction->arcs[node][LEAVING].items);
        g_free(contraction->arcs[node][ARRIVING].items);
    }
    g_free(contraction->arcs);
    g_free(contraction->by_rank);
    g_free(contraction->ranks);
}
