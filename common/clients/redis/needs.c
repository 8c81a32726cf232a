#include "common/clients/redis/needs.h"

enum part {
    SINGLE = 1 << 0,
    PRIMARY = 1 << 1,
    REPLICA = 1 << 2,
    CLUSTER = PRIMARY | REPLICA,
    ANY = SINGLE | CLUSTER
};

/* Every command that the services send, with its options, and each kind of key and channel. %s is a tag that
 * puts the key on the node. They leave nothing behind, and nobody is subscribed to what they publish. */
static const struct need {
    const char *command;
    enum part of;
} needs[] = {
    {"PING", ANY},
    {"HSETEX geo:check-hash%s PX 1000 FIELDS 1 a 1", ANY},
    {"HLEN geo:check-hash%s", ANY},
    {"HGETALL geo:check-hash%s", ANY},
    {"HSET geo:check-hash%s a 1", ANY},
    {"HDEL geo:check-hash%s a", ANY},
    {"SET trip:check%s 1 NX PX 1000", ANY},
    {"APPEND trip:check%s 1", ANY},
    {"GETEX trip:check%s PX 1000", ANY},
    {"GET trip:check%s", ANY},
    {"DEL trip:check%s", ANY},
    {"EVAL return(redis.call('GET',KEYS[1])) 1 lock:driver:check%s", ANY},
    {"HINCRBY tally:check%s a 1", ANY},
    {"PEXPIRE tally:check%s 0", ANY},
    {"RPUSH explain:check%s a", ANY},
    {"LTRIM explain:check%s -1 -1", ANY},
    {"LRANGE explain:check%s 0 -1", ANY},
    {"LREM explain:check%s -1 a", ANY},
    {"PTTL explain:check%s", ANY},
    {"EXPIRE explain:check%s 0", ANY},

    {"PUBLISH ride:check-sent%s 1", SINGLE},
    {"SUBSCRIBE driver:check%s", SINGLE},
    {"SUBSCRIBE ride:check%s", SINGLE},
    {"SUBSCRIBE trip:check%s", SINGLE},
    {"UNSUBSCRIBE trip:check%s", SINGLE},

    {"ASKING", CLUSTER},
    {"SPUBLISH ride:check-sent%s 1", CLUSTER},
    {"SSUBSCRIBE driver:check%s", CLUSTER},
    {"SSUBSCRIBE ride:check%s", CLUSTER},
    {"SSUBSCRIBE trip:check%s", CLUSTER},
    {"SUNSUBSCRIBE trip:check%s", CLUSTER},
};

/* Redis looks a command up, and asks the ACL, before it redirects it or says that it is busy. */
static bool is_refusal(const redisReply *reply, enum part part) {
    if (part == REPLICA) {
        return reply_is_error(reply, "ERR ") || reply_is_error(reply, "NOPERM ");
    }
    return reply_is_error(reply, "") &&
           !g_regex_match_simple("^(MOVED|ASK|TRYAGAIN|CLUSTERDOWN) ", reply->str, 0, 0);
}

static enum err judge(const char *address, enum part part, const struct redis_batch *batch) {
    g_autoptr(GString) names = g_string_new(NULL);
    const redisReply *first = NULL;
    size_t index = 0;
    for (const struct need *need = needs; need < needs + G_N_ELEMENTS(needs); need++) {
        const redisReply *reply = (need->of & part) != 0 ? redis_batch_reply(batch, index++) : NULL;
        if (reply != NULL && is_refusal(reply, part)) {
            g_autofree char *name =
                g_strdup_printf(" %.*s,", (int)strcspn(need->command, " "), need->command);
            g_string_append(names, g_str_has_suffix(names->str, name) ? "" : name);
            first = first != NULL ? first : reply;
        }
    }
    if (first == NULL) {
        return ERR_OK;
    }
    bool is_old = g_str_has_prefix(first->str, "ERR unknown command");
    return REDIS_FAIL("Redis at %s refuses%s which Flagfall needs: %.*s%s", address, names->str,
                      node_refusal_size(first), first->str,
                      is_old ? ". It must be Redis 8 or Valkey 9, or later" : "");
}

/* The connection ends up subscribed, so it cannot be one of a pool. */
static enum err check(const struct redis_settings *settings, const char *address, enum part part,
                      const char *tag) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (const struct need *need = needs; need < needs + G_N_ELEMENTS(needs); need++) {
        if ((need->of & part) != 0) {
            redis_batch_add(batch, need->command, tag);
        }
    }
    struct node *node = node_new(settings, address);
    enum err err = node_exchange(node, batch);
    node_release(node);
    if (err != ERR_OK) {
        return part == REPLICA ? ERR_OK : err;
    }
    return judge(address, part, batch);
}

enum err needs_check(struct slot_map *map, const struct redis_settings *settings) {
    g_auto(GStrv) tags = slot_map_tags(map);
    for (char **tag = tags; *tag != NULL; tag++) {
        struct node *owner = slot_map_owner(map, slot_of(*tag, strlen(*tag)));
        enum err err =
            check(settings, node_address(owner), redis_is_cluster(settings) ? PRIMARY : SINGLE, *tag);
        node_release(owner);
        TRY(err);
    }
    g_auto(GStrv) replicas = slot_map_replicas(map);
    for (char **address = replicas; *address != NULL; address++) {
        TRY(check(settings, *address, REPLICA, "{0}"));
    }
    return ERR_OK;
}
