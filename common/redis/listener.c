#include "common/redis/listener.h"

#include "common/redis/feed.h"

struct channel {
    char *name;
    GQueue subscriptions;
};

struct subscription {
    struct listener *listener;
    struct channel *channel;
    GList link;         /* In its channel. */
    GList *unconfirmed; /* Its place in that queue, or NULL. */
    void *context;
    const struct subscription_handlers *handlers;
};

struct listener {
    struct feed *feed;
    GHashTable *channels;
    /* Every subscription sends a SUBSCRIBE of its own, and Redis confirms them in order. One that is
     * cancelled meanwhile leaves a NULL in its place. */
    GQueue unconfirmed;
    GList *next_recipient; /* Of the message being delivered. A handler may cancel it. */
};

static void request_confirmation(struct listener *listener, struct subscription *subscription) {
    subscription->unconfirmed = NULL;
    if (feed_send(listener->feed, "SUBSCRIBE", subscription->channel->name)) {
        g_queue_push_tail(&listener->unconfirmed, subscription);
        subscription->unconfirmed = listener->unconfirmed.tail;
    }
}

struct subscription *listener_subscribe(struct listener *listener, const char *name, void *context,
                                        const struct subscription_handlers *handlers) {
    struct channel *channel = g_hash_table_lookup(listener->channels, name);
    if (channel == NULL) {
        channel = g_new(struct channel, 1);
        *channel = (struct channel){.name = g_strdup(name)};
        g_hash_table_insert(listener->channels, channel->name, channel);
    }
    struct subscription *subscription = g_new(struct subscription, 1);
    *subscription = (struct subscription){
        .listener = listener,
        .channel = channel,
        .link = {.data = subscription},
        .context = context,
        .handlers = handlers,
    };
    g_queue_push_tail_link(&channel->subscriptions, &subscription->link);
    request_confirmation(listener, subscription);
    return subscription;
}

void listener_unsubscribe(struct subscription *subscription) {
    if (subscription == NULL) {
        return;
    }
    struct listener *listener = subscription->listener;
    struct channel *channel = subscription->channel;
    if (subscription->unconfirmed != NULL) {
        subscription->unconfirmed->data = NULL;
    }
    if (listener->next_recipient == &subscription->link) {
        listener->next_recipient = subscription->link.next;
    }
    g_queue_unlink(&channel->subscriptions, &subscription->link);
    g_free(subscription);
    if (g_queue_is_empty(&channel->subscriptions)) {
        feed_send(listener->feed, "UNSUBSCRIBE", channel->name);
        g_hash_table_remove(listener->channels, channel->name);
    }
}

static void resubscribe(void *context) {
    struct listener *listener = context;
    g_queue_clear(&listener->unconfirmed);
    GHashTableIter channels;
    g_hash_table_iter_init(&channels, listener->channels);
    for (struct channel *channel = NULL; g_hash_table_iter_next(&channels, NULL, (void **)&channel);) {
        for (GList *link = channel->subscriptions.head; link != NULL; link = link->next) {
            request_confirmation(listener, link->data);
        }
    }
}

static void confirm_oldest(struct listener *listener) {
    struct subscription *subscription = g_queue_pop_head(&listener->unconfirmed);
    if (subscription != NULL) {
        subscription->unconfirmed = NULL;
        if (subscription->handlers->on_subscribed != NULL) {
            subscription->handlers->on_subscribed(subscription->context);
        }
    }
}

static void deliver_message(struct listener *listener, const char *name, const redisReply *payload) {
    const struct channel *channel = g_hash_table_lookup(listener->channels, name);
    listener->next_recipient = channel == NULL ? NULL : channel->subscriptions.head;
    while (listener->next_recipient != NULL) {
        const struct subscription *subscription = listener->next_recipient->data;
        listener->next_recipient = listener->next_recipient->next;
        subscription->handlers->on_message(subscription->context, payload->str, payload->len);
    }
}

static void on_reply(void *context, const redisReply *reply) {
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 3) {
        return; /* The answer to a PING. */
    }
    const char *kind = reply->element[0]->str;
    if (g_strcmp0(kind, "subscribe") == 0) {
        confirm_oldest(context);
    } else if (g_strcmp0(kind, "message") == 0) {
        deliver_message(context, reply->element[1]->str, reply->element[2]);
    }
}

static void channel_free(void *value) {
    struct channel *channel = value;
    for (GList *link = NULL; (link = g_queue_pop_head_link(&channel->subscriptions)) != NULL;) {
        g_free(link->data);
    }
    g_free(channel->name);
    g_free(channel);
}

struct listener *listener_new(const struct redis_settings *settings, struct loop *loop) {
    static const struct feed_handlers handlers = {resubscribe, on_reply};
    struct listener *listener = g_new0(struct listener, 1);
    listener->channels = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, channel_free);
    listener->feed = feed_start(settings, loop, listener, &handlers);
    return listener;
}

void listener_stop(struct listener *listener) {
    feed_stop(listener->feed);
}

void listener_free(struct listener *listener) {
    if (listener != NULL) {
        feed_free(listener->feed);
        g_hash_table_unref(listener->channels);
        g_queue_clear(&listener->unconfirmed);
        g_free(listener);
    }
}
