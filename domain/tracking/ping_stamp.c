#include "domain/tracking/ping_stamp.h"

#include "domain/tracking/ping_pace.h"

enum { AFTERMATH_MS = 2 * PACE_PARKED_MS };

struct stamp ping_stamp(const struct ride_span *spans, size_t count, int64_t taken_ms) {
    struct stamp stamp = {.ride_id = ""};
    for (size_t i = count; i-- > 0;) {
        const struct ride_span *span = &spans[i];
        if (taken_ms < span->accept_ms) {
            break;
        }
        if (span->end_ms == 0 || taken_ms <= span->end_ms) {
            return (struct stamp){.ride_id = span->ride_id, .matters_to_trail = true};
        }
        stamp.matters_to_trail |= taken_ms - span->end_ms <= AFTERMATH_MS;
    }
    return stamp;
}
