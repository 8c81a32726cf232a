#include "cli/demo/offers.h"

struct offer_timer offer_timer_make(struct tally *tally) {
    return (struct offer_timer){
        .tally = tally,
        .waits = g_ptr_array_new(),
        .early = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

void offer_timer_clear(struct offer_timer *timer) {
    g_clear_pointer(&timer->waits, g_ptr_array_unref);
    g_clear_pointer(&timer->early, g_hash_table_unref);
}

void offer_wait_begin(struct offer_timer *timer, struct offer_wait *wait, struct point pickup,
                      size_t free_cars, int64_t now_ms) {
    size_t rivals = 0;
    for (size_t i = 0; i < timer->waits->len; i++) {
        const struct offer_wait *other = timer->waits->pdata[i];
        rivals += point_distance_m(other->pickup, pickup) <= 2 * REACH_M;
    }
    *wait = (struct offer_wait){
        .running = true, .in_reach = free_cars > rivals, .pickup = pickup, .began_ms = now_ms};
    g_ptr_array_add(timer->waits, wait);
}

static void stop(struct offer_timer *timer, struct offer_wait *wait, bool offered, int64_t now_ms) {
    if (offered) {
        delays_add(&timer->tally->first_offer_all, now_ms - wait->began_ms);
    }
    if (wait->in_reach && *wait->ride_id != '\0') {
        delays_add(&timer->tally->first_offer_in_reach, now_ms - wait->began_ms);
    }
    wait->running = false;
    g_ptr_array_remove_fast(timer->waits, wait);
}

void offer_wait_name(struct offer_timer *timer, struct offer_wait *wait, const char *ride_id) {
    g_strlcpy(wait->ride_id, ride_id, sizeof wait->ride_id);
    const int64_t *offered_ms = g_hash_table_lookup(timer->early, ride_id);
    if (offered_ms != NULL) {
        stop(timer, wait, true, *offered_ms);
        g_hash_table_remove(timer->early, ride_id);
    }
}

void offer_timer_saw(struct offer_timer *timer, const char *ride_id, int64_t now_ms) {
    bool any_unnamed = false;
    for (size_t i = 0; i < timer->waits->len; i++) {
        struct offer_wait *wait = timer->waits->pdata[i];
        if (g_str_equal(wait->ride_id, ride_id)) {
            stop(timer, wait, true, now_ms);
            return;
        }
        any_unnamed = any_unnamed || *wait->ride_id == '\0';
    }
    if (!any_unnamed) { /* Then these are second offers, or for someone else's rides. */
        g_hash_table_remove_all(timer->early);
    } else if (!g_hash_table_contains(timer->early, ride_id)) {
        g_hash_table_insert(timer->early, g_strdup(ride_id), g_memdup2(&now_ms, sizeof now_ms));
    }
}

void offer_wait_end(struct offer_timer *timer, struct offer_wait *wait, int64_t now_ms) {
    if (wait->running) {
        stop(timer, wait, false, now_ms);
    }
}
