/* Who may not book, and which drivers are kept from whom. */
#pragma once

#include "common/clients/postgres/db.h"
#include "domain/ride/fields.h"

/* The `driver_id` of each ban on a booking, whose `rider_id` and `passenger_phone` are those of `given`. The
 * function banned_drivers says the same for earlier releases, at the cost of starting a query for each call.
 */
#define SELECT_BANNED_DRIVERS                                                                                \
    "SELECT driver_id FROM unnest(ARRAY ['rider ' || given.rider_id, 'phone ' || "                           \
    "phone_key(given.passenger_phone),"                                                                      \
    "    'phone ' || phone_key((SELECT phone FROM riders WHERE rider_id = given.rider_id))]) AS wanted,"     \
    "  LATERAL (SELECT driver_id FROM bans WHERE subject = wanted OFFSET 0) AS ban"

/* Those on one ride's rider and passenger. */
struct bans {
    bool refuse_booking;
    char **driver_ids;
    size_t driver_count;
};

MUST_USE enum err bans_load(struct db *db, const struct ride *ride, struct arena *arena, struct bans *out);

/* `driver_id` is the one that staff have chosen, or "". */
MUST_USE enum err bans_check_booking(const struct bans *bans, const char *driver_id);
/* For a ride that is booked already, which no ban ends. */
MUST_USE enum err bans_check_driver(const struct bans *bans, const char *driver_id);
