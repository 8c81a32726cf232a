/* A driver's whole state, read in one statement so that it is true of one version. */
#pragma once

#include "common/clients/postgres/db.h"
#include "common/clients/redis/redis.h"

#include <flagfall/internal/v1/session_service.pb-c.h>

/* In the order of the API's enum, as they are stored. It starts with "" and ends at NULL. */
extern const char *const availability_names[];

/* Of `drivers`, named as the API's fields. */
#define HINDRANCE_COLUMNS                                                                                    \
    "hindrance_of(suspended, lapse) AS hindrance,"                                                           \
    " to_char(licence_expiry_date, 'YYYY-MM-DD') AS licence_expiry_date,"                                    \
    " to_char(insurance_expiry_date, 'YYYY-MM-DD') AS insurance_expiry_date"

/* Drivers who are not registered are left out. */
MUST_USE enum err snapshots_read(struct db *db, char *const *driver_ids, size_t count, struct arena *arena,
                                 Flagfall__Internal__V1__DriverSnapshots *out);
/* Fails with ERR_NOT_FOUND for a driver who is not registered. */
MUST_USE enum err snapshot_read(struct db *db, const char *driver_id, struct arena *arena,
                                Flagfall__Internal__V1__DriverSnapshot **out);
enum err no_such_driver(void);

/* Adds the command that tells the driver's gateway. */
void snapshot_publish(struct redis_batch *batch, const Flagfall__Internal__V1__DriverSnapshot *snapshot);
/* Tells the gateways now. One that misses it catches up by reading. */
void snapshots_announce(struct redis *redis, Flagfall__Internal__V1__DriverSnapshot *const *snapshots,
                        size_t count);
/* Reads one driver, and announces that. It fails as snapshot_read does. */
MUST_USE enum err snapshot_refresh(struct db *db, struct redis *redis, const char *driver_id);
/* The same for each `driver_id` of the rows that is not NULL. It is only for speed, so it cannot fail. */
void snapshots_refresh_rows(struct db *db, struct redis *redis, const Rows *rows);
