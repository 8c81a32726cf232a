#include "domain/tracking/tracker.h"

#include "domain/tracking/ping_pace.h"

enum { LATE_AFTER_MS = 10000, APP_SILENT_AFTER_MS = PACE_MOVING_MS + 1000 };

int64_t tracker_taken_ms(int64_t phone_ms, int64_t now_ms) {
    return phone_ms == 0 || phone_ms > now_ms ? now_ms : phone_ms;
}

enum tracker_use tracker_judge(int64_t taken_ms, int64_t now_ms, int64_t by_tracker_ms, int64_t by_app_ms) {
    if (now_ms - taken_ms > LATE_AFTER_MS || taken_ms < by_tracker_ms) {
        return TRACKER_LATE;
    }
    return taken_ms - by_app_ms < APP_SILENT_AFTER_MS ? TRACKER_REDUNDANT : TRACKER_LIVE;
}
