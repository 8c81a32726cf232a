/* A cell's hash in Redis, as fields and values in turn, through a search that finds it in every cell. */
#include "common/flagfall/geoindex/layout.h"
#include "common/flagfall/geoindex/search.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/redis_stand_in.h"

enum { MOST_HITS = 3 };

/* What was read is written back the same, but for flags that mean nothing and a drop-off that is unset. */
static void assert_round_trip(const redisReply *field, const redisReply *value) {
    if (record_in(field->len, value->str, value->len) == NULL) {
        return;
    }
    struct car car, again;
    record_read(field->str, field->len, value->str, &car);
    g_assert(strnlen(car.driver_id, SUBJECT_SIZE) < SUBJECT_SIZE);
    struct record_name name;
    record_name_of(&car, &name);
    struct record record = record_of(&car);
    g_assert_cmpmem(&record, offsetof(struct record, dropoff), value->str, offsetof(struct record, dropoff));
    if (*car.driver_id != '\0') {
        g_assert_nonnull(record_in(record_name_size(&name), (char *)&record, sizeof record));
        record_read((char *)&name, record_name_size(&name), (char *)&record, &again);
        g_assert_cmpstr(again.driver_id, ==, car.driver_id);
        struct record rewritten = record_of(&again);
        g_assert_cmpmem(&rewritten, sizeof rewritten, &record, sizeof record);
    }
}

static bool is_available(const struct car *car, G_GNUC_UNUSED void *context) {
    return car_is_available(car, FUZZ_NOW_MS);
}

static void search(void) {
    g_autoptr(GeoindexReader) reader = geoindex_reader_new(NULL);
    g_autoptr(GeoindexView) view = geoindex_view_new(reader, FUZZ_NOW_MS);
    struct geoindex_query query = {{48, 11}, .radius_m = 200, .limit = MOST_HITS, .accepts = is_available};
    struct geoindex_hit hits[MOST_HITS];
    size_t count = 0;
    g_assert(geoindex_nearest(view, &query, hits, &count) == ERR_OK && count <= MOST_HITS);
    for (size_t i = 0; i < count; i++) {
        g_assert(is_available(hits[i].car, NULL));
        g_assert(point_distance_m(query.center, hits[i].car->position) <= query.radius_m);
        for (size_t nearer = 0; nearer < i; nearer++) {
            g_assert(hits[nearer].distance_m <= hits[i].distance_m);
            g_assert_cmpstr(hits[nearer].car->driver_id, !=, hits[i].car->driver_id);
        }
    }
}

void fuzz(const uint8_t *bytes, size_t size) {
    g_auto(Arena) arena = {0};
    const redisReply *hash = redis_will_answer(&arena, bytes, size);
    for (size_t i = 0; i + 1 < hash->elements; i += 2) {
        assert_round_trip(hash->element[i], hash->element[i + 1]);
    }
    search();
}
