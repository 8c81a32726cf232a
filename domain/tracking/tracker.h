/* What to make of a fix from a tracker: an app or a box that reports a car beside the driver's own app.
 *
 * A tracker sends what it kept in a tunnel as it sends any fix, one at a time. Only its clock tells them
 * apart, so that is taken to be right. */
#pragma once

#include <stdint.h>

/* What its silence is judged by, since it cannot be told how often to report. */
enum { TRACKER_INTERVAL_MS = 15000 };

enum tracker_use {
    TRACKER_LIVE,
    TRACKER_LATE,      /* As a backlog. */
    TRACKER_REDUNDANT, /* The app is reporting, and two sources would make the car jitter. */
};

/* When it was taken, by the server's clock. `phone_ms` is 0 if it has no time. */
int64_t tracker_taken_ms(int64_t phone_ms, int64_t now_ms);

/* The last two are when the newest good fix of each was taken, or 0. */
enum tracker_use tracker_judge(int64_t taken_ms, int64_t now_ms, int64_t by_tracker_ms, int64_t by_app_ms);
