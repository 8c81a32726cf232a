/* What a process has learnt of the index, and the cells that it has read at one moment. */
#pragma once

#include "common/base/arena.h"
#include "common/clients/redis/redis.h"
#include "common/flagfall/geoindex/hints.h"
#include "domain/tracking/car.h"

/* For any thread. It learns how dense each area is, so keep one for as long as the process runs. */
typedef struct geoindex_reader {
    struct redis *redis;
    struct hints hints;
} GeoindexReader;

/* Borrows `redis`. */
struct geoindex_reader *geoindex_reader_new(struct redis *redis);
void geoindex_reader_free(struct geoindex_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeoindexReader, geoindex_reader_free)

/* The index at one moment, for one thread. It keeps what it has read, so nearby searches share reads. */
typedef struct geoindex_view {
    struct geoindex_reader *reader;
    int64_t now_ms;
    struct arena arena;
    GPtrArray *batches;    /* They own what the listings point to. */
    GHashTable *cells;     /* Of contents, by cell. */
    GHashTable *bests;     /* Of struct best_record, by driver id. */
    size_t revisions;      /* How often one of those has been replaced by a better one. */
    struct failure outage; /* Why some cell is away, if one is. */
} GeoindexView;

struct geoindex_view *geoindex_view_new(struct geoindex_reader *reader, int64_t now_ms);
void geoindex_view_free(struct geoindex_view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeoindexView, geoindex_view_free)

/* A record as Redis gave it. Most are too far away to matter, and are never unpacked. */
struct cell_listing {
    struct point position;
    const redisReply *field, *value;
    struct best_record *best; /* Its driver's. NULL until it has been unpacked. */
};

struct cell_contents {
    cell_id cell;
    bool split;
    bool is_away; /* Its part of a cluster did not answer, so it only seems empty. */
    size_t count;
    struct cell_listing *listings;
};

/* NULL if the cell has not been read. */
const struct cell_contents *geoindex_view_cell(const struct geoindex_view *view, cell_id cell);
/* Reads, in one round trip, those of the cells that it has not read yet. A cluster's failure leaves cells
 * away, and does not fail this. */
MUST_USE enum err geoindex_view_read(struct geoindex_view *view, const cell_id *cells, size_t count);
/* NULL if the view has come across a better record of that driver. */
const struct car *geoindex_view_car(struct geoindex_view *view, struct cell_listing *listing);
