#include "services/ride/notifying/pushes.h"
#include "domain/ride/series.h"

#include "common/auth/auth.h"
#include "common/base/clock.h"
#include "common/clients/postgres/batch.h"
#include "domain/notify/push.h"
#include "services/ride/notifying/courier.h"
#include "services/ride/notifying/fcm.h"
#include "services/ride/notifying/feed.h"

METRIC(COUNTER, push_attempts_total, "Attempts to send a push, by role and outcome.");

struct pushes {
    struct db *db;
    struct fcm *fcm;
    struct courier *to_drivers, *to_riders; /* Two, so that no offer waits behind riders' news. */
    struct event_feed *feed;
};

/* A device that is being deleted is skipped. */
static const char queue_sql[] =
    "INSERT INTO pushes (device_id, role, subject, type, ride_id, ride_version, event_time, due_time)"
    " SELECT device_id, role, subject, type, ride_id, ride_version, event_time, now"
    " FROM (@given) AS given, LATERAL ("
    "   SELECT device_id FROM devices WHERE role = given.role AND subject = given.subject"
    "   FOR KEY SHARE SKIP LOCKED) AS device"
    " ON CONFLICT DO NOTHING";

/* Each row comes with its ride as it is now, and with a token if the phone is still that person's. */
/* clang-format off */
static const char claim_sql[] =
    "WITH claimed AS (" CLAIM_DUE_ROWS("pushes", "number", "role = @queue") "RETURNING *) "
    "SELECT * FROM claimed LEFT JOIN LATERAL ("
    "  SELECT token, is_installation FROM devices WHERE device_id = claimed.device_id"
    "    AND (role, subject) = (claimed.role, claimed.subject) LIMIT 1"
    ") AS device ON true LEFT JOIN LATERAL ("
    "  SELECT state, offer_id, offer_expire_time,"
    "    (SELECT ride_version FROM offers WHERE offer_id = rides.offer_id AND state = 'OPEN') AS offer_version"
    "  FROM rides WHERE ride_id = claimed.ride_id LIMIT 1"
    ") AS ride ON true";
/* clang-format on */

static const char settle_sql[] =
    "WITH given AS MATERIALIZED (@given),"
    "failed AS ("
    "  UPDATE pushes SET attempts = attempts + 1,"
    "    due_time = (SELECT retry_time FROM given WHERE number = pushes.number LIMIT 1)"
    "  WHERE number = ANY (ARRAY (SELECT number FROM given WHERE outcome = 'failed'))),"
    "done AS ("
    "  DELETE FROM pushes WHERE number = ANY (ARRAY (SELECT number FROM given WHERE outcome <> 'failed'))"
    "  RETURNING number, device_id) "
    "DELETE FROM devices WHERE device_id = ANY (ARRAY ("
    "  SELECT device_id FROM done JOIN given USING (number) WHERE outcome = 'gone'))";

static void queue_event(const Flagfall__Events__V1__RideEvent *event, int64_t now_ms, struct db_batch *batch,
                        struct failure *outcome) {
    if ((unsigned)event->previous_state >= RIDE_STATE_COUNT || (unsigned)event->state >= RIDE_STATE_COUNT) {
        return; /* A later release wrote it. */
    }
    if (*event->series_id != '\0' && g_str_has_prefix(event->actor_id, SERIES_ACTOR)) {
        return; /* It books at midnight, and replaces two weeks of rides at once. */
    }
    struct push_cause cause = {
        .from = (enum ride_state)event->previous_state,
        .to = (enum ride_state)event->state,
        .is_change = strcmp(event->kind, ride_move_name(MOVE_CHANGE)) == 0,
        .is_reassigned = strcmp(event->kind, ride_move_name(MOVE_RESERVE)) == 0 ||
                         strcmp(event->kind, ride_move_name(MOVE_UNRESERVE)) == 0,
        .is_overrun = strcmp(event->kind, ride_move_name(MOVE_OVERRUN)) == 0,
        .by_rider = strcmp(event->actor_role, role_name(ROLE_RIDER)) == 0,
        .driver_polls = event->driver_polls,
    };
    const struct {
        enum role role;
        const char *subject;
        enum push_type type;
    } people[] = {{ROLE_RIDER, event->rider_id, push_for_rider(cause)},
                  {ROLE_DRIVER, event->driver_id, push_for_driver(cause)}};
    for (size_t i = 0; i < G_N_ELEMENTS(people); i++) {
        if (people[i].type == PUSH_NONE || *people[i].subject == '\0') {
            continue;
        }
        db_batch_add(
            batch, queue_sql,
            PARAMETERS(sql_text("role", role_name(people[i].role)), sql_text("subject", people[i].subject),
                       sql_text("type", push_type_names[people[i].type]), sql_uuid("ride_id", event->ride_id),
                       sql_integer("ride_version", event->ride_version),
                       sql_time("event_time", event->unix_ms), sql_time("now", now_ms)),
            (struct db_answer){.outcome = outcome});
    }
}

