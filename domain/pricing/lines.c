#include "domain/pricing/lines.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

const char *line_kind_name(enum line_kind kind) {
    switch (kind) {
    case LINE_FARE:             return "fare";
    case LINE_BASE:             return "base";
    case LINE_DISTANCE:         return "distance";
    case LINE_TIME:             return "time";
    case LINE_SLOW_TRAFFIC:     return "slow_traffic";
    case LINE_MINIMUM:          return "minimum";
    case LINE_ZONE_PRICE:       return "zone_price";
    case LINE_AGREED_PRICE:     return "agreed_price";
    case LINE_SURGE:            return "surge";
    case LINE_SHARED_DISCOUNT:  return "shared_discount";
    case LINE_SURCHARGE:        return "surcharge";
    case LINE_ROUNDING:         return "rounding";
    case LINE_TAX:              return "tax";
    case LINE_NOT_DRIVEN:       return "not_driven";
    case LINE_WAITING:          return "waiting";
    case LINE_EXTRA:            return "extra";
    case LINE_TOLL:             return "toll";
    case LINE_ADJUSTMENT:       return "adjustment";
    case LINE_CANCELLATION_FEE: return "cancellation_fee";
    case LINE_NO_SHOW_FEE:      return "no_show_fee";
    case LINE_TIP:              return "tip";
    case LINE_CHARGE:           return "charge";
    }
    return NULL;
}

void lines_add(struct lines *lines, struct line line) {
    if (line.amount != 0 || line.quantity != 0 || line.name != NULL) {
        assert(lines->count < LINES_MAX);
        lines->items[lines->count++] = line;
    }
}

int64_t lines_total(const struct lines *lines) {
    int64_t total = 0;
    for (size_t i = 0; i < lines->count; i++) {
        total += lines->items[i].amount;
    }
    return total;
}

struct line lines_find(const struct lines *lines, enum line_kind kind, const char *name) {
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->items[i].kind == kind && (name == NULL || g_strcmp0(lines->items[i].name, name) == 0)) {
            return lines->items[i];
        }
    }
    return (struct line){0};
}

/* In two parts, so that it cannot overflow. */
int64_t fraction_of(int64_t amount, int64_t numerator, int64_t denominator) {
    return amount / denominator * numerator +
           (amount % denominator * numerator + denominator / 2) / denominator;
}

int64_t tax_within(int64_t paid, int64_t ppm) {
    return fraction_of(MAX(paid, 0), ppm, WHOLE_PPM + ppm);
}

int64_t tax_add(int64_t amount, struct tax tax) {
    return tax.is_included ? amount : amount + fraction_of(amount, tax.ppm, WHOLE_PPM);
}

static void remove_kind(struct lines *lines, enum line_kind kind) {
    size_t kept = 0;
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->items[i].kind != kind) {
            lines->items[kept++] = lines->items[i];
        }
    }
    lines->count = kept;
}

void lines_settle(struct lines *lines, int64_t total, struct tax tax, enum line_kind kind) {
    remove_kind(lines, LINE_TAX);
    remove_kind(lines, kind);
    int64_t taxed = total - lines_find(lines, LINE_TOLL, NULL).amount;
    int64_t added = tax.is_included ? 0 : tax_within(taxed, tax.ppm);
    lines_add(lines, (struct line){kind, .amount = total - added - lines_total(lines)});
    lines_add(lines, (struct line){LINE_TAX, .amount = added});
}

char *lines_pack(const struct lines *lines, struct arena *arena) {
    g_autoptr(GString) text = g_string_sized_new(64);
    for (const struct line *line = lines->items; line < lines->items + lines->count; line++) {
        g_string_append_printf(text, "%s%c%" PRId64, text->len > 0 ? "\n" : "", (char)line->kind,
                               line->amount);
        if (line->quantity != 0) {
            g_string_append_printf(text, "*%" PRId64, line->quantity);
        }
        if (line->name != NULL) {
            g_string_append_printf(text, ":%s", line->name);
        }
    }
    return arena_text(arena, text->str);
}

/* A kind that a later release has added is passed over. Whoever settles the lines makes up for it. */
void lines_unpack(const char *text, struct arena *arena, struct lines *out) {
    out->count = 0;
    while (text != NULL && *text != '\0' && out->count < LINES_MAX_STORED) {
        char *at = NULL;
        struct line line = {(enum line_kind)text[0], .amount = g_ascii_strtoll(text + 1, &at, 10)};
        line.quantity = *at == '*' ? g_ascii_strtoll(at + 1, &at, 10) : 0;
        int rest = (int)strcspn(at, "\n");
        line.name = *at == ':' ? arena_printf(arena, "%.*s", rest - 1, at + 1) : NULL;
        if (line_kind_name(line.kind) != NULL) {
            lines_add(out, line);
        }
        text = at + rest + (at[rest] == '\n');
    }
}
