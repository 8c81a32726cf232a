#include "services/ride/paying/csv.h"

#include "domain/money/money.h"
#include "domain/ride/series.h"
#include "services/ride/context.h"

#include <flagfall/v1/payment_service.pb-c.h>
#include <inttypes.h>

enum { MAX_PAGE_BYTES = 1 << 20 };

/* Spreadsheets in East Asian locales also accept the full-width forms. */
static bool starts_formula(gunichar character) {
    return g_utf8_strchr("=+-@\uFF1D\uFF0B\uFF0D\uFF20", -1, character) != NULL;
}

/* A spreadsheet that splits at semicolons or tabs does not see our quotes, so a cell can start after one of
 * those, or after a line break. It may then drop spaces and quotes. */
static void append_text(GString *csv, const char *text) {
    if (*text == '\0') {
        return;
    }
    g_string_append_c(csv, '"');
    bool may_start_cell = true;
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (may_start_cell && starts_formula(character)) {
            g_string_append_c(csv, '\'');
        } else if (character == '"') {
            g_string_append_c(csv, '"');
        }
        g_string_append_unichar(csv, character);
        bool is_dropped = character == '"' || g_unichar_isspace(character);
        may_start_cell = g_utf8_strchr(";\t\r\n", -1, character) != NULL || (may_start_cell && is_dropped);
    }
    g_string_append_c(csv, '"');
}

static void append_time(GString *csv, int64_t unix_ms, GTimeZone *zone) {
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(unix_ms / 1000);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    g_autofree char *text = g_date_time_format(local, "%F %T%:z");
    g_string_append(csv, text);
}

static void append_cell(GString *csv, struct row row, const struct csv_column *column, GTimeZone *zone) {
    char text[MONEY_TEXT_SIZE];
    switch (column->kind) {
    case CSV_WORD:   g_string_append(csv, row_text(row, column->name)); break;
    case CSV_TEXT:   append_text(csv, row_text(row, column->name)); break;
    case CSV_NUMBER: g_string_append_printf(csv, "%" PRId64, row_integer(row, column->name)); break;
    case CSV_TIME:   append_time(csv, row_unix_ms(row, column->name), zone); break;
    case CSV_MONEY:
        money_format(row_integer(row, column->name), row_text(row, "currency"), text);
        g_string_append(csv, text);
        break;
    case CSV_DATE: day_format(day_at(zone, row_unix_ms(row, column->name)), text); g_string_append(csv, text);
    }
}

/* Without a row, it is the headings. */
static void append_line(GString *csv, const struct row *row, const struct csv_column *columns,
                        GTimeZone *zone) {
    for (const struct csv_column *column = columns; column->name != NULL; column++) {
        if (row == NULL) {
            g_string_append(csv, column->heading != NULL ? column->heading : column->name);
        } else if (!row_is_null(*row, column->name)) {
            append_cell(csv, *row, column, zone);
        }
        g_string_append(csv, column[1].name != NULL ? "," : "\r\n");
    }
}

enum err reply_with_csv(struct rpc_call *call, const char *sql, const struct parameter *parameters,
                        struct csv_page page) {
    const struct context *context = call->context;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql, parameters, &rows));
    g_autoptr(GString) csv = g_string_new("");
    if (page.is_first) {
        g_string_append(csv, "\uFEFF"); /* It tells a spreadsheet that this is UTF-8. */
        append_line(csv, NULL, page.columns, context->zone);
    }
    int count = 0;
    for (; count < MIN(rows_count(rows), page.most) && csv->len < MAX_PAGE_BYTES; count++) {
        struct row row = rows_at(rows, count);
        append_line(csv, &row, page.columns, context->zone);
    }
    Flagfall__V1__ExportStatementResponse *reply = call->reply;
    reply->csv = arena_text(call->arena, csv->str);
    if (count < rows_count(rows)) {
        reply->next_page_token = row_copy(rows_at(rows, count - 1), "page_token", call->arena);
    }
    return ERR_OK;
}
