#include "common/base/doze.h"

#include "common/base/clock.h"
#include "common/base/lock.h"

#include <glib.h>
#include <stdatomic.h>

struct subscription {
    void (*wake)(void *sleeper);
    void *sleeper;
};

static _Atomic int64_t after_ms, stirred_ms;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GList *subscriptions;

void doze_after(int64_t quiet_ms) {
    stirred_ms = clock_steady_ms();
    after_ms = quiet_ms;
}

bool is_dozing(void) {
    int64_t quiet_ms = after_ms;
    return quiet_ms != 0 && clock_steady_ms() - stirred_ms >= quiet_ms;
}

void doze_stir(void) {
    int64_t quiet_ms = after_ms;
    if (quiet_ms == 0) {
        return;
    }
    int64_t before_ms = atomic_exchange(&stirred_ms, clock_steady_ms());
    /* By the clock as it is after the exchange, so whoever saw the old value and dozed off is woken. */
    if (clock_steady_ms() - before_ms >= quiet_ms) {
        LOCKED(&mutex);
        for (const GList *each = subscriptions; each != NULL; each = each->next) {
            const struct subscription *subscription = each->data;
            subscription->wake(subscription->sleeper);
        }
    }
}

void doze_subscribe(void (*wake)(void *sleeper), void *sleeper) {
    struct subscription subscription = {wake, sleeper};
    LOCKED(&mutex);
    subscriptions = g_list_prepend(subscriptions, g_memdup2(&subscription, sizeof subscription));
}

void doze_unsubscribe(void *sleeper) {
    LOCKED(&mutex);
    for (GList *each = subscriptions; each != NULL; each = each->next) {
        if (((struct subscription *)each->data)->sleeper == sleeper) {
            g_free(each->data);
            subscriptions = g_list_delete_link(subscriptions, each);
            return;
        }
    }
}
