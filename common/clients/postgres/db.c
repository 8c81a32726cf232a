#include "common/clients/postgres/db.h"

#include "common/base/clock.h"
#include "common/base/cohort.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/clients/postgres/needs.h"
#include "common/clients/postgres/postgres.h"
#include "common/runtime/health.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>

#define DEPENDENCY "PostgreSQL"

enum { CHECK_PERIOD_MS = 1000, RECHECK_PERIOD_MS = 200, TURN_TIMEOUT_MS = 5000 };

struct db {
    const char *url;
    enum err (*migrate)(struct connection *connection);
    struct worker *checker;
    bool migrated;        /* The checker's. */
    atomic_bool is_known; /* Until a connection is lost, after which another server may have the address. */
    _Atomic int64_t failed_ms; /* When a check last failed, by the steady clock. */
    _Atomic int64_t lifetime_ms;
    bool is_limited;
    sem_t turns; /* If it is limited, how many more statements can run now. */

    pthread_mutex_t mutex;
    GQueue idle; /* At most one for each thread that has run a statement. */
    struct failure outage;
};

static struct connection *pop_idle(struct db *db) {
    LOCKED(&db->mutex);
    return g_queue_pop_head(&db->idle);
}

bool db_can_use(struct db *db, const struct connection *connection) {
    return connection_opened_ms(connection) >= db->failed_ms && connection_is_usable(connection);
}

static enum err take_connection(struct db *db, struct connection **out) {
    while ((*out = pop_idle(db)) != NULL) {
        if (db_can_use(db, *out)) {
            return ERR_OK;
        }
        connection_close(*out);
        db->is_known = false;
    }
    return connection_open(db->url, out);
}

static void give_back(struct db *db, struct connection *connection) {
    LOCKED(&db->mutex);
    g_queue_push_head(&db->idle, connection);
}

static void close_idle(struct db *db) {
    for (struct connection *connection = NULL; (connection = pop_idle(db)) != NULL;) {
        connection_close(connection);
    }
}

static struct connection *pop_aged(struct db *db) {
    int64_t latest_ms = clock_steady_ms() - db->lifetime_ms;
    LOCKED(&db->mutex);
    for (GList *link = db->idle.tail; link != NULL && db->lifetime_ms > 0; link = link->prev) {
        struct connection *connection = link->data;
        if (connection_opened_ms(connection) <= latest_ms) {
            g_queue_delete_link(&db->idle, link);
            return connection;
        }
    }
    return NULL;
}

static enum err current_outage(struct db *db) {
    LOCKED(&db->mutex);
    return db->outage.err == ERR_OK ? ERR_OK : failure_raise(&db->outage);
}

void db_limit(struct db *db, int64_t statements, int64_t lifetime_ms) {
    db->lifetime_ms = lifetime_ms;
    db->is_limited = statements > 0;
    sem_init(&db->turns, 0, (unsigned)statements);
}

static enum err await_turn(struct db *db) {
    int64_t until_ms = clock_steady_ms() + TURN_TIMEOUT_MS;
    struct timespec until = {.tv_sec = until_ms / 1000, .tv_nsec = until_ms % 1000 * 1000000};
    if (db->is_limited && TEMP_FAILURE_RETRY(sem_clockwait(&db->turns, CLOCK_MONOTONIC, &until)) != 0) {
        return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE",
                    "all of postgres-connections were busy for %d ms", TURN_TIMEOUT_MS);
    }
    return ERR_OK;
}

static enum err run_in_turn(struct db *db, const char *sql, const struct encoded_parameters *parameters,
                            Rows **out) {
    struct connection *connection = NULL;
    TRY(take_connection(db, &connection));
    enum err err = connection_run_encoded(connection, sql, parameters, out);
    give_back(db, connection);
    return err;
}

enum err db_run_encoded(struct db *db, const char *sql, const struct encoded_parameters *parameters,
                        Rows **out) {
    TRY(cohort_require_alone());
    TRY(current_outage(db));
    TRY(await_turn(db));
    enum err err = run_in_turn(db, sql, parameters, out);
    if (db->is_limited) {
        sem_post(&db->turns);
    }
    return err;
}

enum err db_run(struct db *db, const char *sql, const struct parameter *parameters, Rows **out) {
    g_auto(Arena) arena = {0};
    struct encoded_parameters encoded;
    parameters_encode(parameters, &arena, &encoded);
    return db_run_encoded(db, sql, &encoded, out);
}

enum err db_connect(struct db *db, struct connection **out) {
    TRY(current_outage(db));
    return connection_open(db->url, out);
}

static enum err reach(struct db *db) {
    if (!atomic_exchange(&db->is_known, true)) {
        TRY(needs_check_server(db->url));
    }
    if (!db->migrated) {
        g_autoptr(Connection) connection = NULL;
        TRY(connection_open(db->url, &connection));
        if (db->migrate(connection) != ERR_OK) {
            return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE", "the database could not be migrated: %s",
                        err_message());
        }
        db->migrated = true;
    }
    struct connection *connection = NULL;
    TRY(take_connection(db, &connection));
    enum err err = needs_check_connection(connection);
    give_back(db, connection);
    return err;
}

static int64_t check(void *context) {
    struct db *db = context;
    connection_close(pop_aged(db)); /* One at a time, so that those which opened together drift apart. */
    enum err err = reach(db);
    {
        LOCKED(&db->mutex);
        db->outage = failure_capture(err);
    }
    if (err != ERR_OK) {
        db->is_known = false;
        db->failed_ms = clock_steady_ms();
        close_idle(db); /* They may fill a pooler that the next check needs. */
    }
    return health_report(DEPENDENCY, err) == ERR_OK ? CHECK_PERIOD_MS : RECHECK_PERIOD_MS;
}

enum err db_new(const char *url, enum err (*migrate)(struct connection *connection), struct db **out) {
    TRY(postgres_prepare(url));

    struct db *db = g_new(struct db, 1);
    *db = (struct db){
        .url = url,
        .migrate = migrate,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .outage = {ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE", "PostgreSQL has not been reached yet"},
    };
    health_require(DEPENDENCY);
    db->checker = worker_start_dozing("postgres-check", check, db, DOZE_DEEP_MS);
    *out = db;
    return ERR_OK;
}

void db_free(struct db *db) {
    if (db == NULL) {
        return;
    }
    worker_stop(db->checker);
    close_idle(db);
    g_free(db);
}
