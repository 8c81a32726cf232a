#include "common/runtime/zone.h"

#include <stdbool.h>

enum err zone_open(const char *field, const char *name, GTimeZone **out) {
    /* GLib would also take a path, or a rule in POSIX's notation. */
    bool is_name = g_regex_match_simple("^[A-Za-z]+(/[\\w+-]+){0,2}\\z", name, 0, 0);
    *out = is_name ? g_time_zone_new_identifier(name) : NULL;
    return *out != NULL
               ? ERR_OK
               : FAIL(ERR_INVALID, "UNKNOWN_TIME_ZONE",
                      "%s \"%s\" is not a name such as Europe/Paris in this system's tzdata", field, name);
}
