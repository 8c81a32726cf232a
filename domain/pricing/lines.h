/* The parts of a price, which add up to it exactly. Amounts are in minor units. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Each is its letter in a stored list. The SQL function unpack_lines has them too. */
enum line_kind {
    LINE_FARE = 'f', /* The whole of a quote from before there were lines. */
    LINE_BASE = 'b',
    LINE_DISTANCE = 'd',
    LINE_TIME = 't',
    LINE_SLOW_TRAFFIC = 'l',
    LINE_MINIMUM = 'm',
    LINE_ZONE_PRICE = 'z',
    LINE_AGREED_PRICE = 'a',
    LINE_SURGE = 'u',
    LINE_SHARED_DISCOUNT = 'h',
    LINE_SURCHARGE = 's',
    LINE_ROUNDING = 'r',
    LINE_TAX = 'x',
    LINE_NOT_DRIVEN = 'N',
    LINE_WAITING = 'W',
    LINE_EXTRA = 'E',
    LINE_TOLL = 'T',
    LINE_ADJUSTMENT = 'A',
    LINE_CANCELLATION_FEE = 'C',
    LINE_NO_SHOW_FEE = 'O',
    LINE_TIP = 'P',
    LINE_CHARGE = 'G',
};
/* As the API has it. NULL for a letter that is no kind. */
const char *line_kind_name(enum line_kind kind);

struct line {
    enum line_kind kind;
    int64_t amount;
    int64_t quantity; /* In a bill: metres, seconds or a count. */
    const char *name; /* Borrowed, and on one line. NULL for none. */
};

enum {
    LINES_MAX_STORED = 64,  /* More than a tariff's surcharges and extras, and one of every other kind. */
    LINES_MAX_CHARGES = 16, /* That a receipt can show after them. */
    LINES_MAX = LINES_MAX_STORED + 2 + LINES_MAX_CHARGES, /* Settling can add two. */
    WHOLE_PPM = 1000000,
};

struct lines {
    struct line items[LINES_MAX];
    size_t count;
};

/* A line that says nothing is left out. */
void lines_add(struct lines *lines, struct line line);
int64_t lines_total(const struct lines *lines);
/* The first of the kind, with that name unless it is NULL. Without one, a line of zeros. */
struct line lines_find(const struct lines *lines, enum line_kind kind, const char *name);

/* With a half rounded up. */
int64_t fraction_of(int64_t amount, int64_t numerator, int64_t denominator);

/* Tax is always the same part of what is paid, tolls apart. One that is not `included` has a line. */
struct tax {
    int64_t ppm; /* Millionths of the price before tax. */
    bool is_included;
};
int64_t tax_within(int64_t paid, int64_t ppm);
/* What is paid for an amount of the tariff's. */
int64_t tax_add(int64_t amount, struct tax tax);

/* Makes the lines add up to `total`. It works the tax's line out again, and puts the rest in one of `kind`.
 */
void lines_settle(struct lines *lines, int64_t total, struct tax tax, enum line_kind kind);

/* As stored, since every ride has them: "b300\nd1550\nt700", or with all parts, "E40*2:Luggage". */
char *lines_pack(const struct lines *lines, struct arena *arena);
void lines_unpack(const char *text, struct arena *arena, struct lines *out);
