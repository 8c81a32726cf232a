/* The moves that a ride can make, and from where.
 *
 *   SCHEDULED -> REQUESTED <-> OFFERED -> ACCEPTED -> ARRIVED -> IN_PROGRESS (stops) -> COMPLETED
 *                   |   ^                    |           |
 *                   |   +--------------------+-----------+  the driver abandons it, falls silent or overruns
 *                   +-> UNMATCHED
 *
 * A booking ahead that is kept for one driver goes from SCHEDULED straight to OFFERED. The rider can cancel
 * until the start, and staff can end or redispatch it at any time. After the end, only its alarm and a bill
 * that was held can change. Who may make a move is the caller's concern. That it fits the driver's plan is
 * the database's. */
#pragma once

#include "domain/ride/ahead.h"
#include "domain/ride/fields.h"
#include "domain/ride/sharing.h"

/* An offer is one driver's whole part in a ride, so it goes on after it is accepted. */
enum offer_state {
    OFFER_NONE,
    OFFER_OPEN,
    OFFER_DECLINED,
    OFFER_TIMED_OUT,
    OFFER_UNDELIVERED, /* The phone sent no receipt. */
    OFFER_WITHDRAWN,   /* The ride, or the driver's plan, changed first. */
    OFFER_ACCEPTED,
    OFFER_FINISHED, /* The ride ended with this driver. */
    OFFER_ABANDONED,
    OFFER_TAKEN_AWAY,  /* By an operator, or because the driver fell silent. */
    OFFER_RESCHEDULED, /* The ride's time or pickup changed. */
    OFFER_OVERRUN,     /* The driver's earlier ride took too long. */
};

enum ride_move {
    MOVE_NONE,
    MOVE_REQUEST,
    MOVE_SCHEDULE,
    /* The matcher's. */
    MOVE_OFFER,
    MOVE_GIVE_UP,
    /* The driver's. */
    MOVE_ACCEPT,
    MOVE_DECLINE,
    MOVE_WITHDRAW, /* An accept that no longer fits their plan. */
    MOVE_ARRIVE,
    MOVE_START,
    MOVE_MISS_CODE,
    MOVE_REACH_STOP,
    MOVE_COMPLETE,
    MOVE_ABANDON,
    MOVE_NO_SHOW,
    MOVE_END_EARLY,
    /* The rider's. */
    MOVE_CANCEL,
    /* The rider's or staff's. change.h chooses among them. */
    MOVE_CHANGE,
    MOVE_CHANGE_AND_DISPATCH,
    MOVE_CHANGE_AND_SCHEDULE,
    /* The rider's or the driver's. */
    MOVE_RAISE_ALARM,
    /* Staff's. */
    MOVE_FORCE_CANCEL,
    MOVE_FORCE_COMPLETE,
    MOVE_REDISPATCH,
    MOVE_CLEAR_ALARM,
    MOVE_SET_BILL,
    MOVE_WAIVE_CODE,
    MOVE_RESERVE,
    MOVE_UNRESERVE,
    /* The timer's. */
    MOVE_FALL_DUE,
    MOVE_OVERRUN,
    MOVE_MISS_RECEIPT,
    MOVE_MISS_ANSWER,
    MOVE_MISS_DEADLINE,
    MOVE_LOSE_DRIVER,
    MOVE_SET_ATTENTION,
    MOVE_COUNT,
};

/* As it is stored. */
extern const char *const offer_state_names[];
/* The `kind` of the event that a move makes. */
const char *ride_move_name(enum ride_move move);

struct ride_rules {
    int64_t offer_window_ms, receipt_window_ms, dispatch_deadline_ms, no_show_wait_ms, driver_silence_ms;
    int64_t not_moving_ms;    /* 0 flags no car for standing still. */
    int64_t aftermath_ms;     /* How long after its end a ride still concerns its driver and its rider. */
    int64_t promise_slack_ms; /* What is added to the ETA, to make the promised pickup. */
    struct ahead_rules ahead;
    struct sharing_rules sharing;
};

/* Stored for an offer to a car whose position is not known. The API shows no duration for it. */
enum { PICKUP_ETA_UNKNOWN = -1 };

enum { RIDE_CODE_TRIES = 5 };

struct ride_event {
    enum ride_move move;
    /* For MOVE_OFFER. MOVE_RESERVE has only the driver. */
    char *driver_id, *offer_id;
    int64_t pickup_eta_ms;
    bool needs_receipt;
    int64_t plan_version;              /* Of the plan that the ride is to go into. */
    double pickup_turn, drop_off_turn; /* Where. Both are 0 for its end. */
    int64_t added_ms;
    /* When a driver who was offline made the move, from ride_date_move. 0 for now. */
    int64_t made_ms;
    /* For MOVE_START, and MOVE_REACH_STOP. */
    const char *pickup_code;
    size_t stop_index;
    /* For the changes. */
    const struct fare *fare;
    /* From an operator: the bill in place of the usual one, or a relieved driver's part of the fare. */
    bool has_price;
    int64_t price;
    bool by_dispatcher; /* Who can end a ride, but has no say in its bill. */
    /* For the moves that ride_needs_track names. */
    struct track track;
    struct meter_reading meter; /* Of the present driver's part. */
    /* For MOVE_REDISPATCH, if staff know where the passenger is. */
    const struct point *pickup;
    /* For MOVE_RAISE_ALARM. */
    bool by_rider;
    struct car_sighting car;
    /* For MOVE_SET_ATTENTION, and for the move by which a booking ahead leaves SCHEDULED. */
    enum ride_attention attention;
};

enum { /* Sets of states. */
       SCHEDULED = 1 << RIDE_SCHEDULED,
       REQUESTED = 1 << RIDE_REQUESTED,
       OFFERED = 1 << RIDE_OFFERED,
       ACCEPTED = 1 << RIDE_ACCEPTED,
       ARRIVED = 1 << RIDE_ARRIVED,
       IN_PROGRESS = 1 << RIDE_IN_PROGRESS,
       FETCHING = ACCEPTED | ARRIVED,
       DRIVING = ACCEPTED | IN_PROGRESS,
       UNDER_WAY = FETCHING | IN_PROGRESS,
       SEEKING = REQUESTED | OFFERED,
       NOT_STARTED = SCHEDULED | SEEKING | FETCHING,
       OPEN = NOT_STARTED | IN_PROGRESS,
       ENDED = 1 << RIDE_COMPLETED | 1 << RIDE_CANCELLED | 1 << RIDE_UNMATCHED,
       ANY = OPEN | ENDED,
};

static inline bool state_is_in(enum ride_state state, unsigned set) {
    return (set & (1U << state)) != 0;
}

struct move_rule {
    const char *name;
    unsigned from;
    enum ride_state to; /* RIDE_NONE leaves the state as it is. */
    enum offer_state offer;
    enum ride_end end;
};
extern const struct move_rule ride_moves[MOVE_COUNT];

/* Whether a ride has ended, and its aftermath is over. */
bool ride_is_past(const struct ride_rules *rules, int64_t end_ms, int64_t now_ms);
bool ride_has_ended(enum ride_state state);
/* Accepted, and not yet ended. */
bool ride_is_under_way(enum ride_state state);
/* Whether a driver whose offer came to this should not be asked for the same ride again. */
bool offer_is_refusal(enum offer_state state);
/* Whether they may be after all, if there is nobody else. */
bool offer_is_last_resort(enum offer_state state, const struct fare *fare);
