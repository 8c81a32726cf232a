#include "services/ride/fields.h"

#include "common/base/id.h"

#include <string.h>

enum err check_subject(const char *field, const char *id) {
    if (*id == '\0') {
        return INVALID_FIELD("%s is required", field);
    }
    if (strlen(id) >= SUBJECT_SIZE) {
        return INVALID_FIELD("%s is %zu bytes long, and the limit is %d", field, strlen(id),
                             SUBJECT_SIZE - 1);
    }
    return ERR_OK;
}

enum err check_range(const char *field, double value, double least, double most) {
    bool in_range = value >= least && value <= most; /* False for NaN. */
    return in_range
               ? ERR_OK
               : INVALID_FIELD("%s is %.15g, but must be from %.15g to %.15g", field, value, least, most);
}

enum err check_count(const char *field, size_t count, size_t limit) {
    return count <= limit ? ERR_OK
                          : INVALID_FIELD("%s has %zu items, and the limit is %zu", field, count, limit);
}
