#include "common/clients/redis/batch.h"

#include "common/clients/redis/replies.h"

#include <assert.h>

struct redis_batch {
    GString *commands;
    size_t size;
    GPtrArray *replies; /* By command, with NULL for those that have none yet. */
    struct arena arena; /* Owns the replies. */
};

struct redis_batch *redis_batch_new(void) {
    struct redis_batch *batch = g_new(struct redis_batch, 1);
    *batch = (struct redis_batch){.commands = g_string_new(NULL), .replies = g_ptr_array_new()};
    return batch;
}

void redis_batch_free(struct redis_batch *batch) {
    if (batch != NULL) {
        g_string_free(batch->commands, true);
        g_ptr_array_unref(batch->replies);
        arena_clear(&batch->arena);
        g_free(batch);
    }
}

void redis_batch_add(struct redis_batch *batch, const char *format, ...) {
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    assert(size > 0);
    g_string_append_len(batch->commands, command, size);
    redisFreeCommand(command);
    batch->size++;
}

static char *put_line_end(char *at) {
    *at++ = '\r';
    *at++ = '\n';
    return at;
}

static char *put_length(char *at, char type, size_t length) {
    *at++ = type;
    for (size_t rest = length; rest >= 10; rest /= 10) {
        at++;
    }
    char *digit = at;
    do {
        *digit-- = (char)('0' + length % 10);
    } while ((length /= 10) > 0);
    return put_line_end(at + 1);
}

/* Every ping comes this way. hiredis's formatters would add a tenth to the cost of the geo index. */
void redis_batch_add_argv(struct redis_batch *batch, size_t count, const char **arguments,
                          const size_t *sizes) {
    const size_t framing = sizeof "$18446744073709551615\r\n\r\n";
    size_t start = batch->commands->len, most = framing;
    for (size_t i = 0; i < count; i++) {
        most += framing + sizes[i];
    }
    char *at = put_length(g_string_set_size(batch->commands, start + most)->str + start, '*', count);
    for (size_t i = 0; i < count; i++) {
        at = put_length(at, '$', sizes[i]);
        if (sizes[i] > 0) {
            memcpy(at, arguments[i], sizes[i]);
        }
        at = put_line_end(at + sizes[i]);
    }
    g_string_truncate(batch->commands, (size_t)(at - batch->commands->str));
    batch->size++;
}

size_t redis_batch_size(const struct redis_batch *batch) {
    return batch->size;
}

const redisReply *redis_batch_reply(const struct redis_batch *batch, size_t index) {
    assert(index < batch->replies->len && batch->replies->pdata[index] != NULL);
    return batch->replies->pdata[index];
}

const redisReply *redis_batch_answer(const struct redis_batch *batch, size_t index) {
    const redisReply *reply = index < batch->replies->len ? batch->replies->pdata[index] : NULL;
    return reply != NULL && reply->type != REDIS_REPLY_ERROR ? reply : NULL;
}

const char *batch_commands(const struct redis_batch *batch, size_t *size) {
    *size = batch->commands->len;
    return batch->commands->str;
}

bool batch_read_reply(struct redis_batch *batch, size_t index, redisContext *connection) {
    assert(index < batch->size);
    if (batch->replies->len < batch->size) {
        g_ptr_array_set_size(batch->replies, (int)batch->size);
    }
    batch->replies->pdata[index] = reply_read(connection, &batch->arena);
    return batch->replies->pdata[index] != NULL;
}
