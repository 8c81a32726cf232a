/* The one way that a stored ride changes: load it, step it, save it, and tell whoever is watching. */
#pragma once

#include "common/rpc/server.h"
#include "services/ride/context.h"
#include "services/ride/rides/transition.h"

struct change {
    const char *ride_id;
    const struct identity *actor; /* NULL for the timer. */
    const char *note;             /* May be NULL. */
    struct ride_event event;

    /* Sees the ride as it is, and refuses the change, lets it through, or rewrites its event. MOVE_NONE
     * leaves the ride alone. It runs again if the ride changes before the save. */
    enum err (*vet)(struct change *change, const struct ride_record *record);
    const void *request; /* For `vet`. */

    struct context *context;
    struct arena *arena;

    bool is_shared; /* It is being tried together with others. */
    struct failure outcome;
    struct ride_record record; /* The ride afterwards. */
};

/* Makes the changes and sets their outcomes: together where it can, and then the rest one by one, for a
 * limited time. A move that the ride has already had succeeds, and changes nothing. */
void change_rides(struct change *changes, size_t count);

/* For `vet`, before it asks anything of a server. If the change is shared this fails, and it is made alone
 * later. */
MUST_USE enum err change_require_alone(const struct change *change);

/* A change that a call's caller asks for. */
struct change change_for_call(struct rpc_call *call, const char *ride_id, enum ride_move move,
                              enum err (*vet)(struct change *change, const struct ride_record *record));

/* A batched handler, for calls that each ask for one change. `reply` is for those whose change was made. */
void change_for_each_call(struct rpc_call *const *calls, size_t count,
                          enum err (*read)(struct rpc_call *call, struct change *out),
                          enum err (*reply)(struct rpc_call *call, const struct change *change));
