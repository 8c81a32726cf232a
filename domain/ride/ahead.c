#include "domain/ride/ahead.h"

#include <glib.h>

enum {
    LONGEST_DRIVE_MS = 60 * 60 * 1000,
    UNKNOWN_DRIVE_MS = 10 * 60 * 1000,
    /* The nearest car can be given to someone else at any moment, so looks come faster as the time nears. */
    LOOKS_IN_TIME_LEFT = 3,
    SHORTEST_PAUSE_MS = 2000,
    LONGEST_PAUSE_MS = 5 * 60 * 1000,
    FLAGGED_PAUSE_MS = 15000, /* So that the desk soon sees that a warning has passed. */
};

int64_t ahead_first_look_ms(const struct ahead_rules *rules, int64_t pickup_ms) {
    return pickup_ms - MAX(rules->margin_ms + LONGEST_DRIVE_MS, rules->warning_ms);
}

/* A reserved driver who is busy keeps the ride for as long as they can still make it. One who can be asked
 * loses it only to a sooner car, and if they would be well late. */
static bool counts_on_reserved(const struct ahead_rules *rules, struct ahead_outlook outlook,
                               int64_t now_ms) {
    bool is_on_time =
        outlook.reserved_eta_ms != AHEAD_NO_CAR && now_ms + outlook.reserved_eta_ms <= outlook.pickup_ms;
    bool is_outrun = outlook.nearest_eta_ms != AHEAD_NO_CAR &&
                     outlook.nearest_eta_ms < outlook.reserved_eta_ms &&
                     now_ms + outlook.reserved_eta_ms > MAX(outlook.pickup_ms, now_ms) + rules->margin_ms;
    return outlook.reserved == RESERVED_FREE ? !is_outrun : outlook.reserved == RESERVED_BUSY && is_on_time;
}

struct ahead_decision ahead_decide(const struct ahead_rules *rules, struct ahead_outlook outlook,
                                   int64_t now_ms) {
    bool is_reserved = counts_on_reserved(rules, outlook, now_ms);
    int64_t eta_ms = is_reserved ? outlook.reserved_eta_ms : outlook.nearest_eta_ms;
    int64_t due_ms =
        outlook.pickup_ms - rules->margin_ms - (eta_ms == AHEAD_NO_CAR ? UNKNOWN_DRIVE_MS : eta_ms);
    int64_t warning_ms = outlook.pickup_ms - rules->warning_ms;

    bool lacks_car = eta_ms == AHEAD_NO_CAR || (outlook.reserved != RESERVED_NOBODY && !is_reserved);
    bool is_late = eta_ms != AHEAD_NO_CAR && now_ms + eta_ms > outlook.pickup_ms + rules->margin_ms;
    struct ahead_decision decision = {.is_at_risk = is_late || (lacks_car && now_ms >= warning_ms)};

    if (now_ms >= due_ms && !is_reserved) {
        decision.action = AHEAD_DISPATCH;
    } else if (now_ms >= due_ms && outlook.reserved == RESERVED_FREE) {
        decision.action = AHEAD_ASK_RESERVED;
    }
    int64_t longest_ms = decision.is_at_risk ? FLAGGED_PAUSE_MS : LONGEST_PAUSE_MS;
    decision.next_look_ms =
        now_ms + CLAMP((due_ms - now_ms) / LOOKS_IN_TIME_LEFT, SHORTEST_PAUSE_MS, longest_ms);
    if (now_ms < warning_ms) {
        decision.next_look_ms = MIN(decision.next_look_ms, warning_ms);
    }
    return decision;
}
