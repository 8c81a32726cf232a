/* One writer's count of its cars in each cell that can be split, which decides the level that they go to. */
#pragma once

#include "common/flagfall/geoindex/layout.h"

#include <glib.h>

struct district {
    cell_id cell;
    struct district *parent; /* NULL at the coarsest level. */
    int64_t cars;
    bool crowded;
    int64_t marked_ms; /* When the writer last sent its SPLIT_FIELD. */
};

struct census {
    GHashTable *districts; /* By cell. */
    int64_t writers;       /* How many gateways share the fleet. */
};

void census_init(struct census *census);
void census_clear(struct census *census);

/* Whether a car that goes from one to the other is still counted in the right place. */
bool census_same_district(cell_id cell, cell_id other);
/* Counts a car in `cell`, which is of the finest level, and no longer in `from`, which may be NULL. Returns
 * the smallest district around it, which lasts until the car moves or leaves. */
struct district *census_move(struct census *census, struct district *from, cell_id cell);
void census_leave(struct census *census, struct district *from);

/* The smallest district above a car that is crowded, along with all of its ancestors. NULL if the car belongs
 * at the coarsest level. */
struct district *census_lowest_crowded(const struct census *census, struct district *district);

/* Makes every district's mark due again. */
void census_forget_marks(struct census *census);
