#include "services/ride/db/batch.h"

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

static enum err run_items(struct db *db, struct db_batch *batch, size_t first, size_t count) {
    struct encoded_parameters encoded;
    parameters_encode_arrays((const struct parameter *const *)batch->parameters->pdata + first, count,
                             &batch->arena, &encoded);
    g_autoptr(Rows) rows = NULL;
    TRY(db_run_encoded(db, batch->sql, &encoded, &rows));

    struct row *found = arena_array(&batch->arena, struct row, count);
    for (int i = 0; i < rows_count(rows); i++) {
        size_t index = (size_t)row_integer(rows_at(rows, i), "place") - first;
        assert(index < count && found[index].rows == NULL);
        found[index] = rows_at(rows, i);
    }
    for (size_t i = 0; i < count; i++) {
        const struct db_answer *answer = &g_array_index(batch->answers, struct db_answer, first + i);
        const struct row *row = found[i].rows != NULL ? &found[i] : NULL;
        *answer->outcome =
            failure_capture(answer->read != NULL ? answer->read(row, answer->arena, answer->out) : ERR_OK);
    }
    return ERR_OK;
}

void db_batch_run(struct db *db, struct db_batch *batch) {
    size_t count = batch->sql != NULL ? batch->answers->len : 0;
    enum err err = count > 0 ? run_items(db, batch, 0, count) : ERR_OK;
    if (err == ERR_OK) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        /* An outage is not one item's fault, and each try could wait out a timeout. */
        if (count > 1 && err != ERR_UNAVAILABLE) {
            err = run_items(db, batch, i, 1);
        }
        if (err != ERR_OK) {
            *g_array_index(batch->answers, struct db_answer, i).outcome = failure_capture(err);
        }
    }
}

void db_batch_clear(struct db_batch *batch) {
    g_clear_pointer(&batch->answers, g_array_unref);
    g_clear_pointer(&batch->parameters, g_ptr_array_unref);
    arena_clear(&batch->arena);
    batch->sql = NULL;
}
