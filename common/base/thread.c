#include "common/base/thread.h"

#include <glib.h>

pthread_t thread_start(const char *name, void *(*run)(void *context), void *context) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, context);
    if (error != 0) {
        g_error("cannot start the %s thread: %s", name, g_strerror(error));
    }
    pthread_setname_np(thread, name);
    return thread;
}
