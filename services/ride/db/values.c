#include "services/ride/db/values.h"

#include <assert.h>

struct parameter sql_text(const char *name, const char *text) {
    return (struct parameter){name, PARAMETER_TEXT, .is_null = text == NULL, .text = text};
}

struct parameter sql_text_or_null(const char *name, const char *text) {
    return sql_text(name, text != NULL && *text != '\0' ? text : NULL);
}

struct parameter sql_integer(const char *name, int64_t integer) {
    return (struct parameter){name, PARAMETER_INTEGER, .integer = integer};
}

struct parameter sql_real(const char *name, double real) {
    return (struct parameter){name, PARAMETER_REAL, .real = real};
}

struct parameter sql_boolean(const char *name, bool boolean) {
    return (struct parameter){name, PARAMETER_BOOLEAN, .text = boolean ? "t" : "f"};
}

struct parameter sql_bytes(const char *name, ProtobufCBinaryData bytes) {
    return (struct parameter){name, PARAMETER_BYTES, .is_null = bytes.data == NULL, .bytes = bytes};
}

struct parameter sql_array(struct arena *arena, const char *name, char *const *items, size_t count) {
    g_autoptr(GString) array = g_string_new("{");
    for (size_t i = 0; i < count; i++) {
        g_string_append(array, i == 0 ? "\"" : ",\"");
        for (const char *at = items[i]; *at != '\0'; at++) {
            if (*at == '"' || *at == '\\') {
                g_string_append_c(array, '\\');
            }
            g_string_append_c(array, *at);
        }
        g_string_append_c(array, '"');
    }
    g_string_append_c(array, '}');
    return sql_text(name, arena_text(arena, array->str));
}

struct parameter sql_if(bool present, struct parameter parameter) {
    parameter.is_null = parameter.is_null || !present;
    return parameter;
}

int rows_count(const Rows *rows) {
    return PQntuples(rows);
}

struct row rows_at(const Rows *rows, int index) {
    assert(index < rows_count(rows));
    return (struct row){rows, index};
}

const char *row_text(struct row row, const char *column) {
    int number = PQfnumber(row.rows, column);
    assert(number >= 0);
    return PQgetvalue(row.rows, row.index, number);
}

char *row_copy(struct row row, const char *column, struct arena *arena) {
    return arena_text(arena, row_text(row, column));
}

int64_t row_integer(struct row row, const char *column) {
    return g_ascii_strtoll(row_text(row, column), NULL, 10);
}

double row_real(struct row row, const char *column) {
    return g_ascii_strtod(row_text(row, column), NULL);
}

bool row_boolean(struct row row, const char *column) {
    return *row_text(row, column) == 't';
}

int row_choice(struct row row, const char *column, const char *const *names) {
    const char *text = row_text(row, column);
    for (int i = 0; names[i] != NULL; i++) {
        if (strcmp(names[i], text) == 0) {
            return i;
        }
    }
    return 0;
}
