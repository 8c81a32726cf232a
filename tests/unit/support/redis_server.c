#include "tests/unit/support/redis_server.h"

#include "tests/unit/support/unit.h"

struct server redis_server;
struct redis *redis;

static void start(void) {
    static const char program[] = DEPS "/main/bin/redis-server";
    server_start(&redis_server, (const char *[]){program, "--bind", "127.0.0.1", "--port", redis_server.port,
                                                 "--save", "", "--latency-tracking", "no", NULL});
}

void redis_server_setup(void) {
    server_reserve(&redis_server);
    start();
    redis = redis_new(&(struct redis_settings){.address = redis_server.address});
}

void redis_server_teardown(void) {
    redis_free(redis);
    server_release(&redis_server);
}

static bool answers(void) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "PING");
    return redis_run(redis, batch) == ERR_OK;
}

void redis_server_restart(void) {
    start();
    while (!answers()) {
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}

int64_t redis_server_run(const char *command) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, command);
    ck_assert_ok(redis_run(redis, batch));
    return redis_batch_reply(batch, 0)->integer;
}

int64_t redis_server_info(const char *name) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "INFO");
    ck_assert_ok(redis_run(redis, batch));
    g_autofree char *label = g_strdup_printf("\n%s:", name);
    const char *line = strstr(redis_batch_reply(batch, 0)->str, label);
    ck_assert_ptr_nonnull(line);
    return g_ascii_strtoll(line + strlen(label), NULL, 10);
}
