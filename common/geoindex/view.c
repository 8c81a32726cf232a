#include "common/geoindex/view.h"

#include <assert.h>

struct geoindex_view *geoindex_view_new(struct redis *redis, int64_t now_ms) {
    struct geoindex_view *view = g_new(struct geoindex_view, 1);
    *view = (struct geoindex_view){
        .redis = redis,
        .now_ms = now_ms,
        .cells = g_hash_table_new(g_int64_hash, g_int64_equal),
        .sightings = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return view;
}

void geoindex_view_free(struct geoindex_view *view) {
    if (view == NULL) {
        return;
    }
    g_hash_table_unref(view->cells);
    g_hash_table_unref(view->sightings);
    arena_clear(&view->arena);
    g_free(view);
}

const struct cell_contents *view_cell(const struct geoindex_view *view, cell_id cell) {
    return g_hash_table_lookup(view->cells, &cell);
}

static bool outranks(const struct car *car, const struct car *other) {
    return car->epoch != other->epoch ? car->epoch > other->epoch : car->seen_ms > other->seen_ms;
}

static_assert(offsetof(struct sighting, car.driver_id) == 0, "a sighting is its own key");

static void add_car(struct geoindex_view *view, struct cell_contents *contents, const struct car *car) {
    struct sighting *sighting = g_hash_table_lookup(view->sightings, car->driver_id);
    if (sighting == NULL) {
        sighting = arena_array(&view->arena, struct sighting, 1);
        sighting->car = *car;
        g_hash_table_add(view->sightings, sighting);
    } else if (outranks(car, &sighting->car)) {
        sighting->car = *car;
        view->revisions++;
    } else {
        return;
    }
    if (sighting->cell != contents->cell) {
        sighting->cell = contents->cell;
        contents->sightings[contents->count++] = sighting;
    }
}

static void add_cell(struct geoindex_view *view, cell_id cell, const redisReply *hash) {
    struct cell_contents *contents =
        arena_alloc(&view->arena, sizeof *contents + hash->elements / 2 * sizeof *contents->sightings);
    contents->cell = cell;
    for (size_t i = 0; i + 1 < hash->elements; i += 2) {
        const redisReply *field = hash->element[i], *value = hash->element[i + 1];
        struct car car;
        if (!record_read(field->str, field->len, value->str, value->len, &car)) {
            contents->split = contents->split || strcmp(field->str, SPLIT_FIELD) == 0;
        } else if (car.seen_ms > view->now_ms - CAR_FORGOTTEN_AFTER_MS) {
            add_car(view, contents, &car);
        }
    }
    g_hash_table_add(view->cells, contents); /* It begins with the cell. */
}

enum err view_read(struct geoindex_view *view, const cell_id *cells, size_t count) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (size_t i = 0; i < count; i++) {
        if (view_cell(view, cells[i]) == NULL) {
            char key[CELL_KEY_SIZE];
            cell_key(cells[i], key);
            redis_batch_add_argv(batch, 2, (const char *[]){"HGETALL", key}, (size_t[]){7, strlen(key)});
        }
    }
    if (redis_batch_size(batch) == 0) {
        return ERR_OK;
    }
    TRY(redis_run(view->redis, batch));
    for (size_t i = 0, replies = 0; i < count; i++) {
        if (view_cell(view, cells[i]) == NULL) {
            add_cell(view, cells[i], redis_batch_reply(batch, replies++));
        }
    }
    return ERR_OK;
}

enum err geoindex_fed_since(struct redis *redis, int64_t *since_ms) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "GET " FED_SINCE_KEY);
    TRY(redis_run(redis, batch));
    const redisReply *reply = redis_batch_reply(batch, 0);
    *since_ms = reply->type == REDIS_REPLY_STRING ? g_ascii_strtoll(reply->str, NULL, 10) : 0;
    return ERR_OK;
}