static enum err queue_events(void *context, const struct event *events, size_t count) {
    const struct pushes *pushes = context;
    g_auto(DbBatch) batch = {0};
    struct failure outcome = {0};
    int64_t now_ms = clock_unix_ms();
    for (size_t i = 0; i < count; i++) {
        if (events[i].ride->unix_ms + PUSH_LIFETIME_MS > now_ms) {
            queue_event(events[i].ride, now_ms, &batch, &outcome);
        }
    }
    db_batch_run(pushes->db, &batch);
    if (batch.sql != NULL) {
        courier_wake(pushes->to_drivers);
        courier_wake(pushes->to_riders);
    }
    return failure_raise(&outcome);
}

static struct delivery_verdict send_push(void *context, struct row row) {
    const struct pushes *pushes = context;
    struct push push = {row_choice(row, "type", push_type_names), row_integer(row, "ride_version"),
                        row_unix_ms(row, "event_time")};
    struct push_facts ride = {.state = row_choice(row, "state", ride_state_names),
                              .offer_version = row_integer(row, "offer_version"),
                              .offer_expire_ms = row_unix_ms(row, "offer_expire_time")};
    g_auto(Arena) arena = {0};
    struct fcm_message message = {
        .token = row_text(row, "token"),
        .is_installation = row_boolean(row, "is_installation"),
        .type = push_type_names[push.type],
        .ride_id = row_copy(row, "ride_id", &arena),
        .ride_version = push.ride_version,
        .offer_id = push.type == PUSH_OFFER ? row_copy(row, "offer_id", &arena) : NULL,
        .expire_ms = push_expire_ms(push, ride),
    };
    int64_t now_ms = clock_unix_ms();
    if (*message.token == '\0' || message.expire_ms <= now_ms) {
        return (struct delivery_verdict){.outcome = DELIVERY_STALE};
    }
    return delivery_judge_push(fcm_send(pushes->fcm, &message, now_ms), row_integer(row, "attempts") + 1,
                               g_random_double());
}

static struct courier *start_courier(struct pushes *pushes, enum role role, int64_t threads) {
    struct courier_route route = {
        .queue = role_name(role),
        .claim_sql = claim_sql,
        .settle_sql = settle_sql,
        .send = send_push,
        .context = pushes,
        .threads = threads,
        .timeout_ms = FCM_TIMEOUT_MS,
        .attempts = metric_with(&push_attempts_total, "role", role_name(role)),
    };
    return courier_start(pushes->db, route);
}

enum err pushes_start(const struct notify_settings *settings, struct db *db, struct kafka *kafka,
                      struct pushes **out) {
    if (!setting_has_text(settings->fcm_credentials_file)) {
        return ERR_OK;
    }
    struct pushes *pushes = *out = g_new0(struct pushes, 1);
    pushes->db = db;
    TRY(fcm_new(settings->fcm_credentials_file, settings->fcm_url, &pushes->fcm));
    pushes->to_drivers = start_courier(pushes, ROLE_DRIVER, settings->threads);
    pushes->to_riders = start_courier(pushes, ROLE_RIDER, settings->threads);
    struct event_reader reader = {"flagfall-push", .store = queue_events, .context = pushes};
    return event_feed_start(kafka, reader, &pushes->feed);
}

void pushes_stop(struct pushes *pushes) {
    if (pushes == NULL) {
        return;
    }
    g_clear_pointer(&pushes->feed, event_feed_stop);
    if (pushes->fcm != NULL) {
        fcm_interrupt(pushes->fcm);
        courier_stop(pushes->to_drivers);
        courier_stop(pushes->to_riders);
        fcm_free(pushes->fcm);
    }
    g_free(pushes);
}
