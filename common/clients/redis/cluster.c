#include "common/clients/redis/cluster.h"

#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"

enum { CHECK_PERIOD_MS = 1000, RECHECK_PERIOD_MS = 200 };

struct cluster {
    struct redis_settings settings;
    struct slot_map *map;
    void *context;
    void (*on_checked)(void *context, enum err err);
    size_t turn; /* The primaries take turns to give the map, so that no one's stale view lasts. */

    pthread_mutex_t mutex;
    pthread_cond_t first_checked;
    struct worker *checker;
    bool checked, mapped;
    struct failure unmapped; /* Why not. */
};

static enum err ask(struct node *node, struct redis_batch *question) {
    enum err err = node_exchange(node, question);
    node_set_outage(node, err);
    TRY(err);
    const redisReply *reply = redis_batch_reply(question, 0);
    if (reply->type == REDIS_REPLY_ERROR && strstr(reply->str, "cluster support disabled") != NULL) {
        return REDIS_FAIL(
            "Redis at %s is not part of a cluster. Give it as redis-address, not redis-cluster-nodes",
            node_address(node));
    }
    return node_check_reply(node, reply);
}

static enum err check_primary(struct node *node) {
    g_autoptr(RedisBatch) question = redis_batch_new();
    redis_batch_add(question, "CLUSTER INFO");
    TRY(ask(node, question));
    const redisReply *info = redis_batch_reply(question, 0);
    if (info->type != REDIS_REPLY_STRING || strstr(info->str, "cluster_state:ok") == NULL) {
        return REDIS_FAIL("Redis at %s says that the cluster is down", node_address(node));
    }
    return ERR_OK;
}

static enum err load_map_from(struct cluster *cluster, struct node *node) {
    g_autoptr(RedisBatch) question = redis_batch_new();
    redis_batch_add(question, "CLUSTER SLOTS");
    TRY(ask(node, question));
    return slot_map_load(cluster->map, redis_batch_reply(question, 0), node_address(node));
}

/* For when no primary is well, or none is known. A failure is that of the first address in the settings. */
static enum err load_map_from_others(struct cluster *cluster) {
    g_auto(GStrv) replicas = slot_map_replicas(cluster->map);
    g_auto(GStrv) seeds = g_strsplit(cluster->settings.cluster_nodes, ",", 0);
    g_autoptr(GStrvBuilder) both = g_strv_builder_new();
    g_strv_builder_addv(both, (const char **)replicas);
    g_strv_builder_addv(both, (const char **)seeds);
    g_auto(GStrv) addresses = g_strv_builder_end(both);

    struct failure failure = {0};
    for (size_t i = 0; addresses[i] != NULL; i++) {
        struct node *node = node_new(&cluster->settings, addresses[i]);
        enum err err = load_map_from(cluster, node);
        node_release(node);
        if (err == ERR_OK) {
            return ERR_OK;
        }
        if (i == g_strv_length(replicas)) {
            failure = failure_capture(err);
        }
    }
    return failure_raise(&failure);
}

/* A primary that is cut off from the others says that the cluster is down, and its map may be old. */
static enum err load_map(struct cluster *cluster, const GPtrArray *primaries, const struct failure *states) {
    cluster->turn++;
    for (int only_well = 1; only_well >= 0; only_well--) {
        for (size_t i = 0; i < primaries->len; i++) {
            size_t next = (cluster->turn + i) % primaries->len;
            struct node *node = primaries->pdata[next];
            if ((states[next].err == ERR_OK) == only_well && node_outage(node) == ERR_OK &&
                load_map_from(cluster, node) == ERR_OK) {
                return ERR_OK;
            }
        }
    }
    return load_map_from_others(cluster);
}

/* Of the primaries in the new map. One that is away is named before one that only reports the effect. */
static enum err judge(struct cluster *cluster, GPtrArray *checked, const struct failure *states) {
    g_autoptr(GPtrArray) primaries = slot_map_primaries(cluster->map);
    struct failure worst = {0};
    for (size_t i = 0; i < primaries->len; i++) {
        struct node *node = primaries->pdata[i];
        guint place = 0;
        struct failure state =
            g_ptr_array_find(checked, node, &place) ? states[place] : failure_capture(check_primary(node));
        TRY(node_outage(node));
        if (worst.err == ERR_OK) {
            worst = state;
        }
    }
    return worst.err == ERR_OK ? ERR_OK : failure_raise(&worst);
}

