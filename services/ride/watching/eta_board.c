#include "services/ride/watching/eta_board.h"

#include "common/base/clock.h"
#include "common/base/pool.h"
#include "domain/ride/live_eta.h"
#include "services/ride/store/rides.h"
#include "services/ride/watching/pickup_eta.h"

#include <inttypes.h>
#include <stdatomic.h>

enum {
    THREAD_COUNT = 2,
    MAX_QUEUED_ROUTES = 1024,
    KEEP_MS = 30000, /* An entry outlasts its watchers, so opening a watch again and again costs no routes. */
};

struct eta_board {
    struct loop *loop;
    const struct context *context;
    struct pool *pool;
    atomic_bool stopping;
    GHashTable *entries; /* By ride and acceptance, since a ride's next driver comes another way. */
};

struct entry {
    struct eta_board *board;
    struct awaited_car awaited;
    struct live_eta eta;
    struct point goal; /* The first place on the car's way. */
    int64_t used_ms;

    bool is_routing; /* The pool has `route` until it posts back. */
    struct route_job {
        struct point car, goal;
        int64_t duration_ms; /* PICKUP_ETA_UNKNOWN if the plan could not be read. */
        bool is_queued;
    } route;
};

static void take_route(void *context) {
    struct entry *entry = context;
    entry->is_routing = false;
    if (entry->route.duration_ms != PICKUP_ETA_UNKNOWN) {
        entry->goal = entry->route.goal;
        entry->eta.has_route = true;
        entry->eta.is_queued = entry->route.is_queued;
        entry->eta.routed_from = entry->route.car;
        entry->eta.routed_ms = entry->route.duration_ms;
    }
}

static void time_route(const struct context *context, const struct awaited_car *awaited,
                       struct route_job *route) {
    g_auto(Arena) arena = {0};
    struct plan plan;
    plan_of_rides(NULL, 0, &plan);
    if (awaited->is_next_job && store_load_plan(context->db, awaited->driver_id, &arena, &plan) != ERR_OK) {
        route->duration_ms = PICKUP_ETA_UNKNOWN;
        return;
    }
    route->is_queued = plan_visits_before(&plan, awaited->ride_id) > 0;
    route->goal = route->is_queued ? plan.visits[0].position : awaited->pickup;
    route->duration_ms =
        pickup_eta_after_plan_ms(context->router, &plan, route->car, awaited->ride_id, awaited->pickup);
}

static void find_route(void *context) {
    struct entry *entry = context;
    struct eta_board *board = entry->board;
    if (!board->stopping) {
        time_route(board->context, &entry->awaited, &entry->route);
        loop_post(board->loop, take_route, entry);
    }
}

static struct entry *find_entry(struct eta_board *board, const struct awaited_car *awaited) {
    g_autofree char *key = g_strdup_printf("%s%" PRId64, awaited->ride_id, awaited->accept_ms);
    struct entry *entry = g_hash_table_lookup(board->entries, key);
    if (entry == NULL) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){board, *awaited, .goal = awaited->pickup};
        g_hash_table_insert(board->entries, g_steal_pointer(&key), entry);
    }
    return entry;
}

int64_t eta_board_ms(struct eta_board *board, const struct awaited_car *awaited, struct point car) {
    struct entry *entry = find_entry(board, awaited);
    entry->used_ms = clock_steady_ms();
    if (!entry->is_routing && live_eta_wants_route(&entry->eta, car, entry->used_ms)) {
        entry->eta.asked_ms = entry->used_ms;
        entry->route.car = car;
        /* If the queue is full, the last route serves for another period. */
        entry->is_routing = pool_submit(board->pool, find_route, entry);
    }
    int64_t now_ms = clock_unix_ms();
    if (awaited->is_next_job &&
        !entry->eta.has_route) { /* A straight line would leave out the ride in hand. */
        return awaited->expected_ms == 0 ? PICKUP_ETA_UNKNOWN : MAX(awaited->expected_ms - now_ms, 0);
    }
    double correction =
        corrections_of_drive(router_corrections(board->context->router), car, entry->goal, now_ms);
    return live_eta_ms(&entry->eta, car, entry->goal, correction);
}

static gboolean is_unused(G_GNUC_UNUSED void *key, void *value, void *now_ms) {
    const struct entry *entry = value;
    return !entry->is_routing && *(const int64_t *)now_ms - entry->used_ms >= KEEP_MS;
}

static void forget_unused(void *context) {
    struct eta_board *board = context;
    g_hash_table_foreach_remove(board->entries, is_unused, &(int64_t){clock_steady_ms()});
}

struct eta_board *eta_board_new(struct loop *loop, const struct context *context) {
    struct eta_board *board = g_new(struct eta_board, 1);
    *board = (struct eta_board){
        .loop = loop,
        .context = context,
        .pool = pool_new("pickup-eta", THREAD_COUNT, MAX_QUEUED_ROUTES),
        .entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    loop_every(loop, KEEP_MS, forget_unused, board);
    return board;
}

void eta_board_stop(struct eta_board *board) {
    board->stopping = true;
    pool_wait(board->pool);
}

void eta_board_free(struct eta_board *board) {
    pool_free(board->pool);
    g_hash_table_unref(board->entries);
    g_free(board);
}
