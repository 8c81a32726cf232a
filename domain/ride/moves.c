#include "domain/ride/moves.h"

const char *const ride_state_names[] = {
    "",          "REQUESTED", "OFFERED",   "ACCEPTED",  "ARRIVED", "IN_PROGRESS",
    "COMPLETED", "CANCELLED", "UNMATCHED", "SCHEDULED", NULL,
};
const char *const ride_end_names[] = {
    "",
    "DROPPED_OFF",
    "RIDER_CANCELLED",
    "OPERATOR",
    "NO_SHOW",
    "NO_CAR_IN_REACH",
    "NOT_ACCEPTED",
    "DISPATCH_UNAVAILABLE",
    "ENDED_EARLY",
    NULL,
};
const char *const ride_attention_names[] = {
    "",          "DRIVER_SILENT", "OVERDUE",        "NOT_MOVING",         "NOT_STARTED",
    "BILL_HELD", "ALARM",         "PICKUP_AT_RISK", "PICKUP_CODE_LOCKED", NULL,
};
const char *const ride_payment_method_names[] = {"", "CASH", "CARD", "ACCOUNT", NULL};
const char *const offer_state_names[] = {
    "",         "OPEN",      "DECLINED",   "TIMED_OUT",   "UNDELIVERED", "WITHDRAWN", "ACCEPTED",
    "FINISHED", "ABANDONED", "TAKEN_AWAY", "RESCHEDULED", "OVERRUN",     NULL,
};

