#include "common/clients/postgres/batch.h"

#include "common/base/cohort.h"

#include <assert.h>

void db_batch_add(struct db_batch *batch, const char *sql, const struct parameter *parameters,
                  struct db_answer answer) {
    if (batch->sql == NULL) {
        batch->sql = sql;
        batch->answers = g_array_new(false, false, sizeof answer);
        batch->parameters = g_ptr_array_new();
    }
    size_t count = parameters_count(parameters);
    assert(sql == batch->sql && count < MAX_PARAMETERS);
    struct parameter *copy = arena_array(&batch->arena, struct parameter, count + 2);
    memcpy(copy, parameters, count * sizeof *copy);
    copy[count] = sql_integer("place", batch->answers->len);
    g_ptr_array_add(batch->parameters, copy);
    g_array_append_val(batch->answers, answer);
}

static enum err run_items(struct db *db, struct db_batch *batch, size_t count) {
    struct encoded_parameters encoded;
    parameters_encode_arrays((const struct parameter *const *)batch->parameters->pdata, count, &batch->arena,
                             &encoded);
    g_autoptr(Rows) rows = NULL;
    TRY(db_run_encoded(db, batch->sql, &encoded, &rows));

    struct row *found = arena_array(&batch->arena, struct row, count);
    for (int i = 0; i < rows_count(rows); i++) {
        size_t place = (size_t)row_integer(rows_at(rows, i), "place");
        assert(place < count && found[place].rows == NULL);
        found[place] = rows_at(rows, i);
    }
    for (size_t i = 0; i < count; i++) {
        const struct db_answer *answer = &g_array_index(batch->answers, struct db_answer, i);
        const struct row *row = found[i].rows != NULL ? &found[i] : NULL;
        *answer->outcome =
            failure_capture(answer->read != NULL ? answer->read(row, answer->arena, answer->out) : ERR_OK);
    }
    return ERR_OK;
}

void db_batch_run(struct db *db, struct db_batch *batch) {
    size_t count = batch->sql != NULL ? batch->answers->len : 0;
    enum err err = count > 0 ? run_items(db, batch, count) : ERR_OK;
    for (size_t i = 0; i < count && err != ERR_OK; i++) {
        *g_array_index(batch->answers, struct db_answer, i).outcome = failure_capture(err);
    }
}

struct shared_item {
    struct db *db;
    const char *sql;
    const struct parameter *parameters;
    struct db_answer answer;
};

static void run_shared_items(void *const *requests, size_t count) {
    struct shared_item *const *items = (struct shared_item *const *)requests;
    g_auto(DbBatch) batch = {0};
    for (size_t i = 0; i < count; i++) {
        db_batch_add(&batch, items[i]->sql, items[i]->parameters, items[i]->answer);
    }
    db_batch_run(items[0]->db, &batch);
}

enum err db_run_shared(struct db *db, const char *sql, const struct parameter *parameters,
                       struct db_answer answer) {
    struct failure outcome = {0};
    answer.outcome = &outcome;
    cohort_ask(run_shared_items, sql, &(struct shared_item){db, sql, parameters, answer});
    return failure_raise(&outcome);
}

enum err db_await_standby(struct db *db) {
    static const char sql[] = "SELECT place, " AWAIT_STANDBY " FROM (@given) AS given";
    return db_run_shared(db, sql, NO_PARAMETERS, (struct db_answer){0});
}

void db_batch_clear(struct db_batch *batch) {
    g_clear_pointer(&batch->answers, g_array_unref);
    g_clear_pointer(&batch->parameters, g_ptr_array_unref);
    arena_clear(&batch->arena);
    batch->sql = NULL;
}
