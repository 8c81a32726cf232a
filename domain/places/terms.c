#include "domain/places/terms.h"

#include <string.h>

enum {
    INDEXED_START = 3, /* Places have keys for the first letters of their words, up to this many. */
    COMMON_USES = 1500,
    MAX_HOUSE_DIGITS = 5,
};

static const char *typed(const struct term *term) {
    return term->spellings[0].word;
}

bool term_is_number(const struct term *term) {
    return g_ascii_isdigit(*typed(term));
}

bool term_is_and(const struct term *term) {
    return term_likeness(term, "&") <= LIKE_SYNONYM;
}

bool term_is_article(const struct term *term) {
    static const char *const articles[] = {"THE", "L",   "LE",  "LA",  "LES", "EL",
                                           "IL",  "DER", "DIE", "DAS", NULL};
    return g_strv_contains(articles, typed(term));
}

static bool has_start_key(const struct term *term) {
    return !term_is_number(term) && *typed(term) != '&' && g_utf8_strlen(typed(term), -1) <= INDEXED_START;
}

enum likeness term_likeness(const struct term *term, const char *word) {
    bool is_start = !term_is_number(term) && g_str_has_prefix(word, typed(term));
    enum likeness best = is_start ? LIKE_START : LIKE_NOTHING;
    for (size_t i = 0; i < term->count; i++) {
        if (term->spellings[i].likeness < best && strcmp(term->spellings[i].word, word) == 0) {
            best = term->spellings[i].likeness;
        }
    }
    return best;
}

static int64_t uses_within(const struct term *term, enum likeness loosest) {
    int64_t uses = 0;
    for (size_t i = 0; i < term->count; i++) {
        uses += term->spellings[i].likeness <= loosest ? term->spellings[i].uses : 0;
    }
    return uses;
}

static enum likeness loosest_for(const struct term *term, bool forgiving) {
    bool looks_right = has_start_key(term) || uses_within(term, LIKE_START) > 0;
    return looks_right && !forgiving ? LIKE_START : LIKE_SIMILAR;
}

bool term_is_known(const struct term *term) {
    return has_start_key(term) || uses_within(term, LIKE_SIMILAR) > 0;
}

bool terms_may_hide_typo(const struct terms *terms) {
    for (const struct term *term = terms->items; term < terms->items + terms->count; term++) {
        if (uses_within(term, LIKE_SIMILAR) > uses_within(term, loosest_for(term, false))) {
            return true;
        }
    }
    return false;
}

struct terms terms_without(const struct terms *terms, size_t first, size_t count) {
    struct terms rest = {0};
    for (size_t i = 0; i < terms->count; i++) {
        if (i < first || i >= first + count) {
            rest.items[rest.count++] = terms->items[i];
        }
    }
    return rest;
}

/* Folding leaves no quote or backslash in a word. */
static void add_choices(GString *pattern, const struct term *term, enum likeness loosest, bool in_context) {
    g_string_append_printf(pattern, "('%c%s'", has_start_key(term) ? '*' : '=', typed(term));
    for (const struct spelling *each = term->spellings; each < term->spellings + term->count; each++) {
        if (each->likeness > loosest || each->uses == 0) {
            continue;
        }
        if (each->likeness != LIKE_SAME) {
            g_string_append_printf(pattern, "|'=%s'", each->word);
        }
        if (in_context) {
            g_string_append_printf(pattern, "|'+%s'", each->word);
        }
    }
    g_string_append_c(pattern, ')');
}

/* The first term must be in the name, or the name of a town would match all that is in it. */
char *terms_pattern(const struct terms *terms, bool forgiving, struct arena *arena) {
    g_autoptr(GString) pattern = g_string_new("");
    for (size_t i = 0; i < terms->count; i++) {
        g_string_append(pattern, i > 0 ? "&" : "");
        add_choices(pattern, &terms->items[i], loosest_for(&terms->items[i], forgiving), i > 0);
    }
    return arena_text(arena, pattern->str);
}

bool terms_are_common(const struct terms *terms, bool forgiving) {
    for (const struct term *term = terms->items; term < terms->items + terms->count; term++) {
        if (!has_start_key(term) && uses_within(term, loosest_for(term, forgiving)) < COMMON_USES) {
            return false;
        }
    }
    return true;
}

/* How many terms it folds to: 1 for 12, 2 for 12b, and 0 for what is no house number, as 5th is not. */
static size_t count_number_terms(const char *word) {
    size_t digits = strspn(word, "0123456789");
    if (digits == 0 || digits > MAX_HOUSE_DIGITS) {
        return 0;
    }
    const char *rest = word + digits;
    return *rest == '\0' ? 1 : g_ascii_isalpha(*rest) && rest[1] == '\0' ? 2 : 0;
}

char *terms_house_number(const struct terms *terms, const char *query, struct arena *arena,
                         struct terms *street) {
    g_autofree char *spaced = g_strstrip(g_strdelimit(g_strdup(query), ",", ' '));
    g_auto(GStrv) words = g_strsplit(spaced, " ", -1);
    if (words[0] == NULL || terms->count == MAX_TERMS) {
        return NULL;
    }
    bool is_first = count_number_terms(words[0]) > 0;
    const char *number = words[is_first ? 0 : g_strv_length(words) - 1];
    size_t count = count_number_terms(number);
    if (count == 0 || count >= terms->count) {
        return NULL;
    }
    *street = terms_without(terms, is_first ? 0 : terms->count - count, count);
    return arena_text(arena, number);
}
