#include "cli/trips/cell.h"

#include <glib.h>
#include <math.h>

#define PADDING " \t\r\n\"'"

static struct cell trim(const char *text) {
    text += strspn(text, PADDING);
    size_t size = strlen(text);
    while (size > 0 && strchr(PADDING, text[size - 1]) != NULL) {
        size--;
    }
    struct cell cell = {"?"};
    if (size < CELL_SIZE) {
        memcpy(cell.text, text, size);
        cell.text[size] = '\0';
    }
    return cell;
}

struct cell cell_clean(const char *raw) {
    g_autofree char *normal = g_str_is_ascii(raw) ? NULL : g_utf8_normalize(raw, -1, G_NORMALIZE_NFKC);
    if (normal == NULL) {
        return trim(raw);
    }
    g_autoptr(GString) plain = g_string_new(normal);
    g_string_replace(plain, "\u2212", "-", 0);
    return trim(plain->str);
}

struct cell cell_quote(const char *raw) {
    enum { SHOWN_BYTES = CELL_SIZE - 12 };
    g_autofree char *valid = g_utf8_make_valid(raw, (gssize)strnlen(raw, CELL_SIZE));
    g_autoptr(GString) shown = g_string_new("");
    const char *at = valid;
    for (; *at != '\0' && shown->len < SHOWN_BYTES; at = g_utf8_next_char(at)) {
        g_string_append_unichar(shown, g_unichar_iscntrl(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    }
    struct cell cell;
    g_snprintf(cell.text, sizeof cell.text, "\"%s%s\"", shown->str, *at != '\0' ? "..." : "");
    return cell;
}

double cell_decimal(const char *text) {
    char number[CELL_SIZE];
    g_strlcpy(number, text, sizeof number);
    g_strdelimit(number, ",", '.');
    char *end = NULL;
    double value = g_ascii_strtod(number, &end);
    bool is_plain = number[strspn(number, "0123456789+-.eE")] == '\0'; /* Not "inf" or hexadecimal. */
    return is_plain && end != number && *end == '\0' && isfinite(value) ? value : NAN;
}

double cell_quantity(const char *text, char decimal_mark) {
    char group_mark = decimal_mark == ',' ? '.' : ',';
    char number[CELL_SIZE] = "";
    size_t size = 0;
    for (const char *at = text; *at != '\0' && size < sizeof number - 1; at++) {
        if (*at != group_mark || strspn(at + 1, "0123456789") != 3) {
            number[size++] = *at;
        }
    }
    return cell_decimal(number);
}
