/* One statement for many items. Starting a statement and committing it cost PostgreSQL far more than a row
 * does, and a batch pays for them once.
 *
 * In its SQL, @given is a query with a row for each item, and a column for each parameter and for `place`.
 * The statement answers with at most one row for an item, which has that item's `place`. */
#pragma once

#include "common/clients/postgres/db.h"

/* Where an item's answer goes. */
struct db_answer {
    /* The row is NULL if the item got none. Without a reader, the item succeeds if the statement does. */
    enum err (*read)(const struct row *row, struct arena *arena, void *out);
    struct arena *arena;
    void *out;
    struct failure *outcome;
};

/* `g_auto(DbBatch) batch = {0};` makes an empty one. */
typedef struct db_batch {
    const char *sql;
    GArray *answers;
    GPtrArray *parameters;
    struct arena arena; /* Also for values that must last until the batch has run. */
} DbBatch;

/* All of a batch's items have the same `sql`. It copies the parameters, and borrows what they point to. */
void db_batch_add(struct db_batch *batch, const char *sql, const struct parameter *parameters,
                  struct db_answer answer);
/* Sets every item's outcome. If the statement fails they all do, though only one may be at fault. */
void db_batch_run(struct db *db, struct db_batch *batch);

/* One item, which shares its statement with the rest of its cohort. The answer needs no `outcome`. */
MUST_USE enum err db_run_shared(struct db *db, const char *sql, const struct parameter *parameters,
                                struct db_answer answer);

void db_batch_clear(struct db_batch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DbBatch, db_batch_clear)

/* For a retry that finds its work done, and so has no commit of its own: see AWAIT_STANDBY. */
MUST_USE enum err db_await_standby(struct db *db);
