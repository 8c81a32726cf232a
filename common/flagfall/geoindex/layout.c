/* geo:<cell token> has a field for each stream: its epoch, whether the driver polls, and the driver's id.
 * The value is a 40-byte record, 6 more for a car on a known road, and then any annex. A cell expires
 * whole, 30 to 46 s after the last write there, and its field "split" 46 s after it was last renewed. An
 * expiry for each car would double Redis's work, so in a cell that stays in use, gateways delete
 * forgotten records, whoever wrote them.
 *
 * Cells come in four sizes, from 9 km down to 140 m. One becomes crowded above 48 cars, and stops being
 * so below 32. In a cluster a key ends with the token of its 9 km cell as a hash tag. So a primary that is
 * away takes whole districts with it, and leaves the others whole.
 *
 * geo:writers has a field for each gateway, and geo:fed-since the Unix milliseconds at which they began
 * feeding the index. Both last 5 s. In a cluster each primary has its own geo:fed-since, with a hash tag
 * at its end. */
#include "common/flagfall/geoindex/layout.h"

#include <assert.h>
#include <glib.h>
#include <math.h>

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "records are stored as they lie in memory");
static_assert(sizeof(struct record) <= 64, "Redis keeps a hash compact only while its values are this short");

enum { FLAG_ON_DUTY = 1, FLAG_ENGAGED = 2, FLAG_HAS_DROPOFF = 4, FLAG_COARSE = 8, FLAG_ON_ROAD = 128 };
enum { NAME_HEAD_SIZE = offsetof(struct record_name, driver_id) };

struct record_point record_point_of(struct point point) {
    return (struct record_point){(int32_t)lrint(point.lat_deg * 1e7), (int32_t)lrint(point.lng_deg * 1e7)};
}

struct point record_point_read(struct record_point point) {
    return (struct point){.lat_deg = point.lat_e7 / 1e7, .lng_deg = point.lng_e7 / 1e7};
}

void cell_key(cell_id cell, bool is_sharded, char out[CELL_KEY_SIZE]) {
    cell_token(cell, stpcpy(out, CELL_KEY_PREFIX));
    if (is_sharded) {
        char *tag = stpcpy(out + strlen(out), "{");
        cell_token(cell_ancestor(cell, COARSEST_LEVEL), tag);
        g_strlcat(out, "}", CELL_KEY_SIZE);
    }
}

void record_name_of(const struct car *car, struct record_name *out) {
    out->epoch = car->epoch;
    out->polls = car->is_tracker ? POLLS_AS_TRACKER : car->polls;
    memcpy(out->driver_id, car->driver_id, sizeof out->driver_id);
}

size_t record_name_size(const struct record_name *name) {
    return NAME_HEAD_SIZE + strlen(name->driver_id);
}

unsigned driver_id_hash(const void *driver_id) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = 0, word;
    size_t left = strlen(driver_id);
    const char *next = driver_id;
    for (; left >= sizeof word; left -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * golden_ratio;
    }
    return (unsigned)(hash >> 32) + g_str_hash(next);
}

size_t record_size(const struct record *record) {
    return (record->flags & FLAG_ON_ROAD) != 0 ? sizeof *record : offsetof(struct record, road);
}

static int16_t offset_e6(double deg, int32_t from_e7) {
    long offset = lrint(deg * 1e6 - from_e7 / 10.0);
    return (int16_t)CLAMP(offset, INT16_MIN, INT16_MAX);
}

static struct record with_road(struct record record, const struct road_place *road) {
    if (road->is_known) {
        record.flags |= FLAG_ON_ROAD;
        record.road.lat_e6 = offset_e6(road->position.lat_deg, record.position.lat_e7);
        record.road.lng_e6 = offset_e6(road->position.lng_deg, record.position.lng_e7);
        record.road.heading = road->heading.is_known ? (uint16_t)lrintf(road->heading.deg * 100) : UINT16_MAX;
    }
    return record;
}

static struct road_place read_road(const struct record *record) {
    if ((record->flags & FLAG_ON_ROAD) == 0) {
        return (struct road_place){0};
    }
    struct point at = record_position(record);
    return (struct road_place){
        true,
        {record->road.heading != UINT16_MAX, (float)record->road.heading / 100},
        {at.lat_deg + record->road.lat_e6 / 1e6, at.lng_deg + record->road.lng_e6 / 1e6}};
}

struct record record_of(const struct car *car) {
    struct record record = {
        .position = record_point_of(car->position),
        .dropoff = car->has_dropoff ? record_point_of(car->dropoff) : (struct record_point){0},
        .seen_ms = car->seen_ms,
        .vehicle_kind = car->vehicle_kind,
        .heading_deg = car->heading_deg,
        .rating = car->rating,
        .ping_interval_ms = (uint16_t)CLAMP(car->ping_interval_ms, 0, UINT16_MAX),
        .seats = car->seats,
        .flags = (car->on_duty ? FLAG_ON_DUTY : 0) | (car->engaged ? FLAG_ENGAGED : 0) |
                 (car->has_dropoff ? FLAG_HAS_DROPOFF : 0) | (car->coarse ? FLAG_COARSE : 0),
    };
    return with_road(record, &car->road);
}

struct point record_position(const struct record *record) {
    return record_point_read(record->position);
}

const struct record *record_in(size_t field_size, const char *value, size_t value_size) {
    bool names_a_driver = field_size > NAME_HEAD_SIZE && field_size < sizeof(struct record_name);
    const struct record *record = (const struct record *)value;
    bool is_whole = value_size >= offsetof(struct record, road) && value_size >= record_size(record);
    return names_a_driver && is_whole ? record : NULL;
}

void record_read(const char *field, size_t field_size, const char *value, struct car *out) {
    struct record_name name;
    struct record record = {0};
    memcpy(&name, field, NAME_HEAD_SIZE);
    memcpy(&record, value, record_size((const struct record *)value));
    *out = (struct car){
        .epoch = name.epoch,
        .polls = name.polls != 0,
        .is_tracker = name.polls == POLLS_AS_TRACKER,
        .position = record_position(&record),
        .coarse = (record.flags & FLAG_COARSE) != 0,
        .heading_deg = record.heading_deg,
        .road = read_road(&record),
        .seen_ms = record.seen_ms,
        .ping_interval_ms = record.ping_interval_ms,
        .on_duty = (record.flags & FLAG_ON_DUTY) != 0,
        .engaged = (record.flags & FLAG_ENGAGED) != 0,
        .has_dropoff = (record.flags & FLAG_HAS_DROPOFF) != 0,
        .dropoff = record_point_read(record.dropoff),
        .vehicle_kind = record.vehicle_kind,
        .seats = record.seats,
        .rating = record.rating,
    };
    memcpy(out->driver_id, field + NAME_HEAD_SIZE, field_size - NAME_HEAD_SIZE);
}
