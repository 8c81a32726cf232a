#include "cli/travel-times/layout.h"

#include <math.h>

static int64_t middle(const struct segment *segment, bool northward) {
    const struct vertex *ends = segment->ends;
    return northward ? (int64_t)ends[0].lat + ends[1].lat : (int64_t)ends[0].lng + ends[1].lng;
}

static int by_middle(const void *left, const void *right, void *northward) {
    int64_t apart = middle(left, *(bool *)northward) - middle(right, *(bool *)northward);
    return (apart > 0) - (apart < 0);
}

static double spread(const struct segment *segments, size_t count, bool northward) {
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, middle(&segments[i], northward));
        most = MAX(most, middle(&segments[i], northward));
    }
    return (double)(most - least) * (northward ? 1 : cos(segments->ends[0].lat / 1e6 * M_PI / 180));
}

/* Each pass cuts every run in two, across its longer side. */
void layout_sort(struct segment *segments, size_t count) {
    for (size_t run = (size_t)1 << g_bit_storage(count); run > BOX_FANOUT; run /= 2) {
        for (size_t first = 0; first < count; first += run) {
            size_t length = MIN(run, count - first);
            bool northward = spread(segments + first, length, true) > spread(segments + first, length, false);
            g_sort_array(segments + first, length, sizeof *segments, by_middle, &northward);
        }
    }
}
