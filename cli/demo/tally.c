#include "cli/demo/tally.h"

#include <glib.h>
#include <math.h>

void delays_add(struct delays *delays, int64_t delay_ms) {
    int64_t step = (delay_ms + DELAY_STEP_MS - 1) / DELAY_STEP_MS;
    delays->counts[CLAMP(step, 0, DELAY_STEPS)]++;
    delays->total++;
}

double delays_percentile_s(const struct delays *delays, size_t percent) {
    size_t seen = 0;
    for (size_t step = 0; step <= DELAY_STEPS && delays->total > 0; step++) {
        seen += delays->counts[step];
        if (seen * 100 >= delays->total * percent) {
            return (double)(step * DELAY_STEP_MS) / 1000;
        }
    }
    return NAN;
}

size_t tally_unfinished(const struct tally *tally) {
    return tally->requested - tally->completed - tally->unmatched - tally->cancelled;
}

void tally_error(struct tally *tally, const char *call) {
    tally->errors++;
    g_snprintf(tally->last_error, sizeof tally->last_error, "%s: %s", call, err_message());
}
