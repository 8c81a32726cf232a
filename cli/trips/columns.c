#include "cli/trips/columns.h"

#include "cli/trips/cell.h"

/* Patterns for names that have been through simplify(). */
#define START "(tpep|lpep|trip|ride)?(pickup|pickedup|pu|start|started|origin|orig|from|source|src|departure)"
#define END                                                                                                  \
    "(tpep|lpep|trip|ride)?(dropoff|droppedoff|drop|do|end|ended|stop|destination|dest|to|dst|arrival)"
#define WHEN "(datetime|dateandtime|timestamp|time|at|ts|dt|epoch)(utc|local|epoch|unix)?(s|ms)?"
#define COORDINATE(end, axis) "(" end "(centroid|location|station|point)?" axis "|" axis end ")(deg|degrees)?"
#define LAT "(lat|latitude)"
#define LNG "(lng|lon|long|longitude)"
#define DURATION "((trip|ride)?duration|(trip|ride|travel)time)"

static const struct {
    const char *name, *usual;
} fields[FIELD_COUNT] = {
    [FIELD_REQUEST_TIME] = {"request_time", "(request|requested|booking|booked|order|ordered)" WHEN},
    [FIELD_PICKUP_TIME] = {"pickup_time", START WHEN},
    [FIELD_PICKUP_DATE] = {"pickup_date", "(" START "|request|booking|trip|ride)?date"},
    [FIELD_DROPOFF_TIME] = {"dropoff_time", END WHEN},
    [FIELD_PICKUP_LAT] = {"pickup_lat", COORDINATE(START, LAT)},
    [FIELD_PICKUP_LNG] = {"pickup_lng", COORDINATE(START, LNG)},
    [FIELD_DROPOFF_LAT] = {"dropoff_lat", COORDINATE(END, LAT)},
    [FIELD_DROPOFF_LNG] = {"dropoff_lng", COORDINATE(END, LNG)},
    [FIELD_DURATION_S] = {"duration_s", "(" DURATION "(in)?(s|secs?|seconds)|(trip|ride)(secs|seconds))"},
    [FIELD_DURATION_MIN] = {"duration_min", "(" DURATION "(in)?(mins?|minutes)|(trip|ride)(mins|minutes))"},
    [FIELD_DURATION] = {"duration", DURATION},
    [FIELD_PASSENGERS] = {"passengers", "(num|numberof|noof)?(passengers|passengercount|pax|partysize)"},
};

/* Taken for the pickup time only if no column says more. */
#define ANY_TIME "(datetime|timestamp|time|createdat)(utc|local)?"

struct column_names {
    GRegex *usual[FIELD_COUNT], *any_time;
    char *chosen[FIELD_COUNT]; /* Simplified. NULL if not chosen; "" to do without the field. */
};

/* "Pick-up Time " and "pickupTime" both become "pickuptime". */
static char *simplify(const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    GString *simple = g_string_new("");
    for (const char *at = plain; *at != '\0'; at = g_utf8_next_char(at)) {
        if (g_unichar_isalnum(g_utf8_get_char(at))) {
            g_string_append_unichar(simple, g_unichar_tolower(g_utf8_get_char(at)));
        }
    }
    return g_string_free(simple, false);
}

static GRegex *whole_name(const char *pattern) {
    g_autofree char *anchored = g_strdup_printf("^(%s)$", pattern);
    return g_regex_new(anchored, 0, 0, NULL);
}

static enum err choose(struct column_names *names, const char *choice) {
    g_auto(GStrv) parts = g_strsplit(choice, "=", 2);
    g_autoptr(GString) known = g_string_new("");
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (g_strv_length(parts) == 2 && g_ascii_strcasecmp(g_strstrip(parts[0]), fields[field].name) == 0) {
            g_free(names->chosen[field]);
            names->chosen[field] = simplify(parts[1]);
            return ERR_OK;
        }
        g_string_append_printf(known, "%s%s", field > 0 ? ", " : "", fields[field].name);
    }
    return FAIL(ERR_INVALID, "BAD_SETTING", "--column %s is not FIELD=NAME, with a FIELD out of: %s",
                cell_quote(choice).text, known->str);
}

enum err column_names_new(const struct setting_list *chosen, struct column_names **out) {
    g_autoptr(ColumnNames) names = g_new0(struct column_names, 1);
    for (size_t i = 0; i < chosen->count; i++) {
        TRY(choose(names, chosen->items[i]));
    }
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        names->usual[field] = whole_name(fields[field].usual);
    }
    names->any_time = whole_name(ANY_TIME);
    *out = g_steal_pointer(&names);
    return ERR_OK;
}

