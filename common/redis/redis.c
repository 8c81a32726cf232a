#include "common/redis/redis.h"

#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/health/health.h"
#include "common/redis/batch.h"
#include "common/redis/connection.h"

#include <poll.h>

#define DEPENDENCY "Redis"

enum { CHECK_PERIOD_MS = 1000, RECHECK_PERIOD_MS = 200 };

#define FIELD(name) .offset = offsetof(struct redis_settings, name)
const struct setting redis_setting_rows[] = {
    {"redis-address", SETTING_ADDRESS, FIELD(address), .fallback = "127.0.0.1:6379",
     .help = "Redis 8 or Valkey 9, for the geo index, leases and live updates."},
    {"redis-user", SETTING_TEXT, FIELD(user), .fallback = "", .needs = {"redis-password"},
     .help = "The ACL user to be in Redis. Without it, the default user."},
    {"redis-password", SETTING_SECRET, FIELD(password), .fallback = "",
     .help = "The password of redis-user, or of the default user."},
    {"redis-tls", SETTING_SWITCH, FIELD(tls),
     .help = "Reach Redis by TLS. Its certificate must be for the host in redis-address."},
    {"redis-ca-file", SETTING_FILE, FIELD(ca_file), .fallback = "", .needs = {"redis-tls"},
     .help = "The authorities to trust for Redis's certificate, as PEM. Without it, the public ones."},
    {"redis-cert-file", SETTING_FILE, FIELD(cert_file), .fallback = "",
     .needs = {"redis-key-file", "redis-tls"}, .help = "A client certificate to show Redis, as PEM."},
    {"redis-key-file", SETTING_FILE, FIELD(key_file), .fallback = "", .needs = {"redis-cert-file"},
     .help = "The key of redis-cert-file, as unencrypted PEM."},
    {0},
};

struct redis {
    struct redis_settings settings;
    struct worker *checker;

    pthread_mutex_t mutex;
    GQueue idle;           /* At most one for each thread that has made a call. */
    struct failure outage; /* Set when a connection fails, and cleared by the checker. */
};

static redisContext *pop_idle(struct redis *redis) {
    LOCKED(&redis->mutex);
    return g_queue_pop_head(&redis->idle);
}

/* Redis, or a proxy, may have closed an idle connection. Little else could make one readable. */
static enum err take_connection(struct redis *redis, redisContext **out) {
    while ((*out = pop_idle(redis)) != NULL) {
        if (poll(&(struct pollfd){(*out)->fd, POLLIN, 0}, 1, 0) == 0) {
            return ERR_OK;
        }
        redisFree(*out);
    }
    return redis_connect(&redis->settings, out);
}

static enum err exchange(struct redis *redis, struct redis_batch *batch) {
    redisContext *connection = NULL;
    TRY(take_connection(redis, &connection));
    size_t size = 0;
    const char *commands = batch_commands(batch, &size);
    redisAppendFormattedCommand(connection, commands, size);
    for (size_t i = 0, count = redis_batch_size(batch); i < count; i++) {
        if (!batch_read_reply(batch, i, connection)) {
            enum err err = redis_connection_failure(&redis->settings, connection);
            redisFree(connection);
            return err;
        }
    }
    LOCKED(&redis->mutex);
    g_queue_push_head(&redis->idle, connection);
    return ERR_OK;
}

static enum err check_replies(const struct redis *redis, const struct redis_batch *batch) {
    for (size_t i = 0, count = redis_batch_size(batch); i < count; i++) {
        const redisReply *reply = redis_batch_reply(batch, i);
        if (reply->type == REDIS_REPLY_ERROR) {
            return FAIL(ERR_UNAVAILABLE, "REDIS_UNAVAILABLE", "Redis at %s refused a command: %s",
                        redis->settings.address, reply->str);
        }
    }
    return ERR_OK;
}

static void close_connection(void *connection) {
    redisFree(connection);
}

static void set_outage(struct redis *redis, enum err err) {
    LOCKED(&redis->mutex);
    redis->outage = failure_capture(err);
    if (err != ERR_OK) {
        g_queue_clear_full(&redis->idle, close_connection); /* When one has died, so have the rest. */
    }
}

static enum err current_outage(struct redis *redis) {
    LOCKED(&redis->mutex);
    return redis->outage.err == ERR_OK ? ERR_OK : failure_raise(&redis->outage);
}

enum err redis_run(struct redis *redis, struct redis_batch *batch) {
    if (redis_batch_size(batch) == 0) {
        return ERR_OK;
    }
    TRY(current_outage(redis));
    enum err err = exchange(redis, batch);
    if (err != ERR_OK) {
        set_outage(redis, err);
        worker_wake(redis->checker);
        return err;
    }
    return check_replies(redis, batch);
}

static int64_t check(void *context) {
    struct redis *redis = context;
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "PING");
    if (setting_has_text(redis->settings.user)) {
        /* A new ACL user has no channels. It would look healthy, and no driver would hear of an offer. */
        redis_batch_add(batch, "PUBLISH flagfall:check 1");
    }
    enum err err = exchange(redis, batch);
    if (err == ERR_OK) {
        err = check_replies(redis, batch);
    }
    set_outage(redis, err);
    return health_report(DEPENDENCY, err) == ERR_OK ? CHECK_PERIOD_MS : RECHECK_PERIOD_MS;
}

struct redis *redis_new(const struct redis_settings *settings) {
    struct redis *redis = g_new(struct redis, 1);
    *redis = (struct redis){.settings = *settings, .mutex = PTHREAD_MUTEX_INITIALIZER};
    health_expect(DEPENDENCY);
    redis->checker = worker_start("redis-check", check, redis);
    return redis;
}

void redis_free(struct redis *redis) {
    if (redis != NULL) {
        worker_stop(redis->checker);
        g_queue_clear_full(&redis->idle, close_connection);
        g_free(redis);
    }
}
