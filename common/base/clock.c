#include "common/base/clock.h"

#include <glib.h>

int64_t clock_unix_ms(void) {
    return g_get_real_time() / 1000;
}

int64_t clock_steady_ms(void) {
    return g_get_monotonic_time() / 1000;
}
