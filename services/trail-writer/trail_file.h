/* A trail file's bytes: Parquet, as docs/trails.md lays it out. */
#pragma once

#include "common/base/err.h"
#include "domain/downsample.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The points are sorted by ride and then time. The caller frees *out. */
MUST_USE enum err trail_file_encode(const struct trail_point *points, size_t count,
                                    struct downsample_progress progress, GBytes **out);

/* Appends the file's points. ERR_INVALID if it is not a trail file, and then some may have been appended. */
MUST_USE enum err trail_file_decode(GBytes *file, GArray *points, struct downsample_progress *progress);

#ifdef __cplusplus
}
#endif
