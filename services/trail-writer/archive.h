/* One partition's files in the store: date=2026-03-10/part-0003-0000000017.parquet, and so on. */
#pragma once

#include "common/base/err.h"
#include "domain/downsample.h"

struct archive;

/* Borrows `root`. */
struct archive *archive_new(const char *root, int32_t partition);
void archive_free(struct archive *archive);

/* The horizon in the newest file, or 0 if there is none. */
MUST_USE enum err archive_find_horizon(const struct archive *archive, int64_t *horizon_ms);
/* Tells the downsampler of every stored point from `horizon_ms` on, and learns which numbers come next. */
MUST_USE enum err archive_recall(struct archive *archive, int64_t horizon_ms,
                                 struct downsampler *downsampler);

/* Sorts the points, and creates a file for each of their days. ERR_STALE if a file has appeared that this
 * archive has not read. After any failure, some of the files may be there. */
MUST_USE enum err archive_append(struct archive *archive, GArray *points,
                                 struct downsample_progress progress);
