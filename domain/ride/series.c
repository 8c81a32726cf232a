#include "domain/ride/series.h"

#include "domain/ride/moves.h"

#include <stdlib.h>

enum {
    DAY_S = 24 * 60 * 60,
    JULIAN_DAY_0 = 719163, /* GLib's number for 1970-01-01. */
    TRIES_IN_TIME_LEFT = 4,
    SHORTEST_RETRY_MS = 15 * 1000,
    LONGEST_RETRY_MS = 30 * 60 * 1000,
};

/* A 0 in the shape stands for any digit. */
static bool has_shape(const char *text, const char *shape) {
    for (; *shape != '\0'; text++, shape++) {
        if (*shape == '0' ? !g_ascii_isdigit(*text) : *text != *shape) {
            return false;
        }
    }
    return *text == '\0';
}

static int number_at(const char *digits) {
    return (int)strtol(digits, NULL, 10);
}

int64_t day_parse(const char *text) {
    if (!has_shape(text, "0000-00-00")) {
        return NO_DAY;
    }
    int year = number_at(text), month = number_at(text + 5), day = number_at(text + 8);
    if (year < 1970 || !g_date_valid_dmy(day, month, year)) {
        return NO_DAY;
    }
    GDate date = {0};
    g_date_set_dmy(&date, day, month, year);
    return (int64_t)g_date_get_julian(&date) - JULIAN_DAY_0;
}

void day_format(int64_t day, char out[DAY_TEXT_SIZE]) {
    GDate date = {0};
    g_date_set_julian(&date, (guint32)(day + JULIAN_DAY_0));
    g_snprintf(out, DAY_TEXT_SIZE, "%04d-%02d-%02d", g_date_get_year(&date), g_date_get_month(&date),
               g_date_get_day(&date));
}

int minute_parse(const char *text) {
    bool is_time = has_shape(text, "00:00") && number_at(text) < 24 && number_at(text + 3) < 60;
    return is_time ? number_at(text) * 60 + number_at(text + 3) : -1;
}

static int64_t offset_s(GTimeZone *zone, int64_t unix_s) {
    return g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, unix_s));
}

int64_t day_at(GTimeZone *zone, int64_t unix_ms) {
    return (unix_ms / 1000 + offset_s(zone, unix_ms / 1000)) / DAY_S;
}

/* GLib's own choice puts every time in a gap at the gap's end, and settles a double one by a flag that some
 * zones have the other way round. */
int64_t day_time_ms(GTimeZone *zone, int64_t day, int minute) {
    int64_t local_s = day * DAY_S + (int64_t)minute * 60;
    int64_t before_s = offset_s(zone, local_s - DAY_S), after_s = offset_s(zone, local_s + DAY_S);
    bool is_only_after =
        offset_s(zone, local_s - before_s) != before_s && offset_s(zone, local_s - after_s) == after_s;
    return (local_s - (is_only_after ? after_s : before_s)) * 1000;
}

bool repeat_falls_on(struct repeat repeat, int64_t day) {
    int64_t weekday = (day + 3) % 7 + 1; /* Day 0 was a Thursday. */
    return day >= repeat.first_day && day <= repeat.last_day && (repeat.weekdays >> weekday & 1) != 0;
}

static int64_t search_week(struct repeat repeat, int64_t from, int64_t step) {
    for (int64_t i = 0; i < 7; i++) {
        if (repeat_falls_on(repeat, from + i * step)) {
            return from + i * step;
        }
    }
    return NO_DAY;
}

int64_t repeat_first(struct repeat repeat) {
    return search_week(repeat, repeat.first_day, 1);
}

int64_t repeat_last(struct repeat repeat) {
    return search_week(repeat, repeat.last_day, -1);
}

/* Once a driver has accepted, a cancellation can cost a fee, so it is left to a person. */
static bool should_withdraw(struct occurrence occurrence, int64_t now_ms) {
    const struct ride *ride = occurrence.ride;
    if (ride_has_ended(ride->state) || ride->accept_ms != 0 || ride_is_handed_over(ride)) {
        return false;
    }
    bool can_replace = MIN(occurrence.pickup_ms, ride->fare.pickup_ms) > now_ms;
    return occurrence.pickup_ms == 0 || (occurrence.is_outdated && !occurrence.was_changed && can_replace);
}

enum occurrence_need occurrence_need(struct occurrence occurrence, int64_t now_ms) {
    if (occurrence.ride != NULL) {
        if (should_withdraw(occurrence, now_ms)) {
            return OCCURRENCE_WITHDRAW;
        }
        bool is_settled = occurrence.ride->state != RIDE_SCHEDULED || occurrence.was_changed;
        return occurrence.has_problem && is_settled ? OCCURRENCE_FORGET : OCCURRENCE_NOTHING;
    }
    if (occurrence.pickup_ms == 0) {
        return occurrence.has_problem ? OCCURRENCE_FORGET : OCCURRENCE_NOTHING;
    }
    if (occurrence.pickup_ms > now_ms) {
        return OCCURRENCE_BOOK;
    }
    return occurrence.has_problem ? OCCURRENCE_NOTHING : OCCURRENCE_MISS;
}

int64_t occurrence_retry_ms(int64_t pickup_ms, int64_t now_ms) {
    return now_ms + CLAMP((pickup_ms - now_ms) / TRIES_IN_TIME_LEFT, SHORTEST_RETRY_MS, LONGEST_RETRY_MS);
}
