#include "common/clients/postgres/needs.h"

enum { OLDEST_VERSION = 14 }; /* For the relay's idle_session_timeout. */
enum { ROUNDS = 8 };

static enum err refuse_pooler(void) {
    return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE",
                "PostgreSQL is behind a pooler in transaction mode or statement mode, which breaks "
                "Flagfall's advisory locks and timeouts. Use session mode, or the server's own address");
}

/* Not prepared, since such a pooler could lose the statement or mistake it for another's. */
enum err needs_check_connection(struct connection *connection) {
    g_autoptr(Rows) rows = NULL;
    TRY(connection_ask(connection,
                       "SELECT pg_backend_pid(), current_setting('transaction_read_only'),"
                       " current_setting('server_version_num')::integer / 10000, " AWAIT_STANDBY,
                       &rows));
    if (strcmp(PQgetvalue(rows, 0, 0), connection_backend(connection)) != 0) {
        return refuse_pooler();
    }
    if (strcmp(PQgetvalue(rows, 0, 1), "off") != 0) {
        return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE",
                    "PostgreSQL is read-only, as a standby is. Flagfall needs the primary");
    }
    if (g_ascii_strtoll(PQgetvalue(rows, 0, 2), NULL, 10) < OLDEST_VERSION) {
        return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE",
                    "PostgreSQL is version %s, and Flagfall needs %d or later", PQgetvalue(rows, 0, 2),
                    OLDEST_VERSION);
    }
    return ERR_OK;
}

/* An idle pooler that reuses its latest backend gives both connections the same one. One that takes its
 * backends in turn gives a connection another for its second statement, and a busy one does so sooner or
 * later. */
enum err needs_check_server(const char *url) {
    g_autoptr(Connection) one = NULL, other = NULL;
    TRY(connection_open(url, &one));
    TRY(needs_check_connection(one));
    TRY(connection_open(url, &other));
    if (strcmp(connection_backend(one), connection_backend(other)) == 0) {
        return refuse_pooler();
    }
    for (int i = 0; i < ROUNDS; i++) {
        TRY(needs_check_connection(other));
        TRY(needs_check_connection(one));
    }
    return ERR_OK;
}
