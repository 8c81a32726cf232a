/* The PEM files of one end of a TLS connection, which can be renewed while the process runs.
 *
 * gRPC's own file watcher hands on whatever it reads, so a renewal caught half way would fail every
 * handshake. Here a change counts only once the files have stopped changing and fit together. */
#pragma once

#include "common/base/err.h"

struct tls_file {
    const char *setting; /* A literal, for messages. */
    const char *path;    /* "" if there is none. */
};

/* A chain and a key go together. */
struct tls_files {
    struct tls_file chain, key, roots;
};

/* What they hold. NULL where there is no file. */
struct tls_pem {
    char *chain, *key, *roots;
};

/* `pem` lasts until this returns. */
typedef void tls_loaded_fn(void *context, const struct tls_pem *pem);

struct tls_watch;

/* Calls `on_loaded` before it returns, and after each renewal from a thread of its own. A failure names the
 * setting and the cause. Borrows the texts in `files`. */
MUST_USE enum err tls_watch_start(const struct tls_files *files, void *context, tls_loaded_fn *on_loaded,
                                  struct tls_watch **out);
void tls_watch_stop(struct tls_watch *watch);
