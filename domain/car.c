#include "domain/car.h"

#include <glib.h>

uint32_t car_vehicle_kind(const char *vehicle_type) {
    return g_str_hash(vehicle_type); /* djb2, which GLib documents and so will not change between replicas. */
}

bool car_is_fresh(const struct car *car, int64_t now_ms) {
    return now_ms - car->seen_ms <= 2 * (int64_t)car->ping_interval_ms;
}

bool car_is_available(const struct car *car, int64_t now_ms) {
    return car->on_duty && !car->engaged && car_is_fresh(car, now_ms);
}
