#include "common/config/settings.h"

#include "common/base/address.h"

#include <glib.h>
#include <stdlib.h>

static char *environment_name(const struct setting *row) {
    g_autofree char *upper = g_ascii_strup(row->name, -1);
    return g_strconcat("FLAGFALL_", g_strdelimit(upper, "-", '_'), NULL);
}

/* What a value must be, for help and for errors. */
static char *describe_values(const struct setting *row) {
    switch (row->kind) {
    case SETTING_INTEGER: return g_strdup_printf("a whole number from %.0f to %.0f", row->min, row->max);
    case SETTING_NUMBER:  return g_strdup_printf("a number from %.10g to %.10g", row->min, row->max);
    case SETTING_CHOICE:  return g_strjoinv(" | ", (char **)row->choices);
    case SETTING_ADDRESS: return g_strdup("host:port");
    case SETTING_SWITCH:  return g_strdup("true | false");
    case SETTING_LIST:    return g_strdup_printf("text, up to %d times", SETTING_LIST_LIMIT);
    case SETTING_TEXT:    break;
    }
    return g_strdup("text");
}

static bool store_choice(const struct setting *row, const char *text, int *field) {
    for (int i = 0; row->choices[i] != NULL; i++) {
        if (strcmp(row->choices[i], text) == 0) {
            *field = i;
            return true;
        }
    }
    return false;
}

static bool store_number(const struct setting *row, const char *text, double *field) {
    char *end = NULL;
    *field = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' && *field >= row->min && *field <= row->max;
}

static bool store_item(const char *text, struct setting_list *list) {
    if (list->count == SETTING_LIST_LIMIT) {
        return false;
    }
    list->items[list->count++] = text;
    return true;
}

static bool store(const struct setting *row, const char *text, void *field) {
    struct address address;
    switch (row->kind) {
    case SETTING_TEXT:    *(const char **)field = text; return true;
    case SETTING_ADDRESS: *(const char **)field = text; return address_parse(text, &address) == ERR_OK;
    case SETTING_SWITCH:
        *(bool *)field = strcmp(text, "true") == 0;
        return *(bool *)field || strcmp(text, "false") == 0;
    case SETTING_INTEGER:
        return g_ascii_string_to_signed(text, 10, (int64_t)row->min, (int64_t)row->max, field, NULL);
    case SETTING_NUMBER: return store_number(row, text, field);
    case SETTING_CHOICE: return store_choice(row, text, field);
    case SETTING_LIST:   return store_item(text, field);
    }
    return false;
}

/* `source` is the name as the user wrote it. */
static enum err assign(const struct setting_table *table, const struct setting *row, const char *source,
                       const char *text) {
    if (!store(row, text, (char *)table->values + row->offset)) {
        g_autofree char *expected = describe_values(row);
        return FAIL(ERR_INVALID, "INVALID_SETTING", "%s is \"%s\", but must be %s", source, text, expected);
    }
    return ERR_OK;
}

/* Reads the flag at argv[*at], moves *at to its last word, and adds its row to `given`. */
static enum err read_flag(const struct command_line *line, char *const *argv, int *at, GHashTable *given) {
    const char *equals = strchr(argv[*at], '=');
    g_autofree char *flag = g_strndup(argv[*at], strcspn(argv[*at], "="));

    for (const struct setting_table *table = line->tables; table->rows != NULL; table++) {
        for (const struct setting *row = table->rows; row->name != NULL; row++) {
            if (strcmp(row->name, flag + strlen("--")) != 0) {
                continue;
            }
            const char *text = equals != NULL                ? equals + 1
                               : row->kind == SETTING_SWITCH ? "true"
                                                             : argv[++*at];
            if (text == NULL) {
                return FAIL(ERR_INVALID, "INVALID_SETTING", "%s needs a value", flag);
            }
            g_hash_table_add(given, (void *)row);
            return assign(table, row, flag, text);
        }
    }
    return FAIL(ERR_INVALID, "INVALID_SETTING", "there is no flag %s", flag);
}

static enum err read_unflagged(const struct setting_table *table, const struct setting *row) {
    g_autofree char *variable = environment_name(row);
    const char *text = table->flags_only ? NULL : getenv(variable);
    if (text != NULL && *text != '\0') {
        return assign(table, row, variable, text);
    }
    if (row->fallback != NULL) {
        return assign(table, row, row->name, row->fallback);
    }
    if (row->kind == SETTING_SWITCH || row->kind == SETTING_LIST) {
        return ERR_OK;
    }
    if (table->flags_only) {
        return FAIL(ERR_INVALID, "INVALID_SETTING", "--%s is required", row->name);
    }
    return FAIL(ERR_INVALID, "INVALID_SETTING", "%s (or --%s) is required", variable, row->name);
}

enum err settings_parse(const struct command_line *line, int argc, char *const *argv) {
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
    for (int at = 1; at < argc; at++) {
        if (g_str_has_prefix(argv[at], "--")) {
            TRY(read_flag(line, argv, &at, given));
        } else if (line->operands == NULL || !store_item(argv[at], line->operands)) {
            return FAIL(ERR_INVALID, "INVALID_SETTING", "did not expect \"%s\"", argv[at]);
        }
    }
    for (const struct setting_table *table = line->tables; table->rows != NULL; table++) {
        for (const struct setting *row = table->rows; row->name != NULL; row++) {
            if (!g_hash_table_contains(given, row)) {
                TRY(read_unflagged(table, row));
            }
        }
    }
    return ERR_OK;
}

static void print_row(const struct setting_table *table, const struct setting *row, FILE *out) {
    g_autofree char *variable = environment_name(row);
    g_autofree char *values = describe_values(row);
    fprintf(out, "  --%s", row->name);
    if (!table->flags_only) {
        fprintf(out, ", %s", variable);
    }
    if (row->kind == SETTING_SWITCH) {
        fprintf(out, "\n");
    } else if (row->fallback == NULL && row->kind != SETTING_LIST) {
        fprintf(out, "  (%s; required)\n", values);
    } else if (row->fallback == NULL || *row->fallback == '\0') {
        fprintf(out, "  (%s)\n", values);
    } else {
        fprintf(out, "  (%s; default %s)\n", values, row->fallback);
    }
    fprintf(out, "      %s\n", row->help);
}

void settings_print_help(const struct command_line *line, FILE *out) {
    fprintf(out, "%s\n\n", line->usage);
    for (const struct setting_table *table = line->tables; table->rows != NULL; table++) {
        for (const struct setting *row = table->rows; row->name != NULL; row++) {
            print_row(table, row, out);
        }
    }
}

void settings_parse_or_exit(const struct command_line *line, const char *program, int argc,
                            char *const *argv) {
    for (int at = 1; at < argc; at++) {
        if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0) {
            settings_print_help(line, stdout);
            exit(0);
        }
        if (strcmp(argv[at], "--version") == 0) {
            printf("%s %s\n", program, FLAGFALL_VERSION);
            exit(0);
        }
    }
    if (settings_parse(line, argc, argv) != ERR_OK) {
        fprintf(stderr, "%s: %s. See %s --help.\n", program, err_message(), program);
        exit(2);
    }
}
