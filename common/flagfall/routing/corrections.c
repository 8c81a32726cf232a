#include "common/flagfall/routing/corrections.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/flagfall/geo/cell.h"
#include "common/flagfall/routing/corrections_file.h"
#include "common/flagfall/routing/file_watch.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"

METRIC(GAUGE, corrections_loaded_unix_seconds,
       "When the table of travel-time corrections that is in use was loaded, or 0 if there is none.");
METRIC(GAUGE, corrections_file_failing, "1 while corrections-file is missing or refused.");

struct corrections {
    pthread_mutex_t mutex;
    struct corrections_file *in_use; /* NULL until one has been good. Only the poller replaces it. */
    struct file_watch watch;
    struct worker *poller;
};

static struct corrections_file *exchange(struct corrections *corrections, struct corrections_file *file) {
    LOCKED(&corrections->mutex);
    struct corrections_file *old = corrections->in_use;
    corrections->in_use = file;
    return old;
}

static enum err load(void *corrections, const char *path) {
    struct corrections_file *file = NULL;
    TRY(corrections_file_read(path, &file));
    corrections_file_free(exchange(corrections, file));
    metric_set(&corrections_loaded_unix_seconds, clock_unix_ms() / 1000);
    log_info("travel-time corrections loaded", LOG_TEXT("path", path),
             LOG_NUMBER("areas", file->table.area_count));
    return ERR_OK;
}

static int64_t poll_file(void *context) {
    struct corrections *corrections = context;
    file_watch_poll(&corrections->watch);
    metric_set(&corrections_file_failing, corrections->watch.is_failing);
    return FILE_WATCH_POLL_MS;
}

struct corrections *corrections_watch(const char *path) {
    struct corrections *corrections = g_new(struct corrections, 1);
    *corrections = (struct corrections){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .watch = {g_canonicalize_filename(path, NULL), load, corrections,
                  .first_warning = "travel-time corrections not loaded; times are uncorrected",
                  .later_warning = "travel-time corrections not loaded; the last good ones stay in use"},
    };
    poll_file(corrections); /* So that a restart's first quotes are priced as its last ones were. */
    corrections->poller = worker_start_dozing("corrections", poll_file, corrections, DOZE_DEEP_MS);
    return corrections;
}

void corrections_stop(struct corrections *corrections) {
    if (corrections != NULL) {
        worker_stop(corrections->poller);
        corrections_file_free(corrections->in_use);
        g_free(corrections->watch.path);
        g_free(corrections);
    }
}

double corrections_of_end(struct corrections *corrections, struct point end, int64_t unix_ms) {
    if (corrections == NULL || !point_is_valid(end)) {
        return 1;
    }
    LOCKED(&corrections->mutex);
    const struct corrections_file *file = corrections->in_use;
    if (file == NULL) {
        return 1;
    }
    return correction_of_end(&file->table, cell_at(end, file->cell_level),
                             corrections_file_hour(file, unix_ms));
}

double corrections_of_drive(struct corrections *corrections, struct point from, struct point to,
                            int64_t unix_ms) {
    return corrections_of_end(corrections, from, unix_ms) * corrections_of_end(corrections, to, unix_ms);
}

double corrections_typical(struct corrections *corrections, int64_t unix_ms) {
    if (corrections == NULL) {
        return 1;
    }
    LOCKED(&corrections->mutex);
    const struct corrections_file *file = corrections->in_use;
    return file != NULL ? file->table.elsewhere[corrections_file_hour(file, unix_ms)] : 1;
}
