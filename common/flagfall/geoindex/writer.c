/* Callers only queue changes. Each flush applies them to the writer's own copy of its cars, and then brings
 * Redis up to that copy. So an outage queues nothing, and an index that was lost refills in one flush.
 *
 * A record has no expiry of its own, which would double what a write costs Redis. Readers pass over one that
 * is CAR_FORGOTTEN_AFTER_MS old. Its memory goes with its cell, which expires unless somebody writes there,
 * and whoever does write there prunes it from time to time. */
#include "common/flagfall/geoindex/writer.h"

#include "common/base/clock.h"
#include "common/base/lock.h"
#include "common/flagfall/geoindex/annex.h"
#include "common/flagfall/geoindex/census.h"
#include "common/flagfall/geoindex/feeding.h"

#include <assert.h>

enum {
    MARK_EVERY_MS = 8000,
    RENEW_EVERY_MS = 2 * MARK_EVERY_MS,
    /* Of a cell, and of its mark. It outlasts every car in the cell or below it. */
    CELL_TTL_MS = CAR_FORGOTTEN_AFTER_MS + RENEW_EVERY_MS,
    SWEEP_EVERY_MS = 5000,
    STILL_FEEDING_EVERY_MS = 1000,
    CARS_PER_BATCH = 2000, /* A few milliseconds of Redis's time. */
};

struct change {
    struct record_name name;
    struct record record;
    GByteArray *long_value; /* The record and its annex. NULL if it has none. */
    bool removes;
};

struct entry {
    struct record_name name; /* First, so that an entry is its own key. */
    struct record record;
    GByteArray *long_value;
    cell_id finest_cell;
    cell_id stored_in;   /* 0 until it has been sent. */
    int64_t renew_at_ms; /* When it next puts off that cell's expiry, by the steady clock. */
    struct district *district;
    unsigned writes; /* From a start of its own, so that the fleet does not prune all at once. */
    bool unsent, removed;
};

/* A record to delete, because its car has left that cell. */
struct leftover {
    struct record_name name;
    cell_id cell;
    int64_t left_ms;
};

/* A cell to prune, and the command in the batch that reads it. */
struct reading {
    cell_id cell;
    size_t index;
};

struct geoindex_writer {
    struct redis *redis;
    char id[UUID_SIZE];

    pthread_mutex_t mutex;
    GArray *changes;

    /* The rest belongs to the thread that flushes. */
    GArray *applying; /* Trades places with `changes`. */
    GHashTable *entries;
    GPtrArray *unsent; /* Of entries. */
    GArray *leftovers; /* Oldest first. Between flushes, those of batches that failed. */
    GArray *readings;  /* Of the batch in hand. */
    struct census census;
    int64_t fed_since_ms; /* As Redis last had it. Any other value there means that records were lost. */
    int64_t swept_ms;
};

static guint name_hash(const void *key) {
    const struct record_name *name = key;
    return driver_id_hash(name->driver_id) + name->epoch;
}

static gboolean name_equal(const void *a, const void *b) {
    const struct record_name *left = a, *right = b;
    return left->epoch == right->epoch && left->polls == right->polls &&
           strcmp(left->driver_id, right->driver_id) == 0;
}

static void change_clear(void *change) {
    g_clear_pointer(&((struct change *)change)->long_value, g_byte_array_unref);
}

static void entry_free(void *entry) {
    g_clear_pointer(&((struct entry *)entry)->long_value, g_byte_array_unref);
    g_free(entry);
}

struct geoindex_writer *geoindex_writer_new(struct redis *redis) {
    struct geoindex_writer *writer = g_new(struct geoindex_writer, 1);
    *writer = (struct geoindex_writer){
        .redis = redis,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changes = g_array_new(false, false, sizeof(struct change)),
        .applying = g_array_new(false, false, sizeof(struct change)),
        .entries = g_hash_table_new_full(name_hash, name_equal, entry_free, NULL),
        .unsent = g_ptr_array_new(),
        .leftovers = g_array_new(false, false, sizeof(struct leftover)),
        .readings = g_array_new(false, false, sizeof(struct reading)),
    };
    g_array_set_clear_func(writer->changes, change_clear);
    g_array_set_clear_func(writer->applying, change_clear);
    uuid_make(writer->id);
    census_init(&writer->census);
    return writer;
}

