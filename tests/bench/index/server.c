#include "tests/bench/index/server.h"

#include "common/base/address.h"

redisContext *server_connect(const char *address) {
    struct address parsed;
    if (address_parse(address, &parsed) != ERR_OK) {
        g_error("%s", err_message());
    }
    static const struct timeval timeout = {.tv_sec = 30};
    redisOptions options = {.connect_timeout = &timeout, .command_timeout = &timeout};
    REDIS_OPTIONS_SET_TCP(&options, parsed.host, parsed.port);
    redisContext *server = redisConnectWithOptions(&options);
    if (server->err != 0) {
        g_error("%s: %s", address, server->errstr);
    }
    return server;
}

redisReply *server_reply(redisContext *server) {
    redisReply *reply = NULL;
    if (redisGetReply(server, (void **)&reply) != REDIS_OK || reply->type == REDIS_REPLY_ERROR) {
        g_error("%s", reply == NULL ? server->errstr : reply->str);
    }
    return reply;
}

double server_info(redisContext *server, const char *section, const char *name) {
    redisAppendCommand(server, "INFO %s", section);
    g_autoptr(redisReply) reply = server_reply(server);
    g_autofree char *label = g_strdup_printf("\n%s:", name);
    const char *line = strstr(reply->str, label);
    if (line == NULL) {
        g_error("INFO has no %s", name);
    }
    return g_ascii_strtod(line + strlen(label), NULL);
}

double server_cpu_s(redisContext *server) {
    return server_info(server, "cpu", "used_cpu_sys") + server_info(server, "cpu", "used_cpu_user");
}
