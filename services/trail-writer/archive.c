#include "services/trail-writer/archive.h"

#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "services/trail-writer/store.h"
#include "services/trail-writer/trail_file.h"

#include <inttypes.h>

METRIC(COUNTER, trail_points_total, "Points stored.");
METRIC(COUNTER, trail_files_total, "Parquet files stored.");
METRIC(COUNTER, trail_bytes_total, "Bytes of Parquet stored.");

#define FOLDER_PREFIX "date="
#define EXTENSION ".parquet"

enum { DAY_MS = 24 * 60 * 60 * 1000 };

struct archive {
    const char *root;
    char *file_prefix;
    GHashTable *next_numbers; /* By folder. One that is absent starts at 0. */
};

/* The numbers of the partition's files in a folder, `end` excluded. */
struct numbers {
    int64_t first, end;
};

struct archive *archive_new(const char *root, int32_t partition) {
    struct archive *archive = g_new(struct archive, 1);
    *archive = (struct archive){
        .root = root,
        .file_prefix = g_strdup_printf("part-%04d-", partition),
        .next_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return archive;
}

void archive_free(struct archive *archive) {
    g_hash_table_unref(archive->next_numbers);
    g_free(archive->file_prefix);
    g_free(archive);
}

static char *folder_of(int64_t unix_ms) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(MAX(unix_ms, 0) / 1000);
    return g_date_time_format(time, FOLDER_PREFIX "%Y-%m-%d");
}

static char *file_name(const struct archive *archive, const char *folder, int64_t number) {
    return g_strdup_printf("%s/%s%010" PRId64 EXTENSION, folder, archive->file_prefix, number);
}

/* Reading */

/* Files are then read by number, because a listing can miss one that is made meanwhile and show the next. */
static enum err list_numbers(const struct archive *archive, const char *folder, struct numbers *out) {
    g_autoptr(GPtrArray) names = NULL;
    TRY(store_list(archive->root, folder, archive->file_prefix, &names));
    *out = (struct numbers){.first = INT64_MAX, .end = 0};
    for (size_t i = 0; i < names->len; i++) {
        char *rest = NULL;
        int64_t number = g_ascii_strtoll((char *)names->pdata[i] + strlen(archive->file_prefix), &rest, 10);
        if (strcmp(rest, EXTENSION) == 0 && number >= 0 && number < INT32_MAX) {
            *out = (struct numbers){.first = MIN(out->first, number), .end = MAX(out->end, number + 1)};
        }
    }
    return ERR_OK;
}

/* ERR_NOT_FOUND if the file is gone or damaged, which should not keep new trails from being stored. */
static enum err read_file(const struct archive *archive, const char *folder, int64_t number, GArray *points,
                          struct downsample_progress *progress) {
    g_autofree char *name = file_name(archive, folder, number);
    g_autoptr(GBytes) bytes = NULL;
    TRY(store_read(archive->root, name, &bytes));
    if (trail_file_decode(bytes, points, progress) != ERR_OK) {
        log_error("passed over a damaged trail file", LOG_TEXT("file", name), LOG_ERROR);
        return ERR_NOT_FOUND;
    }
    return ERR_OK;
}

enum err archive_find_horizon(const struct archive *archive, int64_t *horizon_ms) {
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct trail_point));
    g_autoptr(GPtrArray) folders = NULL;
    TRY(store_list(archive->root, "", FOLDER_PREFIX, &folders));
    struct downsample_progress progress = {0};
    enum err err = ERR_NOT_FOUND;
    for (size_t i = folders->len; i > 0 && err == ERR_NOT_FOUND; i--) {
        struct numbers numbers;
        TRY(list_numbers(archive, folders->pdata[i - 1], &numbers));
        for (int64_t number = numbers.end - 1; number >= numbers.first && err == ERR_NOT_FOUND; number--) {
            err = read_file(archive, folders->pdata[i - 1], number, points, &progress);
        }
    }
    *horizon_ms = progress.horizon_ms;
    return err == ERR_NOT_FOUND ? ERR_OK : err;
}

static enum err recall_folder(struct archive *archive, const char *folder, int64_t horizon_ms,
                              struct downsampler *downsampler) {
    struct numbers numbers;
    TRY(list_numbers(archive, folder, &numbers));
    g_hash_table_insert(archive->next_numbers, g_strdup(folder), GSIZE_TO_POINTER(numbers.end));

    struct downsample_progress progress = {.newest_ms = INT64_MAX};
    for (int64_t number = numbers.end - 1; number >= numbers.first && progress.newest_ms >= horizon_ms;
         number--) {
        g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct trail_point));
        enum err err = read_file(archive, folder, number, points, &progress);
        if (err != ERR_OK && err != ERR_NOT_FOUND) {
            return err;
        }
        for (size_t i = 0; i < points->len; i++) {
            downsampler_recall(downsampler, &g_array_index(points, struct trail_point, i));
        }
    }
    return ERR_OK;
}

enum err archive_recall(struct archive *archive, int64_t horizon_ms, struct downsampler *downsampler) {
    g_autofree char *oldest = folder_of(horizon_ms);
    g_autoptr(GPtrArray) folders = NULL;
    TRY(store_list(archive->root, "", FOLDER_PREFIX, &folders));
    for (size_t i = folders->len; i > 0 && strcmp(folders->pdata[i - 1], oldest) >= 0; i--) {
        TRY(recall_folder(archive, folders->pdata[i - 1], horizon_ms, downsampler));
    }
    return ERR_OK;
}

/* Writing */

static int64_t day_of(const struct trail_point *point) {
    return point->unix_ms / DAY_MS;
}

static int by_day_ride_and_time(const void *a, const void *b) {
    const struct trail_point *left = a, *right = b;
    int order = day_of(left) == day_of(right) ? strcmp(left->ride_id, right->ride_id) : 0;
    return order != 0 ? order : (left->unix_ms > right->unix_ms) - (left->unix_ms < right->unix_ms);
}

static enum err append_file(struct archive *archive, const struct trail_point *points, size_t count,
                            struct downsample_progress progress) {
    /* The next day's points are not stored yet, and may never be by this writer. */
    progress.horizon_ms = MIN(progress.horizon_ms, (day_of(points) + 1) * DAY_MS);
    g_autoptr(GBytes) bytes = NULL;
    TRY(trail_file_encode(points, count, progress, &bytes));

    g_autofree char *folder = folder_of(points->unix_ms);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(archive->next_numbers, folder));
    g_autofree char *name = file_name(archive, folder, (int64_t)number);
    TRY(store_create(archive->root, name, bytes));
    g_hash_table_insert(archive->next_numbers, g_steal_pointer(&folder), GSIZE_TO_POINTER(number + 1));

    metric_add(&trail_points_total, (int64_t)count);
    metric_add(&trail_files_total, 1);
    metric_add(&trail_bytes_total, (int64_t)g_bytes_get_size(bytes));
    return ERR_OK;
}

enum err archive_append(struct archive *archive, GArray *points, struct downsample_progress progress) {
    g_array_sort(points, by_day_ride_and_time);
    const struct trail_point *sorted = (const struct trail_point *)points->data;
    for (size_t first = 0, end = 0; first < points->len; first = end) {
        while (end < points->len && day_of(&sorted[end]) == day_of(&sorted[first])) {
            end++;
        }
        TRY(append_file(archive, &sorted[first], end - first, progress));
    }
    return ERR_OK;
}