void geoindex_writer_free(struct geoindex_writer *writer) {
    if (writer == NULL) {
        return;
    }
    g_array_unref(writer->changes);
    g_array_unref(writer->applying);
    g_hash_table_unref(writer->entries);
    g_ptr_array_unref(writer->unsent);
    g_array_unref(writer->leftovers);
    g_array_unref(writer->readings);
    census_clear(&writer->census);
    g_free(writer);
}

static void queue_change(struct geoindex_writer *writer, const struct car *car, bool removes) {
    struct change change = {.record = record_of(car), .long_value = annex_of(car), .removes = removes};
    if (change.long_value != NULL) {
        g_byte_array_prepend(change.long_value, (const uint8_t *)&change.record, record_size(&change.record));
    }
    record_name_of(car, &change.name);
    LOCKED(&writer->mutex);
    g_array_append_val(writer->changes, change);
}

void geoindex_put(struct geoindex_writer *writer, const struct car *car) {
    queue_change(writer, car, false);
}

void geoindex_remove(struct geoindex_writer *writer, const struct car *car) {
    queue_change(writer, car, true);
}

/* The writer's own copy */

static void mark_unsent(struct geoindex_writer *writer, struct entry *entry) {
    if (!entry->unsent) {
        entry->unsent = true;
        g_ptr_array_add(writer->unsent, entry);
    }
}

static void apply_change(struct geoindex_writer *writer, struct change *change) {
    struct entry *entry = g_hash_table_lookup(writer->entries, &change->name);
    if (entry == NULL && change->removes) {
        return;
    }
    if (entry == NULL) {
        entry = g_new0(struct entry, 1);
        entry->name = change->name;
        entry->writes = name_hash(&entry->name);
        g_hash_table_add(writer->entries, entry);
    }
    entry->removed = change->removes;
    if (!change->removes) {
        entry->record = change->record;
        g_clear_pointer(&entry->long_value, g_byte_array_unref);
        entry->long_value = g_steal_pointer(&change->long_value);
        cell_id cell = cell_at(record_position(&entry->record), FINEST_LEVEL);
        if (entry->district == NULL || !census_same_district(cell, entry->finest_cell)) {
            entry->district = census_move(&writer->census, entry->district, cell);
        }
        entry->finest_cell = cell;
    }
    mark_unsent(writer, entry);
}

static void apply_changes(struct geoindex_writer *writer) {
    GArray *changes;
    {
        LOCKED(&writer->mutex);
        changes = writer->changes;
        writer->changes = writer->applying;
    }
    for (size_t i = 0; i < changes->len; i++) {
        apply_change(writer, &g_array_index(changes, struct change, i));
    }
    writer->applying = g_array_set_size(changes, 0);
}

static int64_t life_left_ms(const struct entry *entry, int64_t now_ms) {
    return CAR_FORGOTTEN_AFTER_MS - MAX(now_ms - entry->record.seen_ms, 0);
}

/* Forgets the cars that readers have forgotten. Removed ones go this way too. It deletes no record, since a
 * driver who polls may be writing the same one through another gateway. */
static void sweep(struct geoindex_writer *writer, int64_t now_ms) {
    g_ptr_array_set_size(writer->unsent, 0);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, writer->entries);
    for (void *key; g_hash_table_iter_next(&entries, &key, NULL);) {
        struct entry *entry = key;
        if (life_left_ms(entry, now_ms) <= 0 || (entry->removed && entry->stored_in == 0)) {
            census_leave(&writer->census, entry->district);
            g_hash_table_iter_remove(&entries);
        } else if (entry->unsent) {
            g_ptr_array_add(writer->unsent, entry);
        }
    }
    guint expired = 0;
    while (expired < writer->leftovers->len &&
           now_ms - g_array_index(writer->leftovers, struct leftover, expired).left_ms >
               CAR_FORGOTTEN_AFTER_MS) {
        expired++;
    }
    g_array_remove_range(writer->leftovers, 0, expired);
    writer->swept_ms = now_ms;
}

static void mark_all_unsent(struct geoindex_writer *writer) {
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, writer->entries);
    for (void *entry; g_hash_table_iter_next(&entries, &entry, NULL);) {
        ((struct entry *)entry)->renew_at_ms = 0;
        mark_unsent(writer, entry);
    }
    census_forget_marks(&writer->census);
}

/* Redis's copy */

static void add_renewal(struct redis_batch *batch, const char *key) {
    static_assert(CELL_TTL_MS == 46000, "it is written out, because formatting it would cost each write");
    redis_batch_add_argv(batch, 3, (const char *[]){"PEXPIRE", key, "46000"}, (size_t[]){7, strlen(key), 5});
}

