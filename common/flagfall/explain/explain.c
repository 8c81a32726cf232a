#include "common/flagfall/explain/explain.h"

#include "common/wire/wire.h"

#define EXPLAIN_KEY "explain:%s"

void explain_append(struct redis_batch *batch, const char *ride_id, const Flagfall__V1__DispatchRound *round,
                    int64_t ttl_s) {
    g_auto(Arena) arena = {0};
    ProtobufCBinaryData packed = wire_pack(&arena, round);
    redis_batch_add(batch, "RPUSH " EXPLAIN_KEY " %b", ride_id, packed.data, packed.len);
    redis_batch_add(batch, "EXPIRE " EXPLAIN_KEY " %lld", ride_id, (long long)ttl_s);
    redis_batch_add(batch, "LTRIM " EXPLAIN_KEY " %d -1", ride_id, -EXPLAIN_MAX_ROUNDS);
}

void explain_remove(struct redis_batch *batch, const char *ride_id, ProtobufCBinaryData packed) {
    redis_batch_add(batch, "LREM " EXPLAIN_KEY " -1 %b", ride_id, packed.data, packed.len);
}

void explain_retract(struct redis_batch *batch, const char *ride_id,
                     const Flagfall__V1__DispatchRound *round) {
    g_auto(Arena) arena = {0};
    explain_remove(batch, ride_id, wire_pack(&arena, round));
}

void explain_forget(struct redis_batch *batch, const char *ride_id) {
    redis_batch_add(batch, "DEL " EXPLAIN_KEY, ride_id);
}

void explain_ask(struct redis_batch *batch, const char *ride_id) {
    redis_batch_add(batch, "LRANGE " EXPLAIN_KEY " 0 -1", ride_id);
    redis_batch_add(batch, "PTTL " EXPLAIN_KEY, ride_id);
}

void explain_unpack(ProtobufCBinaryData packed, struct arena *arena, GPtrArray *rounds) {
    const ProtobufCMessageDescriptor *type = &flagfall__v1__dispatch_round__descriptor;
    /* Broken text in one round would make a client refuse the whole explanation. */
    bool is_sound = wire_check_text(type, packed.data, packed.len) == ERR_OK;
    void *round = is_sound ? wire_unpack(arena, type, packed.data, packed.len) : NULL;
    if (round != NULL) {
        g_ptr_array_add(rounds, round);
    }
}

enum err explain_read(struct redis *redis, const char *ride_id, struct arena *arena, GPtrArray *rounds) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    explain_ask(batch, ride_id);
    TRY(redis_run(redis, batch));
    const redisReply *list = redis_batch_reply(batch, 0);
    for (size_t i = 0; i < list->elements; i++) {
        explain_unpack((ProtobufCBinaryData){list->element[i]->len, (uint8_t *)list->element[i]->str}, arena,
                       rounds);
    }
    return ERR_OK;
}
