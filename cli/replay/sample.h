/* Statistics of a GArray of doubles. Each is NaN for an empty one. */
#pragma once

#include <glib.h>

GArray *sample_new(void);
void sample_add(GArray *sample, double value);
void sample_sort(GArray *sample);

double sample_mean(const GArray *sample);
/* Of a sorted sample: the least value that at least this share of them do not exceed. */
double sample_quantile(const GArray *sample, double share);
