#include "common/base/err.h"

#include <glib.h>
#include <stdarg.h>

static _Thread_local struct failure latest;

/* Cutting long text can split a character, and clients reject a status that is not UTF-8. */
static void keep_valid_start(char *text) {
    const char *valid_end = NULL;
    g_utf8_validate(text, -1, &valid_end);
    text[valid_end - text] = '\0';
}

void err_describe(const char *reason, const char *format, ...) {
    struct failure next = {0}; /* Apart from `latest`, which the arguments may point into. */
    g_strlcpy(next.reason, reason, sizeof next.reason);

    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);

    keep_valid_start(next.reason);
    keep_valid_start(next.message);
    latest = next;
}

const char *err_reason(void) {
    return latest.reason;
}

const char *err_message(void) {
    return latest.message;
}

struct failure failure_capture(enum err err) {
    struct failure failure = err == ERR_OK ? (struct failure){0} : latest;
    failure.err = err;
    return failure;
}

enum err failure_raise(const struct failure *failure) {
    latest = *failure;
    return failure->err;
}
