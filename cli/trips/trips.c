#include "cli/trips/trips.h"

#include "cli/trips/arrow.h"
#include "cli/trips/csv.h"
#include "cli/trips/settle.h"

#include <errno.h>
#include <sys/stat.h>

static const char *const skip_names[TRIP_SKIP_COUNT] = {
    [TRIP_SKIP_WRONG_FIELD_COUNT] = "wrong_field_count",
    [TRIP_SKIP_BAD_TIME] = "bad_time",
    [TRIP_SKIP_BAD_PICKUP] = "bad_pickup",
    [TRIP_SKIP_BAD_DROPOFF] = "bad_dropoff",
};

static const char *const date_order_names[] = {"auto", "month-first", "day-first", NULL};

const struct setting trip_setting_rows[] = {
    {"trips", SETTING_TEXT, offsetof(struct trip_settings, path), .fallback = "",
     .help = "A CSV or Parquet file of trips. Without one, demand is generated."},
    {"column", SETTING_LIST, offsetof(struct trip_settings, columns),
     .help =
         "FIELD=NAME, for a column without a usual name. The fields are pickup_time, pickup_lat, "
         "pickup_lng, dropoff_lat and dropoff_lng; and optionally request_time, pickup_date, dropoff_time, "
         "duration_s, duration_min, duration and passengers."},
    {"date-order", SETTING_CHOICE, offsetof(struct trip_settings, date_order), .fallback = "auto",
     .choices = date_order_names, .help = "How to read 01/02/2024, where the file does not tell."},
    {0},
};

void trip_list_clear(struct trip_list *list) {
    g_clear_pointer(&list->trips, g_array_unref);
}

json_t *trip_list_skips_json(const struct trip_list *list) {
    json_t *skips = json_object();
    for (enum trip_skip reason = 0; reason < TRIP_SKIP_COUNT; reason++) {
        if (list->skipped[reason] > 0) {
            json_object_set_new(skips, skip_names[reason], json_integer((json_int_t)list->skipped[reason]));
        }
    }
    return skips;
}

char *trip_list_describe(const struct trip_list *list) {
    GString *text = g_string_new("");
    g_string_printf(text, "%zu rows, %zu skipped", list->rows_read, list->rows_skipped);
    for (enum trip_skip reason = 0; reason < TRIP_SKIP_COUNT; reason++) {
        if (list->skipped[reason] > 0) {
            g_string_append_printf(text, "\n  %zu %s, first on %s", list->skipped[reason], skip_names[reason],
                                   list->first_skipped[reason]);
        }
    }
    if (list->date_order_assumed) {
        g_string_append(text,
                        "\n  Its dates are ambiguous, but give the same demand with the month or the day "
                        "first. They were read month first; --date-order says otherwise.");
    }
    return g_string_free(text, false);
}

static enum err add_parquet_row(void *context, const char *const *cells) {
    struct drafts *drafts = context;
    return drafts_add(drafts, (int64_t)drafts->counts.rows_read + 1, cells);
}

static enum err read_parquet(const char *bytes, size_t size, const struct column_names *names,
                             struct drafts *drafts) {
    g_autoptr(ParquetFile) file = NULL;
    TRY(parquet_file_open(bytes, size, &file));
    TRY(drafts_check_row_count(parquet_file_row_count(file)));
    g_autoptr(GPtrArray) header = parquet_file_names(file);
    TRY(columns_find(names, header, &drafts->columns));
    return parquet_file_read(file, drafts->columns.index, FIELD_COUNT, drafts, add_parquet_row);
}

static enum err map_file(const char *path, GMappedFile **out) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return FAIL(ERR_NOT_FOUND, "BAD_TRIP_FILE", "%s", g_strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return FAIL(ERR_INVALID, "BAD_TRIP_FILE", "is a folder or a pipe, not a file");
    }
    if (status.st_size == 0) {
        return FAIL(ERR_INVALID, "NO_TRIPS", "is empty");
    }
    g_autoptr(GError) error = NULL;
    *out = g_mapped_file_new(path, false, &error);
    return *out != NULL ? ERR_OK : FAIL(ERR_INVALID, "BAD_TRIP_FILE", "%s", error->message);
}

static enum err read_file(const struct trip_settings *settings, const struct column_names *names,
                          struct trip_list *out) {
    g_autoptr(GMappedFile) file = NULL;
    TRY(map_file(settings->path, &file));
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);

    bool is_parquet = size >= 4 && memcmp(bytes, "PAR1", 4) == 0;
    g_auto(Drafts) drafts = {.line_word = is_parquet ? "row" : "line", .date_order = settings->date_order};
    TRY(is_parquet ? read_parquet(bytes, size, names, &drafts) : csv_read(bytes, size, names, &drafts));
    return drafts_settle(&drafts, out);
}

enum err trips_read(const struct trip_settings *settings, struct trip_list *out) {
    g_autoptr(ColumnNames) names = NULL;
    TRY(column_names_new(&settings->columns, &names));
    enum err err = read_file(settings, names, out);
    if (err != ERR_OK) {
        g_autofree char *path = g_filename_display_name(settings->path);
        return FAIL(err, err_reason(), "%s: %s", path, err_message());
    }
    return ERR_OK;
}
