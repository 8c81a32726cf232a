#include "services/ride/store/migrate.h"

#include "common/runtime/log.h"

enum { MIGRATION_TIMEOUT_MS = 60 * 60 * 1000 };

/* Built in from migrations/ by CMakeLists.txt. A released one is never edited: add another. */
#include <migrations.inc>

static const char begin[] = "BEGIN; SET LOCAL statement_timeout = '60min';"
                            "SELECT pg_advisory_xact_lock(hashtext('flagfall migrations'));"
                            "CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY, time "
                            "timestamptz NOT NULL DEFAULT now())";

enum err migrate(struct connection *connection) {
    TRY(connection_run_script(connection, begin, MIGRATION_TIMEOUT_MS));
    g_autoptr(Rows) rows = NULL;
    TRY(connection_run(connection, "SELECT max(number) AS newest FROM migrations", NO_PARAMETERS, &rows));

    int64_t done = row_integer(rows_at(rows, 0), "newest");
    for (; done < (int64_t)G_N_ELEMENTS(migrations); done++) {
        log_info("migrating the database", LOG_NUMBER("migration", done + 1));
        TRY(connection_run_script(connection, (const char *)migrations[done], MIGRATION_TIMEOUT_MS));
        TRY(connection_run(connection, "INSERT INTO migrations (number) VALUES (@number)",
                           PARAMETERS(sql_integer("number", done + 1)), NULL));
    }
    return connection_run_script(connection, "COMMIT", MIGRATION_TIMEOUT_MS);
}
