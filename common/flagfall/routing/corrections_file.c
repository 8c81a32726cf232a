#include "common/flagfall/routing/corrections_file.h"

#include "common/flagfall/geo/cell.h"
#include "common/runtime/json_file.h"
#include "common/runtime/zone.h"

#include <sys/stat.h>

#define REFUSE(...) FAIL(ERR_INVALID, "BAD_CORRECTIONS", __VA_ARGS__)

enum { FORMAT = 1, FINEST_LEVEL = 30, CELL_FACES = 6, FACE_SHIFT = 61 };

static enum err read_factors(const char *name, const json_t *list, float out[HOURS_IN_WEEK]) {
    if (json_array_size(list) != HOURS_IN_WEEK) {
        return REFUSE("%s must be a list of %d factors, one for each hour of the week", name, HOURS_IN_WEEK);
    }
    for (size_t hour = 0; hour < HOURS_IN_WEEK; hour++) {
        double factor = json_number_value(json_array_get(list, hour));
        if (factor < CORRECTION_LEAST || factor > CORRECTION_MOST) {
            return REFUSE("hour %zu of %s must be a number from %g to %g", hour, name, CORRECTION_LEAST,
                          CORRECTION_MOST);
        }
        out[hour] = (float)factor;
    }
    return ERR_OK;
}

/* A token is the cell's id in hexadecimal, without its last zeros. The id's lowest bit tells the level. */
static enum err read_cell(const char *token, int level, cell_id *out) {
    size_t digits = strspn(token, "0123456789abcdef");
    bool is_token =
        digits > 0 && digits < CELL_TOKEN_SIZE && token[digits] == '\0' && token[digits - 1] != '0';
    cell_id cell = is_token ? g_ascii_strtoull(token, NULL, 16) << 4 * (CELL_TOKEN_SIZE - 1 - digits) : 0;
    if (cell >> FACE_SHIFT >= CELL_FACES || (cell & -cell) != (cell_id)1 << 2 * (FINEST_LEVEL - level)) {
        return REFUSE("the area \"%s\" is not the token of an S2 cell of level %d", token, level);
    }
    *out = cell;
    return ERR_OK;
}

static enum err read_areas(json_t *areas, struct corrections_file *file) {
    if (!json_is_object(areas) || json_object_size(areas) > CORRECTIONS_MAX_AREAS) {
        return REFUSE("areas must be an object of at most %d cells", CORRECTIONS_MAX_AREAS);
    }
    struct correction_table *table = &file->table;
    table->areas = g_new(struct area_factors, json_object_size(areas));
    const char *token = NULL;
    const json_t *factors = NULL;
    json_object_foreach(areas, token, factors) {
        struct area_factors *area = &table->areas[table->area_count++];
        TRY(read_cell(token, file->cell_level, &area->cell));
        TRY(read_factors(token, factors, area->by_hour));
    }
    correction_sort(table);
    return ERR_OK;
}

/* Other keys are for people, and for later releases. */
static enum err read_table(json_t *root, struct corrections_file *file) {
    if (json_integer_value(json_object_get(root, "format")) != FORMAT) {
        return REFUSE("it must be an object whose format is %d", FORMAT);
    }
    const char *zone = NULL;
    json_int_t level = 0;
    json_t *elsewhere = NULL, *areas = NULL;
    json_error_t error;
    if (json_unpack_ex(root, &error, 0, "{s:s s:I s:o s:o}", "time_zone", &zone, "cell_level", &level,
                       "elsewhere", &elsewhere, "areas", &areas) != 0) {
        return REFUSE("it takes time_zone, cell_level, elsewhere and areas: %s", error.text);
    }
    if (level < 0 || level > FINEST_LEVEL) {
        return REFUSE("cell_level must be from 0 to %d", FINEST_LEVEL);
    }
    file->cell_level = (int)level;
    TRY(zone_open("time_zone", zone, &file->zone));
    TRY(read_factors("elsewhere", elsewhere, file->table.elsewhere));
    return read_areas(areas, file);
}

enum err corrections_file_read(const char *path, struct corrections_file **out) {
    struct stat status; /* A pipe would keep the watcher waiting. */
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > CORRECTIONS_MAX_BYTES)) {
        return REFUSE("it must be a plain file of at most %d bytes", CORRECTIONS_MAX_BYTES);
    }
    json_auto_t *root = NULL;
    TRY(json_file_read(path, CORRECTIONS_MAX_BYTES, &root));
    struct corrections_file *file = g_new0(struct corrections_file, 1);
    enum err err = read_table(root, file);
    if (err != ERR_OK) {
        corrections_file_free(file);
        return err;
    }
    *out = file;
    return ERR_OK;
}

void corrections_file_free(struct corrections_file *file) {
    if (file != NULL) {
        g_clear_pointer(&file->zone, g_time_zone_unref);
        g_free(file->table.areas);
        g_free(file);
    }
}

int corrections_file_hour(const struct corrections_file *file, int64_t unix_ms) {
    int64_t unix_s = unix_ms / 1000;
    int interval = g_time_zone_find_interval(file->zone, G_TIME_TYPE_UNIVERSAL, unix_s);
    return correction_hour(unix_s, g_time_zone_get_offset(file->zone, interval));
}
