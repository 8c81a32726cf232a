/* Values on their way into SQL, and out of it. They never become part of the SQL's text. */
#pragma once

#include "common/base/arena.h"

#include <libpq-fe.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdint.h>

enum parameter_type { PARAMETER_TEXT, PARAMETER_INTEGER, PARAMETER_REAL, PARAMETER_BOOLEAN, PARAMETER_BYTES };

/* The value of @name in a statement. PostgreSQL infers what text is, so that also serves for uuids and
 * arrays. */
struct parameter {
    const char *name;
    enum parameter_type type;
    bool is_null;
    union {
        const char *text;
        int64_t integer;
        double real;
        ProtobufCBinaryData bytes;
    };
};

/* A statement must be given the same names, in the same order, every time. */
#define PARAMETERS(...) ((const struct parameter[]){__VA_ARGS__, {0}})
#define NO_PARAMETERS ((const struct parameter[]){{0}})

struct parameter sql_text(const char *name, const char *text);
struct parameter sql_text_or_null(const char *name, const char *text); /* NULL for "". */
struct parameter sql_integer(const char *name, int64_t integer);
struct parameter sql_real(const char *name, double real);
struct parameter sql_boolean(const char *name, bool boolean);
struct parameter sql_bytes(const char *name, ProtobufCBinaryData bytes);
struct parameter sql_array(struct arena *arena, const char *name, char *const *items, size_t count);
/* NULL unless `present`. */
struct parameter sql_if(bool present, struct parameter parameter);

typedef PGresult Rows;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, PQclear)

struct row {
    const Rows *rows;
    int index;
};

int rows_count(const Rows *rows);
struct row rows_at(const Rows *rows, int index);

/* NULL reads as "", 0 or false. The rows own the text. */
const char *row_text(struct row row, const char *column);
char *row_copy(struct row row, const char *column, struct arena *arena);
int64_t row_integer(struct row row, const char *column);
double row_real(struct row row, const char *column);
bool row_boolean(struct row row, const char *column);
/* The text's place among `names`, which end at NULL. 0 if it is not there. */
int row_choice(struct row row, const char *column, const char *const *names);
