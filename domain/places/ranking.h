/* How well a place answers a search. */
#pragma once

#include "domain/places/terms.h"

enum place_kind { PLACE_OWN, PLACE_MAJOR, PLACE_NAMED, PLACE_STREET, PLACE_HOUSE, PLACE_JUNCTION };

struct candidate {
    enum place_kind kind;
    const char *words, *context; /* Folded, with a space between words. */
    double distance_m;
};

/* The least is the best, and a typo costs about 1. It is INFINITY for a place that should not be shown. */
double place_cost(const struct terms *terms, const struct candidate *place);
