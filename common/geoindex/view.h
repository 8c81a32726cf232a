/* The cells that a view has read, for search.c. */
#pragma once

#include "common/base/arena.h"
#include "common/geoindex/layout.h"
#include "common/geoindex/search.h"

/* A driver's best record so far. */
struct sighting {
    struct car car;
    cell_id cell; /* Where it was read. Any other cell that lists it had an outranked record. */
};

struct cell_contents {
    cell_id cell;
    bool split;
    size_t count;
    struct sighting *sightings[];
};

struct geoindex_view {
    struct redis *redis;
    int64_t now_ms;
    struct arena arena;
    GHashTable *cells;     /* Of contents, by cell. */
    GHashTable *sightings; /* By driver id. */
    size_t revisions;      /* How often a sighting has been replaced by a better one. */
};

/* NULL if the cell has not been read. */
const struct cell_contents *view_cell(const struct geoindex_view *view, cell_id cell);
/* Reads, in one round trip, those of the cells that it has not read yet. */
MUST_USE enum err view_read(struct geoindex_view *view, const cell_id *cells, size_t count);
