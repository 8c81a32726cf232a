/* Rides in PostgreSQL. Each write is one statement that also adds the ride's event and its Kafka records, so
 * they all happen or none does. */
#pragma once

#include "common/auth/auth.h"
#include "services/ride/db/db.h"
#include "services/ride/rides/record.h"

struct offer {
    const char *offer_id, *driver_id;
    enum offer_state state;
    int64_t ride_version;
};

struct offers {
    struct offer *items; /* Oldest first. */
    size_t count;
};

/* A ride's step from one version to the next. */
struct transition {
    const struct ride_record *after;
    enum ride_state previous_state;
    const struct ride_event *event;
    struct offer offer; /* The one concerned, as it ends up. Its ids are "" if there is none. */
    bool offer_changed;
    const struct identity *actor; /* NULL for the timer. */
    const char *note;
    struct offers earlier_offers; /* Only if the ride goes back to dispatch. */
};

/* Refuses an empty id, naming the field. Any other id that is not a ride's is ERR_NOT_FOUND. */
MUST_USE enum err store_check_ride_id(const char *ride_id);
enum err store_no_such_ride(void);

MUST_USE enum err store_load(struct db *db, const char *ride_id, struct arena *arena,
                             struct ride_record *out);
MUST_USE enum err store_load_by_key(struct db *db, const struct identity *booker, const char *idempotency_key,
                                    struct arena *arena, struct ride_record *out);
MUST_USE enum err store_load_offers(struct db *db, const char *ride_id, struct arena *arena,
                                    struct offers *out);

/* Fails with ERR_WRONG_STATE if the booker has used the key, or the rider has an open ride. */
MUST_USE enum err store_insert(struct db *db, const struct transition *booking, const char *idempotency_key);
/* Fails with ERR_STALE if the ride has changed, or with ERR_WRONG_STATE and the reason DRIVER_UNAVAILABLE if
 * it is a new offer that the driver cannot take. */
MUST_USE enum err store_save(struct db *db, const struct transition *transition);