static void note_load(struct cluster *cluster, enum err err) {
    LOCKED(&cluster->mutex);
    cluster->checked = true;
    cluster->mapped = cluster->mapped || err == ERR_OK;
    cluster->unmapped = failure_capture(err);
    pthread_cond_broadcast(&cluster->first_checked);
}

static enum err check_cluster(struct cluster *cluster) {
    g_autoptr(GPtrArray) primaries = slot_map_primaries(cluster->map);
    g_autofree struct failure *states = g_new(struct failure, primaries->len + 1);
    for (size_t i = 0; i < primaries->len; i++) {
        states[i] = failure_capture(check_primary(primaries->pdata[i]));
    }
    enum err err = load_map(cluster, primaries, states);
    note_load(cluster, err);
    return err == ERR_OK ? judge(cluster, primaries, states) : err;
}

/* One node of a cluster answers PING, and then refuses most keys. These fall in each quarter of the slots.
 * Only a redirect counts: a proxy, or a cluster of one primary, serves as a single Redis does. */
static enum err examine_single(struct node *node) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "PING");
    for (int i = 0; i < 4; i++) {
        redis_batch_add(batch, "GET geo:check{%d}", i);
    }
    TRY(node_exchange(node, batch));
    for (size_t i = 0; i < redis_batch_size(batch); i++) {
        const redisReply *reply = redis_batch_reply(batch, i);
        TRY(i == 0 || reply_is_error(reply, "MOVED ") ? node_check_reply(node, reply) : ERR_OK);
    }
    return ERR_OK;
}

static enum err check_single(struct cluster *cluster) {
    struct node *node = slot_map_owner(cluster->map, 0);
    enum err err = examine_single(node);
    node_set_outage(node, err);
    node_release(node);
    return err;
}

static int64_t check(void *context) {
    struct cluster *cluster = context;
    enum err err = redis_is_cluster(&cluster->settings) ? check_cluster(cluster) : check_single(cluster);
    cluster->on_checked(cluster->context, err);
    return err == ERR_OK ? CHECK_PERIOD_MS : RECHECK_PERIOD_MS;
}

struct cluster *cluster_new(const struct redis_settings *settings) {
    struct cluster *cluster = g_new(struct cluster, 1);
    *cluster = (struct cluster){
        .settings = *settings,
        .map = slot_map_new(settings),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .first_checked = PTHREAD_COND_INITIALIZER,
    };
    cluster->checked = cluster->mapped = !redis_is_cluster(settings);
    return cluster;
}

void cluster_watch(struct cluster *cluster, void *context, void (*on_checked)(void *context, enum err err)) {
    LOCKED(&cluster->mutex);
    cluster->context = context;
    cluster->on_checked = on_checked;
    cluster->checker = worker_start_dozing("redis-check", check, cluster, DOZE_DEEP_MS);
}

static struct worker *take_checker(struct cluster *cluster) {
    LOCKED(&cluster->mutex);
    return g_steal_pointer(&cluster->checker);
}

void cluster_stop(struct cluster *cluster) {
    worker_stop(take_checker(cluster));
}

void cluster_free(struct cluster *cluster) {
    cluster_stop(cluster);
    slot_map_free(cluster->map);
    g_free(cluster);
}

struct slot_map *cluster_map(const struct cluster *cluster) {
    return cluster->map;
}

/* The first check ends, since each node that it tries has a timeout. */
enum err cluster_await_map(struct cluster *cluster) {
    LOCKED(&cluster->mutex);
    while (!cluster->checked) {
        pthread_cond_wait(&cluster->first_checked, &cluster->mutex);
    }
    return cluster->mapped ? ERR_OK : failure_raise(&cluster->unmapped);
}

void cluster_report_away(struct cluster *cluster, struct node *node, enum err err) {
    node_set_outage(node, err);
    LOCKED(&cluster->mutex);
    if (cluster->checker != NULL) {
        worker_wake(cluster->checker);
    }
}
