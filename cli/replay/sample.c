#include "cli/replay/sample.h"

#include <math.h>
#include <stdbool.h>

GArray *sample_new(void) {
    return g_array_new(false, false, sizeof(double));
}

void sample_add(GArray *sample, double value) {
    g_array_append_val(sample, value);
}

static int ascending(const void *left, const void *right) {
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

void sample_sort(GArray *sample) {
    g_array_sort(sample, ascending);
}

double sample_mean(const GArray *sample) {
    double sum = 0;
    for (size_t i = 0; i < sample->len; i++) {
        sum += g_array_index(sample, double, i);
    }
    return sample->len == 0 ? NAN : sum / sample->len;
}

double sample_quantile(const GArray *sample, double share) {
    size_t rank = (size_t)ceil(share * sample->len);
    return sample->len == 0 ? NAN : g_array_index(sample, double, MAX(rank, 1) - 1);
}