void column_names_free(struct column_names *names) {
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        g_clear_pointer(&names->usual[field], g_regex_unref);
        g_free(names->chosen[field]);
    }
    g_clear_pointer(&names->any_time, g_regex_unref);
    g_free(names);
}

static bool is_chosen(const struct column_names *names, const char *simple) {
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (g_strcmp0(names->chosen[field], simple) == 0) {
            return true;
        }
    }
    return false;
}

struct candidates {
    int first, second;
};

/* A column that was chosen for one field is never taken for another by its name. */
static struct candidates search(const struct column_names *names, const GPtrArray *header, const char *chosen,
                                const GRegex *usual) {
    struct candidates found = {NO_COLUMN, NO_COLUMN};
    for (int i = 0; i < (int)header->len && found.second == NO_COLUMN; i++) {
        g_autofree char *simple = simplify(header->pdata[i]);
        bool fits = chosen != NULL ? *chosen != '\0' && g_str_equal(chosen, simple)
                                   : !is_chosen(names, simple) && g_regex_match(usual, simple, 0, NULL);
        if (fits) {
            *(found.first == NO_COLUMN ? &found.first : &found.second) = i;
        }
    }
    return found;
}

static struct candidates search_field(const struct column_names *names, const GPtrArray *header,
                                      enum field field) {
    const char *chosen = names->chosen[field];
    struct candidates found = search(names, header, chosen, names->usual[field]);
    if (field == FIELD_PICKUP_TIME && found.first == NO_COLUMN &&
        search_field(names, header, FIELD_REQUEST_TIME).first == NO_COLUMN) {
        return search(names, header, chosen, names->any_time);
    }
    return found;
}

size_t columns_recognised(const struct column_names *names, const GPtrArray *header) {
    size_t count = 0;
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        count += search_field(names, header, field).first != NO_COLUMN;
    }
    return count;
}

static enum err refuse_missing(const GPtrArray *header, enum field field, bool was_chosen) {
    g_autoptr(GString) present = g_string_new("");
    for (size_t i = 0; i < header->len && present->len < ERR_MESSAGE_SIZE; i++) {
        g_string_append_printf(present, "%s%s", i > 0 ? ", " : "", cell_quote(header->pdata[i]).text);
    }
    const char *name = fields[field].name;
    if (was_chosen) {
        return FAIL(ERR_INVALID, "COLUMN_MISSING",
                    "no column has the name given in --column %s=. There are: %s", name, present->str);
    }
    return FAIL(ERR_INVALID, "COLUMN_MISSING",
                "no column for %s%s: name one with --column %s=NAME. There are: %s", name,
                field >= FIELD_PICKUP_LAT ? " (a coordinate in degrees)" : "", name, present->str);
}

static enum err find_field(const struct column_names *names, const GPtrArray *header, enum field field,
                           struct columns *columns) {
    struct candidates found = search_field(names, header, field);
    const char *chosen = names->chosen[field];
    if (found.second != NO_COLUMN) {
        return FAIL(
            ERR_INVALID, "COLUMN_AMBIGUOUS",
            "columns %d, %s, and %d, %s, could both be %s: choose with --column %s=NAME, or rename one",
            found.first + 1, cell_quote(header->pdata[found.first]).text, found.second + 1,
            cell_quote(header->pdata[found.second]).text, fields[field].name, fields[field].name);
    }
    if (found.first == NO_COLUMN && chosen != NULL && *chosen != '\0') {
        return refuse_missing(header, field, true);
    }
    columns->index[field] = found.first;
    if (found.first != NO_COLUMN) {
        g_strlcpy(columns->name[field], cell_quote(header->pdata[found.first]).text, sizeof *columns->name);
    }
    return ERR_OK;
}

enum err columns_find(const struct column_names *names, const GPtrArray *header, struct columns *out) {
    struct columns columns = {0};
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        TRY(find_field(names, header, field, &columns));
    }
    if (columns.index[FIELD_REQUEST_TIME] == NO_COLUMN && columns.index[FIELD_PICKUP_TIME] == NO_COLUMN &&
        columns.index[FIELD_PICKUP_DATE] == NO_COLUMN) {
        return refuse_missing(header, FIELD_PICKUP_TIME, false);
    }
    for (enum field field = FIELD_PICKUP_LAT; field <= FIELD_DROPOFF_LNG; field++) {
        if (columns.index[field] == NO_COLUMN) {
            return refuse_missing(header, field, false);
        }
    }
    *out = columns;
    return ERR_OK;
}
