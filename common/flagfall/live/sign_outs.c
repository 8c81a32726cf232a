#include "common/flagfall/live/sign_outs.h"

#include "common/base/backoff.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/base/worker.h"
#include "common/flagfall/live/channels.h"
#include "common/runtime/log.h"

enum { PERIOD_MS = 2000, FIRST_RETRY_MS = 20, LONGEST_RETRY_MS = 250 };

struct sign_outs {
    struct rpc_server *server;
    struct loop *loop;
    struct listener *listener;
    struct sign_out_source source;
    struct subscription *subscription; /* The loop's. */
    struct worker *reader;
    int64_t failures; /* The reader's. */

    pthread_mutex_t reading; /* Held throughout, so that an older list never replaces a newer. */
    char *digest;
};

static enum err refresh(struct sign_outs *sign_outs) {
    LOCKED(&sign_outs->reading);
    g_auto(Arena) arena = {0};
    EndedSignIns *ended = NULL;
    TRY(sign_outs->source.read(sign_outs->source.context, sign_outs->digest, &arena, &ended));
    if (g_set_str(&sign_outs->digest, ended->digest)) {
        rpc_server_end_sessions(sign_outs->server, ended->session_ids, ended->n_session_ids);
    }
    return ERR_OK;
}

/* An outage is logged by whatever watches that server. */
static int64_t read_again(void *context) {
    struct sign_outs *sign_outs = context;
    enum err err = refresh(sign_outs);
    sign_outs->failures = err == ERR_OK ? 0 : sign_outs->failures + 1;
    if (err == ERR_UNAVAILABLE) {
        return backoff_delay_ms((struct backoff){FIRST_RETRY_MS, LONGEST_RETRY_MS}, sign_outs->failures,
                                g_random_double());
    }
    if (sign_outs->failures == 1) {
        log_warn("cannot read which sessions have ended", LOG_ERROR);
    }
    return PERIOD_MS;
}

static void on_subscribed(void *context) {
    const struct sign_outs *sign_outs = context;
    worker_wake(sign_outs->reader);
}

static void on_message(void *context, G_GNUC_UNUSED const void *bytes, G_GNUC_UNUSED size_t size) {
    on_subscribed(context);
}

static void subscribe(void *context) {
    static const struct subscription_handlers handlers = {on_subscribed, on_message};
    struct sign_outs *sign_outs = context;
    sign_outs->subscription =
        listener_subscribe(sign_outs->listener, CHANNEL_SIGN_OUTS, sign_outs, &handlers);
}

static void unsubscribe(void *context) {
    const struct sign_outs *sign_outs = context;
    listener_unsubscribe(sign_outs->subscription);
}

struct sign_outs *sign_outs_start(struct rpc_server *server, struct loop *loop, struct listener *listener,
                                  struct sign_out_source source) {
    struct sign_outs *sign_outs = g_new(struct sign_outs, 1);
    *sign_outs = (struct sign_outs){
        server, loop, listener, source, .reading = PTHREAD_MUTEX_INITIALIZER, .digest = g_strdup("")};
    /* Redis wakes it, and a process does not doze while Redis is away. */
    sign_outs->reader = worker_start_dozing("sign-outs", read_again, sign_outs, DOZE_DEEP_MS);
    loop_run(loop, subscribe, sign_outs);
    return sign_outs;
}

void sign_outs_stop(struct sign_outs *sign_outs) {
    loop_run(sign_outs->loop, unsubscribe, sign_outs);
    worker_stop(sign_outs->reader);
    g_free(sign_outs->digest);
    g_free(sign_outs);
}

void sign_outs_announce(struct sign_outs *sign_outs, struct redis *redis) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "PUBLISH " CHANNEL_SIGN_OUTS " %s", "");
    if (redis_run(redis, batch) != ERR_OK) {
        log_debug("other servers will learn of an ended session when they next ask", LOG_ERROR);
    }
    if (refresh(sign_outs) != ERR_OK) {
        worker_wake(sign_outs->reader);
    }
}
