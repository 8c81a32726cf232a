#include "tests/fuzz/support/redis_stand_in.h"

#include "tests/fuzz/support/fuzz.h"

#define SEPARATOR "\n--\n"

enum err run_nothing(struct redis *redis, struct redis_batch *batch) STANDS_IN_FOR(redis_run);
const redisReply *same_reply(const struct redis_batch *batch, size_t index) STANDS_IN_FOR(redis_batch_reply);
bool is_a_cluster(const struct redis *redis) STANDS_IN_FOR(redis_is_sharded);

static redisReply answer;

static redisReply *string_reply(struct arena *arena, const uint8_t *bytes, size_t size) {
    redisReply *reply = arena_array(arena, redisReply, 1);
    reply->type = REDIS_REPLY_STRING;
    reply->str = memcpy(arena_alloc(arena, size + 1), bytes, size);
    reply->len = size;
    return reply;
}

const redisReply *redis_will_answer(struct arena *arena, const uint8_t *bytes, size_t size) {
    answer = (redisReply){.type = REDIS_REPLY_ARRAY,
                          .element = arena_array(arena, redisReply *, size / strlen(SEPARATOR) + 1)};
    const uint8_t *end = bytes + size;
    for (const uint8_t *cut; (cut = memmem(bytes, end - bytes, SEPARATOR, strlen(SEPARATOR))) != NULL;
         bytes = cut + strlen(SEPARATOR)) {
        answer.element[answer.elements++] = string_reply(arena, bytes, cut - bytes);
    }
    answer.element[answer.elements++] = string_reply(arena, bytes, end - bytes);
    return &answer;
}

enum err run_nothing(G_GNUC_UNUSED struct redis *redis, G_GNUC_UNUSED struct redis_batch *batch) {
    return ERR_OK;
}

bool is_a_cluster(G_GNUC_UNUSED const struct redis *redis) {
    return true;
}

const redisReply *same_reply(G_GNUC_UNUSED const struct redis_batch *batch, G_GNUC_UNUSED size_t index) {
    return &answer;
}
