/* PostgreSQL, from any thread. Each statement commits by itself.
 *
 * It is the dependency "PostgreSQL", and is checked once a second. The first check to reach it migrates it.
 * Until then, and while it is away or lacks what needs.h asks, statements fail at once. */
#pragma once

#include "common/clients/postgres/connection.h"

struct db;

/* Borrows `url`. It fails only if that is not a connection string. */
MUST_USE enum err db_new(const char *url, enum err (*migrate)(struct connection *connection),
                         struct db **out);
/* Before any statement. At most this many then run at once, on as many connections. Each is closed between
 * statements once it is that old, because both of its ends keep the memory of its largest. 0 is no limit. */
void db_limit(struct db *db, int64_t statements, int64_t lifetime_ms);
void db_free(struct db *db);

/* As connection_run. In a cohort it fails, so that the member is run again alone: batch.h has a way to share.
 */
MUST_USE enum err db_run(struct db *db, const char *sql, const struct parameter *parameters, Rows **out);
MUST_USE enum err db_run_encoded(struct db *db, const char *sql, const struct encoded_parameters *parameters,
                                 Rows **out);
/* A connection of the caller's own, for what needs a session. */
MUST_USE enum err db_connect(struct db *db, struct connection **out);
/* Whether to go on with one. If it is from before an outage, it may lead to a deposed primary. */
bool db_can_use(struct db *db, const struct connection *connection);
