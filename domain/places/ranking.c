#include "domain/places/ranking.h"

#include <math.h>
#include <string.h>

enum { MAX_WORDS = 24, SMALL_WORD = 3 };

static const double likeness_costs[] = {
    [LIKE_SAME] = 0, [LIKE_SYNONYM] = 0.1, [LIKE_START] = 0.5, [LIKE_TYPO] = 1.2, [LIKE_SIMILAR] = 2,
};
static const double kind_costs[] = {
    [PLACE_OWN] = -1.5,    [PLACE_MAJOR] = -0.6, [PLACE_NAMED] = 0,
    [PLACE_STREET] = -0.2, [PLACE_HOUSE] = -0.2, [PLACE_JUNCTION] = 0.3,
};
static const double IN_CONTEXT = 0.9, STRAY_TERM = 3, UNTYPED_WORD = 0.3, UNTYPED_SMALL_WORD = 0.1,
                    OUT_OF_ORDER = 0.25;
/* So a place 15 km away needs one typo fewer than one at the door. */
static const double DISTANCE_WEIGHT = 0.35, NEARBY_M = 500;

struct pairing {
    char **words;
    size_t word_count;
    int term_of[MAX_WORDS]; /* -1 for a word that was not typed. */
    bool is_paired[MAX_TERMS];
};

static double pair_term(struct pairing *pairing, const struct term *term, int index, enum likeness likeness) {
    for (size_t word = 0; word < pairing->word_count && !pairing->is_paired[index]; word++) {
        if (pairing->term_of[word] < 0 && term_likeness(term, pairing->words[word]) == likeness) {
            pairing->term_of[word] = index;
            pairing->is_paired[index] = true;
            return likeness_costs[likeness];
        }
    }
    return 0;
}

/* Each term takes one word of the name, and the closest pairs are made first. */
static double pair(struct pairing *pairing, const struct terms *terms) {
    double cost = 0;
    memset(pairing->term_of, -1, sizeof pairing->term_of);
    for (enum likeness likeness = LIKE_SAME; likeness < LIKE_NOTHING; likeness++) {
        for (size_t i = 0; i < terms->count; i++) {
            cost += pair_term(pairing, &terms->items[i], (int)i, likeness);
        }
    }
    return cost;
}

static bool is_small(const char *word) {
    return !g_ascii_isdigit(*word) && g_utf8_strlen(word, -1) <= SMALL_WORD;
}

static size_t count_paired(const struct pairing *pairing, size_t from, size_t to) {
    size_t count = 0;
    for (size_t word = from; word < to; word++) {
        count += pairing->term_of[word] >= 0;
    }
    return count;
}

/* Or a street's name alone would list all of its houses and junctions. */
static bool is_asked_for(const struct pairing *pairing, enum place_kind kind) {
    size_t all = pairing->word_count;
    if (kind == PLACE_HOUSE) {
        return count_paired(pairing, 0, MIN(1, all)) > 0 && count_paired(pairing, 1, all) > 0;
    }
    for (size_t word = 0; word < all && kind == PLACE_JUNCTION; word++) {
        if (strcmp(pairing->words[word], "&") == 0) {
            return count_paired(pairing, 0, word) > 0 && count_paired(pairing, word + 1, all) > 0;
        }
    }
    return count_paired(pairing, 0, all) > 0;
}

static double cost_of_name(const struct pairing *pairing, bool *is_whole) {
    double cost = 0;
    int last_term = -1;
    bool is_in_order = pairing->term_of[0] >= 0;
    *is_whole = true;
    for (size_t word = 0; word < pairing->word_count; word++) {
        if (pairing->term_of[word] >= 0) {
            is_in_order &= pairing->term_of[word] > last_term;
            last_term = pairing->term_of[word];
        } else {
            cost += is_small(pairing->words[word]) ? UNTYPED_SMALL_WORD : UNTYPED_WORD;
            *is_whole &= is_small(pairing->words[word]);
        }
    }
    return cost + (is_in_order ? 0 : OUT_OF_ORDER);
}

/* A word too many is forgiven only beside a whole name: "Nowhere Road" must not find Mill Road. */
static double cost_of_unpaired(const struct term *term, char *const *context, bool name_is_whole) {
    enum likeness best = LIKE_NOTHING;
    for (char *const *word = context; *word != NULL; word++) {
        enum likeness likeness = term_likeness(term, *word);
        best = MIN(best, likeness);
    }
    if (best != LIKE_NOTHING) {
        return IN_CONTEXT + likeness_costs[best];
    }
    return name_is_whole || is_small(term->spellings[0].word) ? STRAY_TERM : INFINITY;
}

double place_cost(const struct terms *terms, const struct candidate *place) {
    g_auto(GStrv) words = g_strsplit(place->words, " ", MAX_WORDS);
    g_auto(GStrv) context = g_strsplit(place->context, " ", -1);
    struct pairing pairing = {.words = words, .word_count = g_strv_length(words)};
    double cost = pair(&pairing, terms);
    if (!is_asked_for(&pairing, place->kind)) {
        return INFINITY;
    }
    bool name_is_whole = false;
    cost += cost_of_name(&pairing, &name_is_whole);
    for (size_t i = 0; i < terms->count; i++) {
        cost += pairing.is_paired[i] ? 0 : cost_of_unpaired(&terms->items[i], context, name_is_whole);
    }
    return cost + kind_costs[place->kind] + DISTANCE_WEIGHT * log1p(place->distance_m / NEARBY_M);
}
