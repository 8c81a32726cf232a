#include "common/redis/batch.h"

#include <assert.h>

struct redis_batch {
    GString *commands;
    size_t size;
    GPtrArray *replies; /* By command, with NULL for those that have none yet. */
};

struct redis_batch *redis_batch_new(void) {
    struct redis_batch *batch = g_new(struct redis_batch, 1);
    *batch = (struct redis_batch){.commands = g_string_new(NULL),
                                  .replies = g_ptr_array_new_with_free_func(freeReplyObject)};
    return batch;
}

void redis_batch_free(struct redis_batch *batch) {
    if (batch != NULL) {
        g_string_free(batch->commands, true);
        g_ptr_array_unref(batch->replies);
        g_free(batch);
    }
}

static void add_formatted(struct redis_batch *batch, char *command, long long size) {
    assert(size > 0);
    g_string_append_len(batch->commands, command, size);
    redisFreeCommand(command);
    batch->size++;
}

void redis_batch_add(struct redis_batch *batch, const char *format, ...) {
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    add_formatted(batch, command, size);
}

void redis_batch_add_argv(struct redis_batch *batch, size_t count, const char **arguments,
                          const size_t *sizes) {
    char *command = NULL;
    long long size = redisFormatCommandArgv(&command, (int)count, arguments, sizes);
    add_formatted(batch, command, size);
}

size_t redis_batch_size(const struct redis_batch *batch) {
    return batch->size;
}

const redisReply *redis_batch_reply(const struct redis_batch *batch, size_t index) {
    assert(index < batch->replies->len && batch->replies->pdata[index] != NULL);
    return batch->replies->pdata[index];
}

const char *batch_commands(const struct redis_batch *batch, size_t *size) {
    *size = batch->commands->len;
    return batch->commands->str;
}

bool batch_read_reply(struct redis_batch *batch, size_t index, redisContext *connection) {
    assert(index < batch->size);
    void *reply = NULL;
    if (redisGetReply(connection, &reply) != REDIS_OK) {
        return false;
    }
    if (batch->replies->len < batch->size) {
        g_ptr_array_set_size(batch->replies, (int)batch->size);
    }
    freeReplyObject(batch->replies->pdata[index]);
    batch->replies->pdata[index] = reply;
    return true;
}
