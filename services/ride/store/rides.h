/* Reads rides from PostgreSQL, into an arena. save.h writes them. */
#pragma once

#include "common/auth/auth.h"
#include "common/clients/postgres/db.h"
#include "domain/plan/plan.h"
#include "domain/ride/ride.h"
#include "services/ride/store/columns.h"

struct offer {
    char *offer_id, *driver_id;
    enum offer_state state;
    int64_t ride_version;
};

struct offers {
    struct offer *items; /* Oldest first. */
    size_t count;
};

/* Refuses an empty id, naming the field. Any other id that is not a ride's is ERR_NOT_FOUND. */
MUST_USE enum err store_check_ride_id(const char *ride_id);
enum err store_no_such_ride(void);
/* A request's expected_version, which 0 leaves unchecked. */
MUST_USE enum err store_check_version(const struct ride *ride, int64_t expected_version);

/* A row of SELECT_RIDES. */
struct ride store_read_ride(struct row row, struct arena *arena);

MUST_USE enum err store_load(struct db *db, const char *ride_id, struct arena *arena, struct ride *out);
/* Who may see a ride: its rider, the driver who accepted it, and staff. */
bool store_is_party(const struct identity *caller, const char *rider_id, const char *driver_id);
/* To anyone else, it is ERR_NOT_FOUND. */
MUST_USE enum err store_load_for(struct db *db, const struct identity *caller, const char *ride_id,
                                 struct arena *arena, struct ride *out);
/* Fails with ERR_INVALID if the key booked another fare. */
MUST_USE enum err store_load_by_key(struct db *db, const struct identity *booker, const char *idempotency_key,
                                    const char *fare_id, struct arena *arena, struct ride *out);
MUST_USE enum err store_load_plan(struct db *db, const char *driver_id, struct arena *arena,
                                  struct plan *out);

MUST_USE enum err store_load_offers(struct db *db, const char *ride_id, struct arena *arena,
                                    struct offers *out);
/* The driver's newest offer of a ride, or the one with `offer_id` unless that is NULL. */
MUST_USE enum err store_load_own_offer(struct db *db, const char *ride_id, const char *driver_id,
                                       const char *offer_id, struct arena *arena, struct offer *out);
