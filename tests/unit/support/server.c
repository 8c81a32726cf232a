#include "tests/unit/support/server.h"

#include "tests/unit/support/unit.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void server_reserve(struct server *server) {
    *server = (struct server){.reservation = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    ck_assert_int_ge(server->reservation, 0);
    ck_assert_int_eq(setsockopt(server->reservation, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    ck_assert_int_eq(bind(server->reservation, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(server->reservation, (struct sockaddr *)&address, &size), 0);
    snprintf(server->port, sizeof server->port, "%d", ntohs(address.sin_port));
    snprintf(server->address, sizeof server->address, "127.0.0.1:%s", server->port);
}

static void die_with_parent(G_GNUC_UNUSED void *context) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool is_listening(const struct server *server) {
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    ck_assert_int_eq(getsockname(server->reservation, (struct sockaddr *)&address, &size), 0);
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(client, 0);
    bool connected = connect(client, (struct sockaddr *)&address, size) == 0;
    close(client);
    return connected;
}

void server_start(struct server *server, const char *const *argv) {
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL;
    ck_assert_msg(g_spawn_async(NULL, (char **)argv, NULL, flags, die_with_parent, NULL, &server->pid, NULL),
                  "cannot run %s", argv[0]);
    while (!is_listening(server)) {
        ck_assert_msg(waitpid(server->pid, NULL, WNOHANG) == 0, "%s exited", argv[0]);
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    }
}

void server_kill(struct server *server) {
    if (server->pid != 0) {
        kill(server->pid, SIGKILL);
        waitpid(server->pid, NULL, 0);
        server->pid = 0;
    }
}

void server_release(struct server *server) {
    server_kill(server);
    close(server->reservation);
}
