/* Bounds what callers without a token can take of a listener. For any thread.
 *
 * A connection is a stranger until it carries a valid token, and only strangers are ever closed here. No new
 * connection is refused: older ones make room. An address can be a carrier's NAT or a load balancer, so what
 * it has done never costs a caller who shows a token, or a probe that asks once and leaves.
 *
 * A gateway keeps 10,000 strangers and any other service 2,000, within half the open files. Past that, the
 * address with the most loses its oldest, and an IPv6 address counts as its /64. A rider's or a driver's
 * connections past 100 count as strangers. An address may make calls-per-second calls without a token, and
 * then one a second for each connection. A stranger is closed past that, or past 128 KiB after such a call.
 *
 * `peer` is a connection's name, as in socket.h. */
#pragma once

#include "common/auth/auth.h"
#include "common/base/socket.h"

struct connections;

struct connections *connections_new(size_t max_strangers);
/* Of one address's calls without a token. Before any connection is added. */
void connections_set_rate(struct connections *all, int64_t calls_per_second);
void connections_free(struct connections *all);

/* For each socket, as soon as it is accepted. */
void connections_add(struct connections *all, int fd);
/* A call with a valid token has come by it. */
void connections_vouch(struct connections *all, const char *peer, const struct identity *caller);

/* Counts a call without a valid token, and closes a stranger that floods. False if it is over the limit,
 * so that only what is cheap should be answered. */
bool connections_count_call(struct connections *all, const char *peer);
/* A stranger's request is about to be read. gRPC holds all of a message before it checks the size, so from
 * here on the bytes are counted. */
void connections_watch_bytes(struct connections *all, const char *peer);

/* Call it a few times a second. */
void connections_sweep(struct connections *all);
