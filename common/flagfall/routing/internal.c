#include "common/flagfall/routing/internal.h"

#include "common/runtime/metrics.h"

METRIC(
    COUNTER, travel_estimates_total,
    "Routes estimated from the straight line for want of OSRM, and rounds of dispatch with such drives for "
    "want of travel times.");

void router_count_estimate(const char *kind) {
    metric_add(metric_with(&travel_estimates_total, "kind", kind), 1);
}
