#include "common/clients/postgres/mirror.h"

#include "common/base/cohort.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/runtime/log.h"

enum { POLL_MS = 1000 };

struct mirror {
    struct db *db;
    struct mirror_rules rules;
    struct worker *poller;

    pthread_mutex_t loading; /* Held throughout a refresh. Readers never wait for it. */
    int64_t version;

    pthread_mutex_t mutex;
    Mirrored *current;
};

void mirrored_release(Mirrored *held) {
    if (held != NULL && --held->holders == 0) {
        held->free(held->value);
        g_free(held);
    }
}

static Mirrored *hold(struct mirror *mirror) {
    LOCKED(&mirror->mutex);
    if (mirror->current != NULL) {
        mirror->current->holders++;
    }
    return mirror->current;
}

static Mirrored *exchange(struct mirror *mirror, Mirrored *next) {
    LOCKED(&mirror->mutex);
    Mirrored *previous = mirror->current;
    mirror->current = next;
    return previous;
}

/* The version is read first, so a change that comes between the two is loaded again, and never missed. */
enum err mirror_refresh(struct mirror *mirror) {
    TRY(cohort_require_alone());
    LOCKED(&mirror->loading);
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(mirror->db, mirror->rules.version_sql, NO_PARAMETERS, &rows));
    int64_t version = row_integer(rows_at(rows, 0), "version");
    const Mirrored *previous = mirror->current;
    if (previous != NULL && version == mirror->version) {
        return ERR_OK;
    }
    void *value = NULL;
    TRY(mirror->rules.load(mirror->rules.context, previous != NULL ? previous->value : NULL, &value));
    Mirrored *next = g_new(Mirrored, 1);
    *next = (Mirrored){value, mirror->rules.free, .holders = 1};
    mirror->version = version;
    mirrored_release(exchange(mirror, next));
    return ERR_OK;
}

enum err mirror_get(struct mirror *mirror, Mirrored **out) {
    *out = hold(mirror);
    if (*out == NULL) {
        TRY(mirror_refresh(mirror));
        *out = hold(mirror);
    }
    return ERR_OK;
}

static int64_t poll_version(void *argument) {
    struct mirror *mirror = argument;
    enum err err = mirror_refresh(mirror);
    if (err != ERR_OK) {
        log_at(err == ERR_UNAVAILABLE ? LOG_LEVEL_DEBUG : LOG_LEVEL_ERROR, "cannot look for changes",
               LOG_TEXT("subject", mirror->rules.name), LOG_ERROR);
    }
    return POLL_MS;
}

struct mirror *mirror_start(struct db *db, struct mirror_rules rules) {
    struct mirror *mirror = g_new(struct mirror, 1);
    *mirror =
        (struct mirror){db, rules, .loading = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    mirror->poller = worker_start_dozing(rules.name, poll_version, mirror, DOZE_DEEP_MS);
    return mirror;
}

void mirror_stop(struct mirror *mirror) {
    worker_stop(mirror->poller);
    mirrored_release(mirror->current);
    g_free(mirror);
}
