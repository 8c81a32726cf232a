/* Real servers for a test, on loopback. One that is not stopped dies with the process that started it. */
#pragma once

#include <glib.h>

struct server {
    GPid pid;
    int reservation; /* A socket that keeps others off the port, also between restarts. */
    char port[8];
    char address[24]; /* host:port */
};

/* Finds a port. Nothing listens on it yet. */
void server_reserve(struct server *server);
/* Runs a program that will listen on the port, and waits until it does. */
void server_start(struct server *server, const char *const *argv);
/* Kills it, and keeps the port. */
void server_kill(struct server *server);
void server_release(struct server *server);
