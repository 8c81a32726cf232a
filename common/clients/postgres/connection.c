#include "common/clients/postgres/connection.h"

#include "common/base/clock.h"
#include "common/clients/postgres/postgres.h"

#include <assert.h>
#include <poll.h>

enum { ANSWER_TIMEOUT_MS = 5000, BINARY_RESULTS = 1 };

static const char session_settings[] =
    "SET default_transaction_isolation = 'read committed';"
    /* The server gives up before we do, so a slow statement does not cost the connection. */
    "SET lock_timeout = '2s'; SET statement_timeout = '4s';"
    /* Every statement here is a lookup by key, so it is planned once. A plan made while the tables were
     * small must not go on scanning them as they grow. */
    "SET plan_cache_mode = force_generic_plan; SET jit = off;"
    "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
    "SET enable_memoize = off;"         /* No key comes twice. */
    "SET client_min_messages = notice;" /* For on_notice. */
    "SELECT pg_backend_pid(), " AWAIT_STANDBY;

struct connection {
    PGconn *pg;
    GHashTable *prepared; /* From a statement's address to its name. */
    char backend[16];
    int64_t opened_ms;
    PQnoticeReceiver log_notice;
    bool broken, left_standby_behind;
};

static enum err unavailable(const char *why) {
    return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE", "PostgreSQL is unavailable: %.*s",
                (int)strcspn(why, "\n"), why);
}

static enum err lose(struct connection *connection, const char *why) {
    connection->broken = true;
    return unavailable(why);
}

/* It leaves out the error's detail, which can quote a row. */
static enum err check_result(const PGresult *result) {
    if (PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK) {
        return ERR_OK;
    }
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (state == NULL) {
        return unavailable(PQresultErrorMessage(result));
    }
    if (strcmp(state, "23505") == 0 || strcmp(state, "23P01") == 0) { /* Uniqueness, or an exclusion. */
        return FAIL(ERR_WRONG_STATE, "DUPLICATE", "%s", PQresultErrorField(result, PG_DIAG_CONSTRAINT_NAME));
    }
    /* Connection, read-only, rollback, resources, lock, shutdown or timeout, and the server's own I/O. */
    static const char *const passing[] = {"08", "25006", "40", "53", "55P03", "57", "58"};
    for (size_t i = 0; i < G_N_ELEMENTS(passing); i++) {
        if (g_str_has_prefix(state, passing[i])) {
            return unavailable(message);
        }
    }
    return FAIL(ERR_INTERNAL, "INTERNAL", "PostgreSQL refused a statement: %s", message);
}

bool refused_by(const struct failure *failure, const char *constraint) {
    return strcmp(failure->reason, "DUPLICATE") == 0 && strcmp(failure->message, constraint) == 0;
}

/* libpq's own waits have no timeout, and a stalled server would hold a thread for ever. */
static enum err wait_for_result(struct connection *connection, int64_t deadline_ms) {
    for (int unsent = PQflush(connection->pg); unsent != 0 || PQisBusy(connection->pg);
         unsent = PQflush(connection->pg)) {
        struct pollfd socket = {PQsocket(connection->pg), unsent > 0 ? POLLIN | POLLOUT : POLLIN, 0};
        int64_t left_ms = deadline_ms - clock_steady_ms();
        if (left_ms <= 0 || poll(&socket, 1, (int)left_ms) == 0) {
            return lose(connection, "it did not answer in time, or a synchronous standby did not");
        }
        if (unsent < 0 || !PQconsumeInput(connection->pg)) {
            return lose(connection, PQerrorMessage(connection->pg));
        }
    }
    return ERR_OK;
}

/* Reads the answer to what a PQsend function sent. A script stops at its first error, so the last result
 * tells how it went. */
static enum err finish(struct connection *connection, bool sent, int64_t timeout_ms, Rows **out) {
    if (!sent) {
        return lose(connection, PQerrorMessage(connection->pg));
    }
    int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    g_autoptr(Rows) last = NULL;
    while (true) {
        TRY(wait_for_result(connection, deadline_ms));
        PGresult *next = PQgetResult(connection->pg);
        if (next == NULL) {
            break;
        }
        PQclear(last);
        last = next;
    }
    if (connection->left_standby_behind) {
        return lose(connection, "it stopped waiting for its synchronous standby");
    }
    TRY(check_result(last));
    if (out != NULL) {
        *out = g_steal_pointer(&last);
    }
    return ERR_OK;
}

enum err connection_run_script(struct connection *connection, const char *sql, int64_t timeout_ms) {
    return finish(connection, PQsendQuery(connection->pg, sql), timeout_ms, NULL);
}

