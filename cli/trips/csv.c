#include "cli/trips/csv.h"

#include "cli/trips/arrow.h"
#include "cli/trips/cell.h"

#include <inttypes.h>

enum { LONGEST_RECORD_BYTES = 64 * 1024, HEADER_WITHIN_LINES = 50, MOST_COLUMNS = 1000 };

struct cursor {
    const char *at, *end;
    int64_t line;
    char separator;
};

/* Up to the line's end, and no further than a record may be long. */
static size_t line_size(const struct cursor *cursor) {
    size_t size = 0, most = MIN((size_t)(cursor->end - cursor->at), LONGEST_RECORD_BYTES);
    while (size < most && cursor->at[size] != '\n' && cursor->at[size] != '\r') {
        size++;
    }
    return size;
}

static void pass_line(struct cursor *cursor, size_t size) {
    cursor->at += size;
    cursor->at += cursor->at < cursor->end && *cursor->at == '\r';
    cursor->at += cursor->at < cursor->end && *cursor->at == '\n';
    cursor->line++;
}

static bool is_blank(const char *cell) {
    return cell[strspn(cell, " \t")] == '\0';
}

/* Without the blank cells at its end. */
static size_t filled_width(const GPtrArray *cells) {
    size_t width = cells->len;
    while (width > 0 && is_blank(cells->pdata[width - 1])) {
        width--;
    }
    return width;
}

static bool fits_header(const GPtrArray *cells, const GPtrArray *header) {
    return cells->len >= filled_width(header) && filled_width(cells) <= header->len;
}

static bool has_open_quote(const char *line, size_t size) {
    bool open = false;
    for (size_t i = 0; i < size; i++) {
        open ^= line[i] == '"';
    }
    return open;
}

/* A quoted cell may hold line breaks. So that a stray quote cannot swallow the rows below it, the lines are
 * taken together only if they close the quote and make a row as wide as the header. */
static bool take_long_record(struct cursor *cursor, const GPtrArray *header, GPtrArray *cells) {
    size_t left = (size_t)(cursor->end - cursor->at), window = MIN(left, LONGEST_RECORD_BYTES);
    size_t size = arrow_split_record(cursor->at, window, window == left, cursor->separator, cells);
    if (size == 0 || has_open_quote(cursor->at, size) || !fits_header(cells, header)) {
        return false;
    }
    for (const char *end = cursor->at + size; cursor->at < end;) {
        pass_line(cursor, line_size(cursor));
    }
    return true;
}

/* `header` is NULL while it is being looked for. */
static enum err take_record(struct cursor *cursor, const GPtrArray *header, GPtrArray *cells) {
    size_t size = line_size(cursor);
    if (size == LONGEST_RECORD_BYTES) {
        return FAIL(ERR_INVALID, "BAD_TRIP_FILE", "line %" PRId64 " is longer than %d bytes: is this CSV?",
                    cursor->line, LONGEST_RECORD_BYTES);
    }
    if (header != NULL && has_open_quote(cursor->at, size) && take_long_record(cursor, header, cells)) {
        return ERR_OK;
    }
    arrow_split_record(cursor->at, size, true, cursor->separator, cells);
    pass_line(cursor, size);
    return ERR_OK;
}

/* The header is the early line that names the most fields, with whichever separator makes it do so. */
static enum err find_header(struct cursor *cursor, const struct column_names *names) {
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const struct cursor start = *cursor;
    size_t most_fields = 0;
    for (const char *separator = ",;\t|"; *separator != '\0'; separator++) {
        struct cursor next = start;
        next.separator = *separator;
        while (next.at < next.end && next.line <= HEADER_WITHIN_LINES) {
            struct cursor candidate = next;
            TRY(take_record(&next, NULL, cells));
            size_t fields = cells->len <= MOST_COLUMNS ? columns_recognised(names, cells) : 0;
            if (fields > most_fields) {
                most_fields = fields;
                *cursor = candidate;
            }
        }
    }
    if (most_fields == 0) {
        g_autofree char *first_line = g_strndup(start.at, line_size(&start));
        return FAIL(
            ERR_INVALID, "COLUMN_MISSING",
            "none of its first %d lines is a header with known column names; line 1 is %s. It must be "
            "Parquet or UTF-8 CSV. Name the columns with --column FIELD=NAME, for pickup_time, "
            "pickup_lat, pickup_lng, dropoff_lat and dropoff_lng",
            HEADER_WITHIN_LINES, cell_quote(first_line).text);
    }
    return ERR_OK;
}

static enum err add_row(struct drafts *drafts, int64_t line, const GPtrArray *header,
                        const GPtrArray *cells) {
    if (filled_width(cells) == 0) {
        return ERR_OK;
    }
    if (!fits_header(cells, header)) {
        drafts_skip(drafts, line, TRIP_SKIP_WRONG_FIELD_COUNT, "it has %u fields, but the header has %u%s",
                    cells->len, header->len,
                    cells->len > header->len ? "; a value that holds the separator needs quotes" : "");
        return ERR_OK;
    }
    const char *picked[FIELD_COUNT];
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        int column = drafts->columns.index[field];
        picked[field] = column == NO_COLUMN ? "" : cells->pdata[column];
    }
    return drafts_add(drafts, line, picked);
}

enum err csv_read(const char *text, size_t size, const struct column_names *names, struct drafts *drafts) {
    struct cursor cursor = {.at = text + arrow_mark_size(text, size), .end = text + size, .line = 1};
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    TRY(find_header(&cursor, names));
    TRY(take_record(&cursor, NULL, header));
    TRY(columns_find(names, header, &drafts->columns));
    while (cursor.at < cursor.end) {
        int64_t line = cursor.line;
        TRY(take_record(&cursor, header, cells));
        TRY(add_row(drafts, line, header, cells));
    }
    return ERR_OK;
}
