/* Arrow's CSV and Parquet readers, for C. Both give cells as text, so that one set of rules reads them. */
#pragma once

#include "common/base/err.h"

#include <glib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How many bytes of byte-order mark the text starts with. */
size_t arrow_mark_size(const char *text, size_t size);

/* Splits the first record of `text`, and returns its size: 0 if it does not end within `text`. The cells
 * replace those in the array, which must free them with g_free. */
size_t arrow_split_record(const char *text, size_t size, bool is_last, char separator, GPtrArray *cells);

typedef struct parquet_file ParquetFile;

/* Borrows the bytes until it is freed. */
MUST_USE enum err parquet_file_open(const char *bytes, size_t size, struct parquet_file **out);
void parquet_file_free(struct parquet_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParquetFile, parquet_file_free)

/* The caller owns the array. A struct's members are named like "pickup.lat". */
GPtrArray *parquet_file_names(const struct parquet_file *file);
int64_t parquet_file_row_count(const struct parquet_file *file);

/* Calls `on_row` with a cell for each of `columns`, until it fails. A null, or a column of -1, gives "".
 * Timestamps come in UTC, and durations in seconds. */
MUST_USE enum err parquet_file_read(struct parquet_file *file, const int *columns, size_t count,
                                    void *context,
                                    enum err (*on_row)(void *context, const char *const *cells));

#ifdef __cplusplus
}
#endif