static void add_reading(struct geoindex_writer *writer, struct redis_batch *batch, cell_id cell,
                        const char *key) {
    struct reading reading = {cell, redis_batch_size(batch)};
    g_array_append_val(writer->readings, reading);
    redis_batch_add_argv(batch, 2, (const char *[]){"HGETALL", key}, (size_t[]){7, strlen(key)});
}

/* A mark keeps its cell alive, perhaps with no car there to prune it. */
static void add_marks(struct geoindex_writer *writer, struct redis_batch *batch, struct district *district,
                      int64_t now_ms) {
    for (; district != NULL; district = district->parent) {
        if (llabs(now_ms - district->marked_ms) >= MARK_EVERY_MS) {
            char key[CELL_KEY_SIZE];
            cell_key(district->cell, redis_is_sharded(writer->redis), key);
            redis_batch_add(batch, "HSETEX %s PX %d FIELDS 1 " SPLIT_FIELD " %s", key, CELL_TTL_MS, "");
            add_renewal(batch, key);
            add_reading(writer, batch, district->cell, key);
            district->marked_ms = now_ms;
        }
    }
}

static void add_record(struct geoindex_writer *writer, struct redis_batch *batch, struct entry *entry,
                       cell_id home, int64_t steady_ms) {
    const GByteArray *value = entry->long_value != NULL
                                  ? entry->long_value
                                  : &(GByteArray){(uint8_t *)&entry->record, record_size(&entry->record)};
    char key[CELL_KEY_SIZE];
    cell_key(home, redis_is_sharded(writer->redis), key);
    const char *arguments[] = {"HSET", key, (const char *)&entry->name, (const char *)value->data};
    const size_t sizes[] = {4, strlen(key), record_name_size(&entry->name), value->len};
    redis_batch_add_argv(batch, G_N_ELEMENTS(arguments), arguments, sizes);
    if (home != entry->stored_in || steady_ms >= entry->renew_at_ms) {
        add_renewal(batch, key);
        /* Each car has a beat of its own, so that the fleet does not renew all at once. */
        entry->renew_at_ms =
            steady_ms + RENEW_EVERY_MS - (steady_ms + name_hash(&entry->name)) % RENEW_EVERY_MS;
    }
    if (++entry->writes % GEOINDEX_WRITES_PER_PRUNING == 0) {
        add_reading(writer, batch, home, key);
    }
}

static void add_entry(struct geoindex_writer *writer, struct redis_batch *batch, struct entry *entry,
                      int64_t now_ms, int64_t steady_ms) {
    cell_id home = 0;
    if (!entry->removed && life_left_ms(entry, now_ms) > 0) {
        struct district *above = census_lowest_crowded(&writer->census, entry->district);
        int level = above == NULL ? COARSEST_LEVEL : cell_level(above->cell) + LEVEL_STEP;
        home = cell_ancestor(entry->finest_cell, level);
        add_marks(writer, batch, above, now_ms);
        add_record(writer, batch, entry, home, steady_ms);
    }
    if (entry->stored_in != 0 && entry->stored_in != home) {
        struct leftover leftover = {.name = entry->name, .cell = entry->stored_in, .left_ms = now_ms};
        g_array_append_val(writer->leftovers, leftover);
    }
    entry->stored_in = home;
    entry->unsent = false;
}

/* Runs the batch, with the leftovers from `first` on at its end. They stay unless it succeeds. */
static enum err send_with_leftovers(struct geoindex_writer *writer, struct redis_batch *batch, guint first) {
    for (guint i = first; i < writer->leftovers->len; i++) {
        const struct leftover *leftover = &g_array_index(writer->leftovers, struct leftover, i);
        char key[CELL_KEY_SIZE];
        cell_key(leftover->cell, redis_is_sharded(writer->redis), key);
        const char *arguments[] = {"HDEL", key, (const char *)&leftover->name};
        const size_t sizes[] = {4, strlen(key), record_name_size(&leftover->name)};
        redis_batch_add_argv(batch, G_N_ELEMENTS(arguments), arguments, sizes);
    }
    TRY(redis_run(writer->redis, batch));
    g_array_set_size(writer->leftovers, first);
    return ERR_OK;
}

/* Deletes the forgotten records that the batch has read. A car that comes back between the two round trips
 * is missing until its next ping. */
