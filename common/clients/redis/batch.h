/* Commands to send in one round trip, and then their replies.
 *
 * So that a batch can be split over a cluster, each command touches one key: its first argument, or a
 * script's first key. Only commands on the same key are sure to run in order. There, PUBLISH is sent as
 * SPUBLISH, which is what a listener hears. */
#pragma once

#include "common/base/err.h"

#include <glib.h>
#include <hiredis/hiredis.h>
#include <stdbool.h>

typedef struct redis_batch RedisBatch;

struct redis_batch *redis_batch_new(void);
void redis_batch_free(struct redis_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RedisBatch, redis_batch_free)

/* hiredis's format: %s is text and %b is a pointer and a size_t, and neither can add an argument. */
void redis_batch_add(struct redis_batch *batch, const char *format, ...);
void redis_batch_add_argv(struct redis_batch *batch, size_t count, const char **arguments,
                          const size_t *sizes);
size_t redis_batch_size(const struct redis_batch *batch);
/* After redis_run has succeeded. The batch owns the reply. */
const redisReply *redis_batch_reply(const struct redis_batch *batch, size_t index);
/* The same after it has failed, for a caller that can do without a part of a cluster. NULL if that command
 * was refused or not answered. */
const redisReply *redis_batch_answer(const struct redis_batch *batch, size_t index);

/* The rest is for this folder. */

/* Its commands end to end, each a RESP array of bulk strings. Only a cluster needs to know where each one
 * ends and what its key is, and it reads that from these bytes. */
const char *batch_commands(const struct redis_batch *batch, size_t *size);

/* Waits for the connection's next reply, and makes it the reply to command `index`. A cluster reads replies
 * in any order, and reads another for a command that it has sent again.
 *
 * Whatever the connection still has to write is written first. It is left with hiredis's own reply functions
 * and nothing of the batch's, so that it can be read directly, or freed. False if it failed. */
MUST_USE bool batch_read_reply(struct redis_batch *batch, size_t index, redisContext *connection);
