/* Rides that repeat: their dates on a local clock, and what each date needs done about it.
 *
 * A day is a local date, counted from 1970-01-01. */
#pragma once

#include "domain/ride/fields.h"

#include <glib.h>

enum {
    SERIES_WINDOW_DAYS = 14,   /* Rides are booked this far ahead, so all of next week is always there. */
    SERIES_ATTENTION_DAYS = 7, /* A date's problem is put before the desk for this long after it. */
    SERIES_MAX_DAYS = 731,     /* How far ahead its last date may be. */
};

/* With the series' id, the subject by which it books and cancels. */
#define SERIES_ACTOR "series:"

enum { NO_DAY = -1, DAY_TEXT_SIZE = 11 };

/* From 2027-01-31. NO_DAY if that is not a date, or is before 1970. */
int64_t day_parse(const char *text);
void day_format(int64_t day, char out[DAY_TEXT_SIZE]);
/* The minute of the day, from 08:00. -1 if that is not a time. */
int minute_parse(const char *text);

int64_t day_at(GTimeZone *zone, int64_t unix_ms);
/* As in RFC 5545: a time that the clocks jump over moves with them, and one that comes twice is the first. */
int64_t day_time_ms(GTimeZone *zone, int64_t day, int minute);

struct repeat {
    unsigned weekdays; /* Monday is bit 1, and Sunday bit 7. */
    int minute;
    int64_t first_day, last_day;
};

bool repeat_falls_on(struct repeat repeat, int64_t day);
/* Of the days on which it falls, or NO_DAY. */
int64_t repeat_first(struct repeat repeat);
int64_t repeat_last(struct repeat repeat);

/* One date of a series. */
struct occurrence {
    int64_t pickup_ms; /* By the terms. 0 if they want no ride that day, or it is skipped. */
    /* The last that was booked for it, unless the series itself has cancelled that. NULL for none. */
    const struct ride *ride;
    bool is_outdated; /* The ride was booked on other terms. */
    bool was_changed; /* By ChangeRide. */
    bool has_problem;
};

enum occurrence_need {
    OCCURRENCE_NOTHING,
    OCCURRENCE_WITHDRAW, /* Cancel its ride, and ask again. */
    OCCURRENCE_BOOK,
    OCCURRENCE_MISS,   /* Give it a problem: its time has passed without a try. */
    OCCURRENCE_FORGET, /* Its problem no longer matters. */
};

enum occurrence_need occurrence_need(struct occurrence occurrence, int64_t now_ms);
/* When a refused booking is tried again. */
int64_t occurrence_retry_ms(int64_t pickup_ms, int64_t now_ms);
