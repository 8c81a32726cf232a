/* Successive shortest paths. Rides join one at a time, and the answer is optimal after each.
 *
 * A new ride takes a car, whose ride moves to another car, and so on, until the chain ends at a car that
 * nobody had, or with a ride that goes without. Dijkstra's search finds the cheapest chain. Each car has a
 * price, which rises with demand so that no ride would rather have another car than its own; that keeps every
 * step of a chain from being negative. A search settles each car at most once, so it always ends. */
#include "domain/dispatch/assignment.h"

#include <assert.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>

/* A ride taking one of its options, or going without, and the cost of the chain up to there. */
struct move {
    struct assignment_ride *ride;
    size_t option;
    double chain_cost;
};

struct lot {
    struct assignment_ride *holder;
    double price;

    /* What the search for `seeker` knows of this car. */
    const struct assignment_ride *seeker;
    struct move best;
    bool settled;
};

struct queued {
    double chain_cost;
    struct lot *lot;
};

struct solver {
    struct lot *lots; /* One for each car. */
    struct lot **settled;
    size_t settled_count;
    struct queued *heap; /* A lot can be here more than once. Only its cheapest entry counts. */
    size_t heap_size;

    struct assignment_ride *seeker;
    struct move ending; /* The last move of the cheapest whole chain so far. */
};

static void heap_push(struct solver *solver, struct queued entry) {
    size_t at = solver->heap_size++;
    while (at > 0 && entry.chain_cost < solver->heap[(at - 1) / 2].chain_cost) {
        solver->heap[at] = solver->heap[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    solver->heap[at] = entry;
}

static struct lot *heap_pop(struct solver *solver) {
    struct queued *heap = solver->heap;
    struct lot *cheapest = heap[0].lot;
    struct queued last = heap[--solver->heap_size];
    size_t at = 0;
    for (size_t child = 1; child < solver->heap_size; child = 2 * at + 1) {
        child += child + 1 < solver->heap_size && heap[child + 1].chain_cost < heap[child].chain_cost;
        if (last.chain_cost <= heap[child].chain_cost) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return cheapest;
}

static struct lot *lot_of(const struct solver *solver, const struct assignment_ride *ride, size_t option) {
    return &solver->lots[ride->options[option].car];
}

static void consider_car(struct solver *solver, struct lot *lot, struct move move) {
    if (lot->holder == NULL) {
        solver->ending = move;
    } else if (lot->seeker != solver->seeker || (!lot->settled && move.chain_cost < lot->best.chain_cost)) {
        lot->seeker = solver->seeker;
        lot->best = move;
        lot->settled = false;
        heap_push(solver, (struct queued){move.chain_cost, lot});
    }
}

/* Tries every way on for a ride that a chain of this cost has left without a car. */
static void extend_chain(struct solver *solver, struct assignment_ride *ride, double chain_cost) {
    if (chain_cost + ride->unserved_cost < solver->ending.chain_cost) {
        solver->ending = (struct move){ride, ASSIGNMENT_NONE, chain_cost + ride->unserved_cost};
    }
    for (size_t i = 0; i < ride->option_count; i++) {
        struct lot *lot = lot_of(solver, ride, i);
        double cost = chain_cost + ride->options[i].cost + lot->price;
        if (cost < solver->ending.chain_cost && isfinite(cost)) {
            consider_car(solver, lot, (struct move){ride, i, cost});
        }
    }
}

static void find_cheapest_chain(struct solver *solver, struct assignment_ride *seeker) {
    solver->seeker = seeker;
    solver->ending = (struct move){seeker, ASSIGNMENT_NONE, seeker->unserved_cost};
    solver->heap_size = solver->settled_count = 0;

    extend_chain(solver, seeker, 0);
    while (solver->heap_size > 0 && solver->heap[0].chain_cost < solver->ending.chain_cost) {
        struct lot *lot = heap_pop(solver);
        if (!lot->settled) {
            lot->settled = true;
            solver->settled[solver->settled_count++] = lot;
            double given_up = lot->holder->options[lot->holder->chosen].cost + lot->price;
            extend_chain(solver, lot->holder, lot->best.chain_cost - given_up);
        }
    }
}

static void raise_prices(struct solver *solver) {
    for (size_t i = 0; i < solver->settled_count; i++) {
        struct lot *lot = solver->settled[i];
        lot->price += solver->ending.chain_cost - lot->best.chain_cost;
    }
}

/* From the end of the chain, back to the seeker. */
static void make_moves(struct solver *solver) {
    struct move move = solver->ending;
    while (true) {
        size_t vacated = move.ride->chosen;
        move.ride->chosen = move.option;
        if (move.option != ASSIGNMENT_NONE) {
            lot_of(solver, move.ride, move.option)->holder = move.ride;
        }
        if (move.ride == solver->seeker) {
            return;
        }
        move = lot_of(solver, move.ride, vacated)->best;
    }
}

void assignment_solve(struct assignment_ride *rides, size_t ride_count, size_t car_count) {
    size_t option_count = 0;
    for (size_t i = 0; i < ride_count; i++) {
        assert(isfinite(rides[i].unserved_cost));
        rides[i].chosen = ASSIGNMENT_NONE;
        option_count += rides[i].option_count;
    }
    g_autofree struct lot *lots = g_new0(struct lot, car_count);
    g_autofree struct lot **settled = g_new(struct lot *, car_count);
    g_autofree struct queued *heap = g_new(struct queued, option_count);

    struct solver solver = {.lots = lots, .settled = settled, .heap = heap};
    for (size_t i = 0; i < ride_count; i++) {
        find_cheapest_chain(&solver, &rides[i]);
        raise_prices(&solver);
        make_moves(&solver);
    }
}
