/* Races on purpose, in the way that its argument names, for ThreadSanitizer to report. */
#include "common/base/thread.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { TEXT_SIZE = 64 };

static char *text;
static atomic_bool touched;

static void *touch(G_GNUC_UNUSED void *context) {
    text[0] = 'a';
    /* Relaxed, so that it decides which thread goes first without ordering their accesses. */
    atomic_store_explicit(&touched, true, memory_order_relaxed);
    return NULL;
}

int main(int argc, char **argv) {
    const char *kind = argc == 2 ? argv[1] : "";
    text = g_malloc0(TEXT_SIZE);
    pthread_t other = thread_start("other", touch, NULL);
    while (!atomic_load_explicit(&touched, memory_order_relaxed)) {
        g_usleep(1000);
    }
    if (strcmp(kind, "write") == 0) {
        text[0] = 'b';
    } else if (strcmp(kind, "copy") == 0) {
        memcpy(text, kind, strlen(kind) + 1);
    } else if (strcmp(kind, "free") == 0) {
        g_free(text);
    }
    pthread_join(other, NULL);
}