enum err connection_ask(struct connection *connection, const char *sql, Rows **out) {
    return finish(connection, PQsendQuery(connection->pg, sql), ANSWER_TIMEOUT_MS, out);
}

const char *connection_backend(const struct connection *connection) {
    return connection->backend;
}

static gboolean number_parameter(const GMatchInfo *match, GString *out, void *context) {
    const struct encoded_parameters *parameters = context;
    g_autofree char *name = g_match_info_fetch(match, 1);
    if (strcmp(name, "given") == 0) {
        for (int i = 0; i < parameters->count; i++) {
            g_string_append_printf(out, "%s unnest($%d) AS %s", i == 0 ? "SELECT" : ",", i + 1,
                                   parameters->names[i]);
        }
        return false;
    }
    int index = 0;
    while (index < parameters->count && strcmp(parameters->names[index], name) != 0) {
        index++;
    }
    assert(index < parameters->count);
    g_string_append_printf(out, "$%d", index + 1);
    return false;
}

static enum err prepare(struct connection *connection, const char *sql,
                        const struct encoded_parameters *parameters, const char **out_name) {
    *out_name = g_hash_table_lookup(connection->prepared, sql);
    if (*out_name != NULL) {
        return ERR_OK;
    }
    g_autoptr(GRegex) placeholder = g_regex_new("@(\\w+)", 0, 0, NULL);
    g_autofree char *numbered =
        g_regex_replace_eval(placeholder, sql, -1, 0, 0, number_parameter, (void *)parameters, NULL);
    g_autofree char *name = g_strdup_printf("s%u", g_hash_table_size(connection->prepared));
    bool sent = PQsendPrepare(connection->pg, name, numbered, parameters->count, parameters->types);
    TRY(finish(connection, sent, ANSWER_TIMEOUT_MS, NULL));
    *out_name = name;
    g_hash_table_insert(connection->prepared, (void *)sql, g_steal_pointer(&name));
    return ERR_OK;
}

enum err connection_run_encoded(struct connection *connection, const char *sql,
                                const struct encoded_parameters *parameters, Rows **out) {
    const char *name = NULL;
    TRY(prepare(connection, sql, parameters, &name));
    bool sent = PQsendQueryPrepared(connection->pg, name, parameters->count, parameters->values,
                                    parameters->sizes, parameters->is_binary, BINARY_RESULTS);
    return finish(connection, sent, ANSWER_TIMEOUT_MS, out);
}

enum err connection_run(struct connection *connection, const char *sql, const struct parameter *parameters,
                        Rows **out) {
    g_auto(Arena) arena = {0};
    struct encoded_parameters encoded;
    parameters_encode(parameters, &arena, &encoded);
    return connection_run_encoded(connection, sql, &encoded, out);
}

bool connection_is_usable(const struct connection *connection) {
    /* All that a server says to an idle connection is goodbye. TLS 1.3's session tickets, from a proxy that
     * sends them, come before the login's answer and were read with it. */
    struct pollfd socket = {PQsocket(connection->pg), POLLIN, 0};
    return !connection->broken && PQstatus(connection->pg) == CONNECTION_OK && poll(&socket, 1, 0) == 0;
}

int64_t connection_opened_ms(const struct connection *connection) {
    return connection->opened_ms;
}

/* That warning has no code of its own, and its text is in the server's language. */
static void on_notice(void *context, const PGresult *notice) {
    struct connection *connection = context;
    if (g_strcmp0(PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN") == 0) {
        connection->left_standby_behind = true;
    }
    connection->log_notice(NULL, notice);
}

static enum err set_up(struct connection *connection) {
    connection->log_notice = PQsetNoticeReceiver(connection->pg, on_notice, connection);
    PQsetnonblocking(connection->pg, true);
    g_autoptr(Rows) rows = NULL;
    TRY(connection_ask(connection, session_settings, &rows));
    g_strlcpy(connection->backend, PQgetvalue(rows, 0, 0), sizeof connection->backend);
    return ERR_OK;
}

enum err connection_open(const char *url, struct connection **out) {
    PGconn *pg = NULL;
    TRY(postgres_connect(url, "flagfall", &pg));
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .pg = pg,
        .opened_ms = clock_steady_ms(),
        .prepared = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    enum err err = set_up(connection);
    if (err != ERR_OK) {
        postgres_pass_over(url, pg);
        connection_close(connection);
        return err;
    }
    *out = connection;
    return ERR_OK;
}

void connection_close(struct connection *connection) {
    if (connection != NULL) {
        PQfinish(connection->pg);
        g_hash_table_unref(connection->prepared);
        g_free(connection);
    }
}
