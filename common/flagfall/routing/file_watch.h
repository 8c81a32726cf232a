/* Notices when a file that a process keeps in memory has been replaced. For one thread at a time. */
#pragma once

#include "common/base/err.h"

#include <stdbool.h>
#include <sys/stat.h>

enum { FILE_WATCH_POLL_MS = 1000 };

struct file_watch {
    char *path; /* Its owner frees it. */
    /* Reads the file and puts it to use. After ERR_UNAVAILABLE, the same version is tried again. */
    enum err (*load)(void *context, const char *path);
    void *context;
    const char *first_warning, *later_warning; /* For a failure before any load has worked, and after. */

    /* These start at zero. */
    bool has_loaded, is_failing;
    struct stat judged; /* The version that was last loaded or refused. */
    char complaint[ERR_MESSAGE_SIZE];
};

/* Loads the file if it has changed. Each new kind of failure is logged once. */
void file_watch_poll(struct file_watch *watch);
