/* The words of a search for a place, and the words of the map that each may stand for. All are folded as
 * place_words() in the migration of places folds them. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_TERMS = 12 };

/* The closest first. */
enum likeness { LIKE_SAME, LIKE_SYNONYM, LIKE_START, LIKE_TYPO, LIKE_SIMILAR, LIKE_NOTHING };

struct spelling {
    const char *word;
    enum likeness likeness;
    int64_t uses; /* How many places have it. */
};

/* Its first spelling is the word as typed, even if no place has that. */
struct term {
    const struct spelling *spellings;
    size_t count;
};

struct terms {
    struct term items[MAX_TERMS];
    size_t count;
};

bool term_is_number(const struct term *term);
/* Whether it can be the & between a junction's streets. */
bool term_is_and(const struct term *term);
bool term_is_article(const struct term *term);
enum likeness term_likeness(const struct term *term, const char *word);
/* Whether any place may have it. */
bool term_is_known(const struct term *term);
/* Whether forgiving typos would widen the search for them. */
bool terms_may_hide_typo(const struct terms *terms);
struct terms terms_without(const struct terms *terms, size_t first, size_t count);

/* A tsquery for the places that have every term. Unless it is `forgiving`, a word that the map has is taken
 * at face value. */
char *terms_pattern(const struct terms *terms, bool forgiving, struct arena *arena);
/* Whether that pattern may match thousands of places. */
bool terms_are_common(const struct terms *terms, bool forgiving);

/* The house number that a query begins or ends with, such as 12b, or NULL. `street` gets the other terms. */
char *terms_house_number(const struct terms *terms, const char *query, struct arena *arena,
                         struct terms *street);
