#include "common/flagfall/routing/file_watch.h"

#include "common/runtime/log.h"

#include <glib.h>

static bool is_same_version(const struct stat *one, const struct stat *other) {
    return one->st_ino == other->st_ino && one->st_size == other->st_size &&
           one->st_ctim.tv_sec == other->st_ctim.tv_sec && one->st_ctim.tv_nsec == other->st_ctim.tv_nsec;
}

void file_watch_poll(struct file_watch *watch) {
    struct stat version = {0};
    if (stat(watch->path, &version) == 0 && is_same_version(&version, &watch->judged)) {
        return;
    }
    enum err err = watch->load(watch->context, watch->path);
    watch->judged = err == ERR_UNAVAILABLE ? (struct stat){0} : version;
    watch->is_failing = err != ERR_OK;
    if (err == ERR_OK) {
        watch->has_loaded = true;
        *watch->complaint = '\0';
    } else if (strcmp(watch->complaint, err_message()) != 0) {
        g_strlcpy(watch->complaint, err_message(), sizeof watch->complaint);
        log_warn(watch->has_loaded ? watch->later_warning : watch->first_warning,
                 LOG_TEXT("path", watch->path), LOG_ERROR);
    }
}
