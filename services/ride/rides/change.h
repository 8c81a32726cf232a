/* The one way that a stored ride changes: load it, step it, save it, and tell whoever is watching. */
#pragma once

#include "common/rpc/server.h"
#include "services/ride/context.h"
#include "services/ride/rides/store.h"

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
};

/* `out` is the ride afterwards. A move that the ride has already had succeeds, and changes nothing. */
MUST_USE enum err change_ride(struct change *change, struct ride_record *out);

/* For a transition that has been stored. */
void change_announce(struct context *context, const struct transition *transition);

/* A change that a call's caller asks for. */
struct change change_for_call(struct rpc_call *call, const char *ride_id, enum ride_move move,
                              enum err (*vet)(struct change *change, const struct ride_record *record));
