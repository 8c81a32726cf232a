/* One blocking connection to PostgreSQL, for one thread at a time. Every wait on it is bounded.
 *
 * A broken unique index is ERR_WRONG_STATE, with the reason DUPLICATE and its name as the message. An outage,
 * a timeout or a lost lock is ERR_UNAVAILABLE, after which the statement may or may not have taken effect.
 * So is a commit that stopped waiting for a synchronous standby, which PostgreSQL calls a success.
 * Anything else is a bug, and ERR_INTERNAL. */
#pragma once

#include "common/base/err.h"
#include "common/clients/postgres/rows.h"

typedef struct connection Connection;

/* A value for a statement to select, after which it ends only once any synchronous standby has all that it
 * has read. A commit that was interrupted, or cut short by a crash, can be read before the standby has it.
 * And a deposed primary, which has no standby, would go on answering reads. */
#define AWAIT_STANDBY                                                                                        \
    "(SELECT pg_logical_emit_message(true, 'flagfall', ''::text)"                                            \
    " WHERE current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery())"

/* It awaits the standby. */
MUST_USE enum err connection_open(const char *url, struct connection **out);
void connection_close(struct connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

/* False once it has failed, or the server has closed it. */
bool connection_is_usable(const struct connection *connection);

/* By the steady clock. */
int64_t connection_opened_ms(const struct connection *connection);

/* Runs one statement, which is prepared the first time and known by its address from then on: `sql` must be a
 * constant. `out` may be NULL. */
MUST_USE enum err connection_run(struct connection *connection, const char *sql,
                                 const struct parameter *parameters, Rows **out);
MUST_USE enum err connection_run_encoded(struct connection *connection, const char *sql,
                                         const struct encoded_parameters *parameters, Rows **out);
/* Runs any number of statements. */
MUST_USE enum err connection_run_script(struct connection *connection, const char *sql, int64_t timeout_ms);
/* The same, for the last one's rows, which are in PostgreSQL's text format. It prepares nothing. */
MUST_USE enum err connection_ask(struct connection *connection, const char *sql, Rows **out);
/* The pid of the server's process that took the session's settings. */
const char *connection_backend(const struct connection *connection);

/* Whether a statement failed for the sake of the constraint with this name. */
bool refused_by(const struct failure *failure, const char *constraint);
