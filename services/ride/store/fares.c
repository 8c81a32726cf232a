#include "services/ride/store/fares.h"

#include "common/clients/postgres/batch.h"
#include "services/ride/store/columns.h"

#define STORED_COLUMNS "owner_role, owner_id" COLUMNS(FARE_FIELDS) COLUMNS(FARE_DETAILS)
#define OWNER_PARAMETERS sql_text("owner_role", role_name(owner->role)), sql_text("owner_id", owner->subject)

enum err fares_save(struct db *db, const struct identity *owner, const struct fare *fare) {
    static const char sql[] =
        "INSERT INTO fares (" STORED_COLUMNS ") SELECT " STORED_COLUMNS " FROM (@given) AS given";
    g_auto(Arena) lists = {0};
    struct arena *arena = &lists;
    return db_run_shared(
        db, sql, PARAMETERS(FARE_PARAMETERS(FARE_FIELDS) FARE_PARAMETERS(FARE_DETAILS) OWNER_PARAMETERS),
        (struct db_answer){0});
}

static enum err read_fare(const struct row *found, struct arena *arena, void *out) {
    if (found == NULL) {
        return FAIL(ERR_NOT_FOUND, "FARE_NOT_FOUND", "you have no fare with that fare_id");
    }
    struct row row = *found;
    *(struct fare *)out = (struct fare){READ(FARE_FIELDS) READ(FARE_DETAILS)};
    return ERR_OK;
}

enum err fares_load(struct db *db, const struct identity *owner, const char *fare_id, struct arena *arena,
                    struct fare *out) {
    static const char sql[] =
        "SELECT place, fare.* FROM (@given) AS given, LATERAL (SELECT " STORED_COLUMNS " FROM fares"
        "  WHERE fare_id = given.fare_id AND owner_role = given.owner_role AND owner_id = given.owner_id"
        "  LIMIT 1) AS fare";
    return db_run_shared(db, sql, PARAMETERS(sql_uuid("fare_id", fare_id), OWNER_PARAMETERS),
                         (struct db_answer){read_fare, arena, out, NULL});
}

enum err fares_purge(struct db *db) {
    static const char sql[] = "DELETE FROM fares WHERE fare_id = ANY (ARRAY ("
                              "  SELECT fare_id FROM fares WHERE fare_expire_time < now() - interval '1 day'"
                              "  ORDER BY fare_expire_time LIMIT 10000 FOR UPDATE SKIP LOCKED))";
    return db_run(db, sql, NO_PARAMETERS, NULL);
}