static enum err prune(struct geoindex_writer *writer, const struct redis_batch *batch, int64_t now_ms) {
    g_autoptr(RedisBatch) deletions = redis_batch_new();
    for (size_t i = 0; i < writer->readings->len; i++) {
        const struct reading *reading = &g_array_index(writer->readings, struct reading, i);
        const redisReply *hash = redis_batch_reply(batch, reading->index);
        for (size_t at = 0; at + 1 < hash->elements; at += 2) {
            const redisReply *field = hash->element[at], *value = hash->element[at + 1];
            const struct record *record = record_in(field->len, value->str, value->len);
            if (record != NULL && record->seen_ms <= now_ms - CAR_FORGOTTEN_AFTER_MS) {
                char key[CELL_KEY_SIZE];
                cell_key(reading->cell, redis_is_sharded(writer->redis), key);
                redis_batch_add(deletions, "HDEL %s %b", key, field->str, field->len);
            }
        }
    }
    return redis_run(writer->redis, deletions);
}

/* A big fleet is not in the processor's cache, so it asks ahead for what the next ones will need. */
static struct entry *take_unsent(GPtrArray *unsent) {
    enum { AHEAD = 4 };
    if (unsent->len > 2 * AHEAD) {
        const struct entry *soon = unsent->pdata[unsent->len - AHEAD];
        const struct entry *later = unsent->pdata[unsent->len - 2 * AHEAD];
        __builtin_prefetch(soon->district);
        __builtin_prefetch(&later->name);
        __builtin_prefetch(&later->record);
        __builtin_prefetch(&later->district);
    }
    return g_ptr_array_steal_index_fast(unsent, unsent->len - 1);
}

/* A car enters its new cell before it leaves the old one. */
static enum err send_batch(struct geoindex_writer *writer, int64_t now_ms) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    guint earlier_leftovers = writer->leftovers->len;
    int64_t steady_ms = clock_steady_ms();
    g_array_set_size(writer->readings, 0);
    for (size_t i = 0; i < CARS_PER_BATCH && writer->unsent->len > 0; i++) {
        add_entry(writer, batch, take_unsent(writer->unsent), now_ms, steady_ms);
    }
    TRY(send_with_leftovers(writer, batch, earlier_leftovers));
    return prune(writer, batch, now_ms);
}

/* Starts to mend whatever Redis has lost, or a failed batch has left undone. The deletions go first, since a
 * car may be back in that cell by now. */
static enum err check_in(struct geoindex_writer *writer, int64_t now_ms) {
    struct feeding feeding;
    TRY(feeding_renew(writer->redis, writer->id, now_ms, &feeding));
    if (feeding.began_now || feeding.since_ms != writer->fed_since_ms) {
        mark_all_unsent(writer);
    }
    writer->fed_since_ms = feeding.since_ms;
    writer->census.writers = feeding.writers;
    g_autoptr(RedisBatch) batch = redis_batch_new();
    return send_with_leftovers(writer, batch, 0);
}

/* If the index came to look unfed during a long flush, the next would send everything, and be long too. */
static enum err keep_feeding(struct geoindex_writer *writer, int64_t now_ms, int64_t *renewed_ms) {
    if (clock_steady_ms() - *renewed_ms < STILL_FEEDING_EVERY_MS) {
        return ERR_OK;
    }
    *renewed_ms = clock_steady_ms();
    struct feeding feeding;
    TRY(feeding_renew(writer->redis, writer->id, now_ms, &feeding));
    if (feeding.began_now) {
        writer->fed_since_ms = 0;
    }
    return ERR_OK;
}

enum err geoindex_flush(struct geoindex_writer *writer, int64_t now_ms) {
    apply_changes(writer);
    if (llabs(now_ms - writer->swept_ms) >= SWEEP_EVERY_MS) {
        sweep(writer, now_ms);
    }
    /* A failure stops nothing: while one shard of a cluster is away, the others take their part. */
    struct failure failure = failure_capture(check_in(writer, now_ms));
    int64_t began_ms = clock_steady_ms(), renewed_ms = began_ms;
    while (writer->unsent->len > 0) {
        enum err err = send_batch(writer, now_ms);
        if (err == ERR_OK && failure.err == ERR_OK) {
            err = keep_feeding(writer, now_ms + clock_steady_ms() - began_ms, &renewed_ms);
        }
        if (err != ERR_OK) {
            failure = failure_capture(err);
        }
    }
    if (failure.err != ERR_OK) {
        writer->fed_since_ms = 0; /* Nobody knows what ran, so the next check-in has everything sent. */
    }
    return failure_raise(&failure);
}
