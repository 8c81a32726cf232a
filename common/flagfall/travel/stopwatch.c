#include "common/flagfall/travel/stopwatch.h"

#include "common/base/arena.h"
#include "common/flagfall/travel/search.h"
#include "common/flagfall/travel/snap.h"
#include "domain/pricing/travel.h"

#include <math.h>

struct spot {
    struct links lanes;
    struct links hubs[DIRECTION_COUNT]; /* Each is found when it is first needed. */
    double gap_s;
    uint32_t island;
    struct spot *ashore; /* For one on an island: where it is for a drive to or from anywhere else. */
};

struct stopwatch {
    struct network *network;
    double max_snap_m;
    struct arena arena;
    size_t bytes;
    struct road_search climb;
    struct road_search arrival; /* Has reached the hubs of `destination`, so a drive there is one pass. */
    const struct spot *destination;
};

struct stopwatch *stopwatch_new(struct network *network, double max_snap_m) {
    struct stopwatch *watch = g_new(struct stopwatch, 1);
    *watch = (struct stopwatch){
        .network = network_ref(network),
        .max_snap_m = max_snap_m,
        .climb = search_new(network_node_count(network)),
        .arrival = search_new(network_node_count(network)),
    };
    return watch;
}

void stopwatch_free(struct stopwatch *watch) {
    if (watch != NULL) {
        arena_clear(&watch->arena);
        search_clear(&watch->arrival);
        search_clear(&watch->climb);
        network_unref(watch->network);
        g_free(watch);
    }
}

size_t stopwatch_bytes(const struct stopwatch *watch) {
    return watch->bytes;
}

void stopwatch_forget(struct stopwatch *watch) {
    arena_clear(&watch->arena);
    watch->bytes = 0;
    watch->destination = NULL;
}

static void *allocate(struct stopwatch *watch, size_t bytes) {
    watch->bytes += bytes;
    return arena_alloc(&watch->arena, bytes);
}

static struct spot *find_spot(struct stopwatch *watch, struct point point, struct snap_rule rule) {
    struct snap snap;
    if (!snap_to_road(watch->network, point, rule, &snap)) {
        return NULL;
    }
    size_t lane_bytes = snap.lane_count * sizeof(struct link);
    struct spot *spot = allocate(watch, sizeof *spot + lane_bytes);
    const struct link *lanes = memcpy(spot + 1, snap.lanes, lane_bytes);
    spot->lanes = (struct links){lanes, lanes + snap.lane_count};
    spot->gap_s = travel_off_road(snap.distance_m).duration_s;
    spot->island = snap.island;
    return spot;
}

struct spot *stopwatch_snap(struct stopwatch *watch, struct point point, bool driving) {
    struct snap_rule rule = {.within_m = watch->max_snap_m, .needs_kerb = !driving};
    struct spot *spot = find_spot(watch, point, rule);
    if (spot == NULL && rule.needs_kerb) {
        rule.needs_kerb = false;
        spot = find_spot(watch, point, rule);
    }
    if (spot != NULL) {
        rule.needs_mainland = true;
        spot->ashore = spot->island == 0 ? spot : find_spot(watch, point, rule);
    }
    return spot;
}

/* A drive that leaves starts from the turns at the end of its lane, so one to a spot behind it goes round. */
static void start_climb(struct stopwatch *watch, const struct link *lane, enum direction direction) {
    if (direction == ARRIVING) {
        search_reach(&watch->climb, lane->node, lane->cost);
        return;
    }
    struct links turns = links_of(&watch->network->turns, lane->node);
    for (const struct link *turn = turns.first; turn < turns.end; turn++) {
        /* A profile can give a turn a bonus, which must not take either half below 0. */
        road_cost behind = cost_from(MIN(cost_weight(lane->cost), cost_weight(turn->cost)),
                                     MIN(cost_tenths_s(lane->cost), cost_tenths_s(turn->cost)));
        search_reach(&watch->climb, turn->node, turn->cost - behind);
    }
}

static struct links hubs_of(struct stopwatch *watch, struct spot *spot, enum direction direction) {
    if (spot->hubs[direction].first == NULL) {
        struct road_search *climb = &watch->climb;
        search_reset(climb);
        for (const struct link *lane = spot->lanes.first; lane < spot->lanes.end; lane++) {
            start_climb(watch, lane, direction);
        }
        search_climb(climb, watch->network, direction);
        struct link *hubs = allocate(watch, climb->reached_count * sizeof *hubs);
        for (uint32_t i = 0; i < climb->reached_count; i++) {
            hubs[i] = (struct link){climb->reached[i], climb->costs[climb->reached[i]]};
        }
        spot->hubs[direction] = (struct links){hubs, hubs + climb->reached_count};
    }
    return spot->hubs[direction];
}

static road_cost cost_without_turning(const struct spot *from, const struct spot *to) {
    road_cost least = NO_COST;
    for (const struct link *start = from->lanes.first; start < from->lanes.end; start++) {
        for (const struct link *end = to->lanes.first; end < to->lanes.end; end++) {
            if (start->node == end->node && start->cost <= end->cost) {
                least = MIN(least, end->cost - start->cost);
            }
        }
    }
    return least;
}

double stopwatch_seconds(struct stopwatch *watch, struct spot *from, struct spot *to) {
    if (from->island != to->island) {
        from = from->ashore;
        to = to->ashore;
        if (from == NULL || to == NULL) {
            return INFINITY;
        }
    }
    if (watch->destination != to) {
        struct links hubs = hubs_of(watch, to, ARRIVING);
        search_reset(&watch->arrival);
        for (const struct link *hub = hubs.first; hub < hubs.end; hub++) {
            search_reach(&watch->arrival, hub->node, hub->cost);
        }
        watch->destination = to;
    }
    road_cost by_hubs = search_meet(&watch->arrival, hubs_of(watch, from, LEAVING));
    road_cost direct = cost_without_turning(from, to), cost = MIN(by_hubs, direct);
    return cost >= NO_COST ? INFINITY : from->gap_s + cost_tenths_s(cost) / 10.0 + to->gap_s;
}
