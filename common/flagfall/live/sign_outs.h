/* Keeps a server told of the sessions that have ended, so that checking a token asks nobody.
 *
 * The list is in PostgreSQL. A message through Redis has it read at once, and it is read every two seconds
 * anyway, since Redis can lose one. While it cannot be read, the last list stands. */
#pragma once

#include "common/clients/redis/listener.h"
#include "common/clients/redis/redis.h"
#include "common/rpc/server.h"

#include <flagfall/internal/v1/session_service.pb-c.h>

typedef Flagfall__Internal__V1__EndedSignIns EndedSignIns;

struct sign_out_source {
    /* As ListEndedSignIns. It may block. */
    enum err (*read)(void *context, const char *digest, struct arena *arena, EndedSignIns **out);
    void *context;
};

struct sign_outs;

struct sign_outs *sign_outs_start(struct rpc_server *server, struct loop *loop, struct listener *listener,
                                  struct sign_out_source source);
/* Before the listener and the loop stop. */
void sign_outs_stop(struct sign_outs *sign_outs);

/* For whoever has just ended a session in PostgreSQL: tells the other servers, and waits until this one
 * knows. Not from the loop. */
void sign_outs_announce(struct sign_outs *sign_outs, struct redis *redis);
