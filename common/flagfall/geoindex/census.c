#include "common/flagfall/geoindex/census.h"

/* Far enough apart that a cell on the edge does not send its cars up and down. */
enum { CROWDED_ABOVE = 48, ROOMY_BELOW = 32 };
enum { DISTRICT_LEVEL = FINEST_LEVEL - LEVEL_STEP }; /* Of the smallest. */

void census_init(struct census *census) {
    *census = (struct census){
        .districts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .writers = 1,
    };
}

void census_clear(struct census *census) {
    g_clear_pointer(&census->districts, g_hash_table_unref);
}

static struct district *enter(struct census *census, cell_id inside, int level) {
    if (level < COARSEST_LEVEL) {
        return NULL;
    }
    cell_id cell = cell_ancestor(inside, level);
    struct district *district = g_hash_table_lookup(census->districts, &cell);
    if (district == NULL) {
        district = g_new0(struct district, 1);
        district->cell = cell;
        g_hash_table_insert(census->districts, &district->cell, district);
    }
    district->cars++;
    district->parent = enter(census, inside, level - LEVEL_STEP);
    return district;
}

void census_leave(struct census *census, struct district *from) {
    while (from != NULL) {
        struct district *parent = from->parent;
        if (--from->cars == 0) {
            g_hash_table_remove(census->districts, &from->cell);
        }
        from = parent;
    }
}

bool census_same_district(cell_id cell, cell_id other) {
    return cell_ancestor(cell, DISTRICT_LEVEL) == cell_ancestor(other, DISTRICT_LEVEL);
}

struct district *census_move(struct census *census, struct district *from, cell_id cell) {
    struct district *to = enter(census, cell, DISTRICT_LEVEL);
    census_leave(census, from);
    return to;
}

struct district *census_lowest_crowded(const struct census *census, struct district *district) {
    struct district *lowest = NULL;
    for (; district != NULL; district = district->parent) {
        /* Drivers reach gateways at random, so each neighbour seen here stands for one at every gateway. */
        int64_t crowd = 1 + (district->cars - 1) * census->writers;
        district->crowded = district->crowded ? crowd >= ROOMY_BELOW : crowd > CROWDED_ABOVE;
        if (!district->crowded) {
            lowest = NULL;
        } else if (lowest == NULL) {
            lowest = district;
        }
    }
    return lowest;
}

void census_forget_marks(struct census *census) {
    GHashTableIter districts;
    g_hash_table_iter_init(&districts, census->districts);
    for (void *district; g_hash_table_iter_next(&districts, NULL, &district);) {
        ((struct district *)district)->marked_ms = 0;
    }
}
