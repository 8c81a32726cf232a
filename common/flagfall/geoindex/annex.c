#include "common/flagfall/geoindex/annex.h"

#include "common/flagfall/geoindex/layout.h"
#include "domain/plan/plan.h"

/* A visit's tag is its kind. TAG_NOT_BEFORE belongs to the visit before it. */
enum tag { TAG_NOT_BEFORE = VISIT_DROP_OFF + 1, TAG_ROOM, TAG_FEATURE, TAG_RESERVATION, TAG_COUNT };

union item {
    struct record_point place;
    int64_t not_before_ms, plan_version;
    uint32_t feature;
    struct {
        struct record_point pickup;
        int64_t time_ms;
    } reservation;
};

static const uint8_t item_sizes[TAG_COUNT] = {
    [VISIT_PICKUP] = 8, [VISIT_STOP] = 8,  [VISIT_DROP_OFF] = 8,   [TAG_NOT_BEFORE] = 8,
    [TAG_ROOM] = 8,     [TAG_FEATURE] = 4, [TAG_RESERVATION] = 16,
};

static void add_item(GByteArray **annex, uint8_t tag, union item item) {
    *annex = *annex != NULL ? *annex : g_byte_array_new();
    g_byte_array_append(*annex, &tag, 1);
    g_byte_array_append(*annex, (const uint8_t *)&item, item_sizes[tag]);
}

GByteArray *annex_of(const struct car *car) {
    GByteArray *annex = NULL;
    for (size_t i = 0; i < car->visit_count; i++) {
        const struct car_visit *visit = &car->visits[i];
        add_item(&annex, (uint8_t)visit->kind, (union item){.place = record_point_of(visit->position)});
        if (visit->not_before_ms != 0) {
            add_item(&annex, TAG_NOT_BEFORE, (union item){.not_before_ms = visit->not_before_ms});
        }
    }
    if (car->has_room) {
        add_item(&annex, TAG_ROOM, (union item){.plan_version = car->plan_version});
    }
    for (size_t i = 0; i < car->feature_count; i++) {
        add_item(&annex, TAG_FEATURE, (union item){.feature = car->features[i]});
    }
    if (car->reserved_ms != 0) {
        add_item(&annex, TAG_RESERVATION,
                 (union item){.reservation = {record_point_of(car->reserved_pickup), car->reserved_ms}});
    }
    return annex;
}

void annex_read(const char *bytes, size_t size, struct arena *arena, struct car *car) {
    if (size == 0) {
        return;
    }
    struct car_visit *visits = arena_array(arena, struct car_visit, size / (1 + item_sizes[VISIT_STOP]));
    uint32_t *features = arena_array(arena, uint32_t, size / (1 + item_sizes[TAG_FEATURE]));
    car->visits = visits;
    car->features = features;
    for (size_t at = 0; at < size;) {
        uint8_t tag = (uint8_t)bytes[at++];
        if (tag == 0 || tag >= TAG_COUNT || item_sizes[tag] > size - at) {
            return;
        }
        union item item = {0};
        memcpy(&item, bytes + at, item_sizes[tag]);
        at += item_sizes[tag];
        if (tag <= VISIT_DROP_OFF) {
            visits[car->visit_count++] = (struct car_visit){record_point_read(item.place), .kind = tag};
        } else if (tag == TAG_NOT_BEFORE && car->visit_count > 0) {
            visits[car->visit_count - 1].not_before_ms = item.not_before_ms;
        } else if (tag == TAG_ROOM) {
            car->has_room = car->has_dropoff;
            car->plan_version = item.plan_version;
        } else if (tag == TAG_FEATURE) {
            features[car->feature_count++] = item.feature;
        } else if (tag == TAG_RESERVATION) {
            car->reserved_pickup = record_point_read(item.reservation.pickup);
            car->reserved_ms = item.reservation.time_ms;
        }
    }
}