const struct move_rule ride_moves[MOVE_COUNT] = {
    /* clang-format off */
    [MOVE_REQUEST]             = {"requested",          0,                     RIDE_REQUESTED,   OFFER_NONE,        END_NONE},
    [MOVE_SCHEDULE]            = {"scheduled",          0,                     RIDE_SCHEDULED,   OFFER_NONE,        END_NONE},
    [MOVE_FALL_DUE]            = {"fell_due",           SCHEDULED,             RIDE_REQUESTED,   OFFER_NONE,        END_NONE},
    [MOVE_OFFER]               = {"offered",            SCHEDULED | REQUESTED, RIDE_OFFERED,     OFFER_OPEN,        END_NONE},
    [MOVE_GIVE_UP]             = {"no_car_found",       REQUESTED,             RIDE_UNMATCHED,   OFFER_NONE,        END_NO_CAR_IN_REACH},
    [MOVE_MISS_DEADLINE]       = {"deadline_passed",    REQUESTED,             RIDE_UNMATCHED,   OFFER_NONE,        END_DISPATCH_UNAVAILABLE},
    [MOVE_ACCEPT]              = {"accepted",           OFFERED,               RIDE_ACCEPTED,    OFFER_ACCEPTED,    END_NONE},
    [MOVE_DECLINE]             = {"declined",           OFFERED,               RIDE_REQUESTED,   OFFER_DECLINED,    END_NONE},
    [MOVE_WITHDRAW]            = {"offer_withdrawn",    OFFERED,               RIDE_REQUESTED,   OFFER_WITHDRAWN,   END_NONE},
    [MOVE_MISS_RECEIPT]        = {"offer_undelivered",  OFFERED,               RIDE_REQUESTED,   OFFER_UNDELIVERED, END_NONE},
    [MOVE_MISS_ANSWER]         = {"offer_timed_out",    OFFERED,               RIDE_REQUESTED,   OFFER_TIMED_OUT,   END_NONE},
    [MOVE_ARRIVE]              = {"arrived",            ACCEPTED,              RIDE_ARRIVED,     OFFER_NONE,        END_NONE},
    [MOVE_ABANDON]             = {"abandoned",          FETCHING,              RIDE_REQUESTED,   OFFER_ABANDONED,   END_NONE},
    [MOVE_LOSE_DRIVER]         = {"driver_silent",      FETCHING,              RIDE_REQUESTED,   OFFER_TAKEN_AWAY,  END_NONE},
    [MOVE_OVERRUN]             = {"overran",            ACCEPTED,              RIDE_REQUESTED,   OFFER_OVERRUN,     END_NONE},
    [MOVE_NO_SHOW]             = {"no_show",            ARRIVED,               RIDE_CANCELLED,   OFFER_FINISHED,    END_NO_SHOW},
    [MOVE_START]               = {"started",            ARRIVED,               RIDE_IN_PROGRESS, OFFER_NONE,        END_NONE},
    [MOVE_MISS_CODE]           = {"wrong_code",         ARRIVED,               RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_WAIVE_CODE]          = {"code_waived",        OPEN,                  RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_RESERVE]             = {"reserved",           SCHEDULED,             RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_UNRESERVE]           = {"unreserved",         SCHEDULED,             RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_REACH_STOP]          = {"stop_reached",       IN_PROGRESS,           RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_CHANGE]              = {"changed",            UNDER_WAY,             RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_CHANGE_AND_DISPATCH] = {"changed",            NOT_STARTED,           RIDE_REQUESTED,   OFFER_RESCHEDULED, END_NONE},
    [MOVE_CHANGE_AND_SCHEDULE] = {"changed",            NOT_STARTED,           RIDE_SCHEDULED,   OFFER_RESCHEDULED, END_NONE},
    [MOVE_SET_ATTENTION]       = {"attention_changed",  OPEN,                  RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_COMPLETE]            = {"completed",          IN_PROGRESS,           RIDE_COMPLETED,   OFFER_FINISHED,    END_DROPPED_OFF},
    [MOVE_END_EARLY]           = {"ended_early",        IN_PROGRESS,           RIDE_CANCELLED,   OFFER_FINISHED,    END_ENDED_EARLY},
    [MOVE_CANCEL]              = {"cancelled",          NOT_STARTED,           RIDE_CANCELLED,   OFFER_FINISHED,    END_RIDER_CANCELLED},
    [MOVE_FORCE_CANCEL]        = {"operator_cancelled", OPEN,                  RIDE_CANCELLED,   OFFER_FINISHED,    END_OPERATOR},
    [MOVE_FORCE_COMPLETE]      = {"operator_completed", UNDER_WAY,             RIDE_COMPLETED,   OFFER_FINISHED,    END_OPERATOR},
    [MOVE_REDISPATCH]          = {"redispatched",       OPEN,                  RIDE_REQUESTED,   OFFER_TAKEN_AWAY,  END_NONE},
    [MOVE_RAISE_ALARM]         = {"alarm_raised",       ANY,                   RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_CLEAR_ALARM]         = {"alarm_cleared",      ANY,                   RIDE_NONE,        OFFER_NONE,        END_NONE},
    [MOVE_SET_BILL]            = {"bill_set",           ENDED,                 RIDE_NONE,        OFFER_NONE,        END_NONE},
    /* clang-format on */
};

const char *ride_move_name(enum ride_move move) {
    return ride_moves[move].name;
}

bool ride_has_ended(enum ride_state state) {
    return state_is_in(state, ENDED);
}

bool ride_is_past(const struct ride_rules *rules, int64_t end_ms, int64_t now_ms) {
    return end_ms != 0 && now_ms >= end_ms + rules->aftermath_ms;
}

bool ride_is_under_way(enum ride_state state) {
    return state_is_in(state, UNDER_WAY);
}

bool offer_is_refusal(enum offer_state state) {
    return state == OFFER_DECLINED || state == OFFER_TIMED_OUT || state == OFFER_ABANDONED ||
           state == OFFER_TAKEN_AWAY;
}

/* A booking ahead was promised, and its only suitable car may just have missed the ring. A shared ride that
 * did not fit at its accept may still seem to fit there, so the same driver would be asked again and again.
 */
bool offer_is_last_resort(enum offer_state state, const struct fare *fare) {
    return state == OFFER_UNDELIVERED || state == OFFER_OVERRUN ||
           (state == OFFER_TIMED_OUT && fare->pickup_ms != 0) || (state == OFFER_WITHDRAWN && fare->shared);
}
