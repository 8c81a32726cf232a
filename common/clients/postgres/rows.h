/* Values on their way out of SQL, in PostgreSQL's binary format. */
#pragma once

#include "common/clients/postgres/parameters.h"

typedef PGresult Rows;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, PQclear)

struct row {
    const Rows *rows;
    int index;
};

int rows_count(const Rows *rows);
struct row rows_at(const Rows *rows, int index);

bool row_is_null(struct row row, const char *column);
/* NULL reads as "", 0 or false. The rows own the text and the bytes. */
const char *row_text(struct row row, const char *column);
const char *row_json(struct row row, const char *column);
ProtobufCBinaryData row_bytes(struct row row, const char *column);
char *row_copy(struct row row, const char *column, struct arena *arena); /* Of text, or of a uuid. */
int64_t row_integer(struct row row, const char *column);
int64_t row_unix_ms(struct row row, const char *column);
double row_real(struct row row, const char *column);
bool row_boolean(struct row row, const char *column);
/* The text's place among `names`, which end at NULL. 0 if it is not there. */
int row_choice(struct row row, const char *column, const char *const *names);
