#include "common/redis/connection.h"

#include "common/base/address.h"

#include <signal.h>

enum err redis_connection_failure(const struct redis_settings *settings, const redisContext *connection) {
    return FAIL(ERR_UNAVAILABLE, "REDIS_UNAVAILABLE", "Redis at %s is unavailable: %s", settings->address,
                connection->errstr);
}

enum err redis_connect(const struct redis_settings *settings, redisContext **out) {
    static const struct timeval timeout = {.tv_sec = 2};
    struct address address;
    TRY(address_parse(settings->address, &address));

    signal(SIGPIPE, SIG_IGN); /* hiredis would raise it by writing to a closed socket. */
    redisOptions options = {.connect_timeout = &timeout, .command_timeout = &timeout};
    REDIS_OPTIONS_SET_TCP(&options, address.host, address.port);
    redisContext *connection = redisConnectWithOptions(&options);
    if (connection == NULL) {
        g_error("out of memory");
    }
    if (connection->err != 0) {
        enum err err = redis_connection_failure(settings, connection);
        redisFree(connection);
        return err;
    }
    *out = connection;
    return ERR_OK;
}
