/* How the index lies in Redis, which is all that its writers and readers share.
 * layout.c lists the keys.
 *
 * Each S2 cell of a few levels can have a hash. A car is in one of the cells that contain it: the coarsest
 * that is not crowded. Every cell above that one has the field SPLIT_FIELD, which sends readers down.
 *
 *     level 10   [ car car car ]   [ split ]
 *     level 12                     [ car car ] [ split ] ...
 *     level 14                                 [ car car car ] [ car ] ...
 *
 * The choice of level changes only what a search costs, so writers need not agree on it. */
#pragma once

#include "common/flagfall/geo/cell.h"
#include "domain/tracking/car.h"

enum { COARSEST_LEVEL = 10, FINEST_LEVEL = 16, LEVEL_STEP = 2 };

#define CELL_KEY_PREFIX "geo:"
#define SPLIT_FIELD "split"

enum { CELL_KEY_SIZE = sizeof CELL_KEY_PREFIX "{}" + CELL_TOKEN_SIZE + CELL_TOKEN_SIZE };
void cell_key(cell_id cell, bool is_sharded, char out[CELL_KEY_SIZE]);

enum { POLLS_AS_TRACKER = 2 };

/* A car's field in a hash. Only the first record_name_size() bytes are stored. */
struct __attribute__((packed)) record_name {
    uint32_t epoch;
    uint8_t polls; /* 0, 1 or POLLS_AS_TRACKER. */
    char driver_id[SUBJECT_SIZE];
};

/* In ten millionths of a degree, which is about a centimetre. */
struct __attribute__((packed)) record_point {
    int32_t lat_e7, lng_e7;
};
struct record_point record_point_of(struct point point);
struct point record_point_read(struct record_point point);

/* A car's value. Any bytes after record_size() are its annex (annex.h). */
struct __attribute__((packed, may_alias)) record {
    struct record_point position, dropoff;
    int64_t seen_ms;
    uint32_t vehicle_kind;
    float heading_deg, rating;
    uint16_t ping_interval_ms;
    uint8_t seats;
    uint8_t flags;
    /* Stored only for a car that is on a known road. */
    struct __attribute__((packed)) {
        int16_t lat_e6, lng_e6; /* From its position. */
        uint16_t heading;       /* In hundredths of a degree, or UINT16_MAX. */
    } road;
};
size_t record_size(const struct record *record);

void record_name_of(const struct car *car, struct record_name *out);
size_t record_name_size(const struct record_name *name);
/* For hash tables. It takes eight bytes at a step, where g_str_hash takes one. */
unsigned driver_id_hash(const void *driver_id);

struct record record_of(const struct car *car);
/* As readers will see it: rounded to about a centimetre. */
struct point record_position(const struct record *record);

/* The value as a record, or NULL if the field and its value are not a car's. */
const struct record *record_in(size_t field_size, const char *value, size_t value_size);
/* For a field and a value that record_in has taken. It leaves the annex out. */
void record_read(const char *field, size_t field_size, const char *value, struct car *out);
