/* Time zones, from the system's tzdata or from the folder that TZDIR names. */
#pragma once

#include "common/base/err.h"

#include <glib.h>

/* The caller unrefs the zone. A failure is ERR_INVALID, and names `field` and the zone. */
MUST_USE enum err zone_open(const char *field, const char *name, GTimeZone **out);
