#include "common/flagfall/geoindex/view.h"

#include "common/flagfall/geoindex/annex.h"
#include "common/flagfall/geoindex/layout.h"

#include <assert.h>

/* A driver's best record so far. */
struct best_record {
    struct car car;
    const struct cell_listing *listing; /* Where it came from. */
};

struct geoindex_reader *geoindex_reader_new(struct redis *redis) {
    struct geoindex_reader *reader = g_new0(struct geoindex_reader, 1);
    reader->redis = redis;
    return reader;
}

void geoindex_reader_free(struct geoindex_reader *reader) {
    g_free(reader);
}

static void free_batch(void *batch) {
    redis_batch_free(batch);
}

struct geoindex_view *geoindex_view_new(struct geoindex_reader *reader, int64_t now_ms) {
    struct geoindex_view *view = g_new(struct geoindex_view, 1);
    *view = (struct geoindex_view){
        .reader = reader,
        .now_ms = now_ms,
        .batches = g_ptr_array_new_with_free_func(free_batch),
        .cells = g_hash_table_new(g_int64_hash, g_int64_equal),
        .bests = g_hash_table_new(driver_id_hash, g_str_equal),
    };
    return view;
}

void geoindex_view_free(struct geoindex_view *view) {
    if (view == NULL) {
        return;
    }
    g_ptr_array_unref(view->batches);
    g_hash_table_unref(view->cells);
    g_hash_table_unref(view->bests);
    arena_clear(&view->arena);
    g_free(view);
}

const struct cell_contents *geoindex_view_cell(const struct geoindex_view *view, cell_id cell) {
    return g_hash_table_lookup(view->cells, &cell);
}

/* A tracker stands in for the driver's app only once that has gone stale. */
static bool outranks(const struct car *car, const struct car *other) {
    if (car->is_tracker != other->is_tracker) {
        return car->is_tracker ? !car_is_fresh(other, car->seen_ms) : car_is_fresh(car, other->seen_ms);
    }
    return car->epoch != other->epoch ? car->epoch > other->epoch : car->seen_ms > other->seen_ms;
}

static_assert(offsetof(struct best_record, car.driver_id) == 0, "a record is its own key");

static void unpack(struct geoindex_view *view, struct cell_listing *listing) {
    struct best_record *unpacked = arena_array(&view->arena, struct best_record, 1);
    record_read(listing->field->str, listing->field->len, listing->value->str, &unpacked->car);
    size_t annex_at = record_size((const struct record *)listing->value->str);
    annex_read(listing->value->str + annex_at, listing->value->len - annex_at, &view->arena, &unpacked->car);
    unpacked->listing = listing;

    listing->best = g_hash_table_lookup(view->bests, unpacked);
    if (listing->best == NULL) {
        listing->best = unpacked;
        g_hash_table_add(view->bests, unpacked);
    } else if (outranks(&unpacked->car, &listing->best->car)) {
        *listing->best = *unpacked;
        view->revisions++;
    }
}

const struct car *geoindex_view_car(struct geoindex_view *view, struct cell_listing *listing) {
    if (listing->best == NULL) {
        unpack(view, listing);
    }
    return listing->best->listing == listing ? &listing->best->car : NULL;
}

static void add_cell(struct geoindex_view *view, cell_id cell, const redisReply *hash) {
    size_t elements = hash != NULL ? hash->elements : 0;
    struct cell_contents *contents = arena_array(&view->arena, struct cell_contents, 1);
    contents->cell = cell;
    contents->is_away = hash == NULL;
    contents->listings = arena_array(&view->arena, struct cell_listing, elements / 2);
    for (size_t i = 0; i + 1 < elements; i += 2) {
        const redisReply *field = hash->element[i], *value = hash->element[i + 1];
        const struct record *record = record_in(field->len, value->str, value->len);
        if (record == NULL) {
            contents->split = contents->split || strcmp(field->str, SPLIT_FIELD) == 0;
        } else if (record->seen_ms > view->now_ms - CAR_FORGOTTEN_AFTER_MS) {
            contents->listings[contents->count++] =
                (struct cell_listing){.position = record_position(record), .field = field, .value = value};
        }
    }
    g_hash_table_add(view->cells, contents); /* It begins with the cell. */
}

enum err geoindex_view_read(struct geoindex_view *view, const cell_id *cells, size_t count) {
    bool is_sharded = redis_is_sharded(view->reader->redis);
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (size_t i = 0; i < count; i++) {
        if (geoindex_view_cell(view, cells[i]) == NULL) {
            char key[CELL_KEY_SIZE];
            cell_key(cells[i], is_sharded, key);
            redis_batch_add_argv(batch, 2, (const char *[]){"HGETALL", key}, (size_t[]){7, strlen(key)});
        }
    }
    if (redis_batch_size(batch) == 0) {
        return ERR_OK;
    }
    enum err err = redis_run(view->reader->redis, batch);
    if (err != ERR_OK) {
        TRY(is_sharded ? ERR_OK : err);
        view->outage = failure_capture(err);
    }
    for (size_t i = 0, replies = 0; i < count; i++) {
        if (geoindex_view_cell(view, cells[i]) == NULL) {
            add_cell(view, cells[i], redis_batch_answer(batch, replies++));
        }
    }
    g_ptr_array_add(view->batches, g_steal_pointer(&batch));
    return ERR_OK;
}
