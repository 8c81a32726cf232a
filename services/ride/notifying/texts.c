#include "services/ride/notifying/texts.h"

#include "common/base/clock.h"
#include "common/clients/postgres/batch.h"
#include "domain/notify/text.h"
#include "services/ride/linking/link.h"
#include "services/ride/notifying/courier.h"
#include "services/ride/notifying/feed.h"
#include "services/ride/notifying/twilio.h"

METRIC(COUNTER, text_attempts_total, "Attempts to send a text message, by outcome.");

struct texts_queue {
    const struct context *context;
    GStrv wanted; /* The names of the push types that are sent. */
    struct twilio *twilio;
    struct courier *courier;
    struct event_feed *feed;
};

/* clang-format off */
/* A booking that names no passenger is for its rider. */
#define SELECT_ADDRESSEE(ride_id) \
    "SELECT state, booker_role, (SELECT plate FROM drivers WHERE driver_id = rides.driver_id) AS plate," \
    "  (SELECT CASE WHEN passenger_name = '' AND passenger_phone = ''" \
    "     THEN (SELECT phone FROM riders WHERE rider_id = rides.rider_id) ELSE passenger_phone END" \
    "   FROM ride_details WHERE ride_id = rides.ride_id) AS phone " \
    "FROM rides WHERE ride_id = " ride_id " LIMIT 1"

static const char queue_sql[] =
    "INSERT INTO texts (ride_id, ride_version, type, event_time, due_time)"
    " SELECT ride_id, ride_version, type, event_time, event_time FROM (@given) AS given,"
    "   LATERAL (" SELECT_ADDRESSEE("given.ride_id") ") AS ride"
    " WHERE booker_role IN ('dispatcher', 'operator') AND phone <> '' ON CONFLICT DO NOTHING";

static const char claim_sql[] =
    "WITH claimed AS (" CLAIM_DUE_ROWS("texts", "number", "@queue::text IS NOT NULL") "RETURNING *) "
    "SELECT * FROM claimed LEFT JOIN LATERAL (" SELECT_ADDRESSEE("claimed.ride_id") ") AS ride ON true";
/* clang-format on */

static const char settle_sql[] =
    "WITH given AS MATERIALIZED (@given),"
    "failed AS ("
    "  UPDATE texts SET attempts = attempts + 1,"
    "    due_time = (SELECT retry_time FROM given WHERE number = texts.number LIMIT 1)"
    "  WHERE number = ANY (ARRAY (SELECT number FROM given WHERE outcome = 'failed'))) "
    "DELETE FROM texts WHERE number = ANY (ARRAY (SELECT number FROM given WHERE outcome <> 'failed'))";

/* A series books at midnight, and two weeks of rides at once, so its bookings are no news. */
static enum push_type type_of(const struct texts_queue *texts, const Flagfall__Events__V1__RideEvent *event) {
    if ((unsigned)event->previous_state >= RIDE_STATE_COUNT || (unsigned)event->state >= RIDE_STATE_COUNT) {
        return PUSH_NONE; /* A later release wrote it. */
    }
    enum push_type type = push_for_rider((struct push_cause){.from = (enum ride_state)event->previous_state,
                                                             .to = (enum ride_state)event->state});
    bool is_wanted = g_strv_contains((const char *const *)texts->wanted, push_type_names[type]);
    return is_wanted && (type != PUSH_SCHEDULED || *event->series_id == '\0') ? type : PUSH_NONE;
}

static enum err queue_events(void *context, const struct event *events, size_t count) {
    const struct texts_queue *texts = context;
    g_auto(DbBatch) batch = {0};
    struct failure outcome = {0};
    for (size_t i = 0; i < count; i++) {
        const Flagfall__Events__V1__RideEvent *event = events[i].ride;
        enum push_type type = type_of(texts, event);
        if (type != PUSH_NONE && event->unix_ms + PUSH_LIFETIME_MS > clock_unix_ms()) {
            db_batch_add(&batch, queue_sql,
                         PARAMETERS(sql_uuid("ride_id", event->ride_id),
                                    sql_integer("ride_version", event->ride_version),
                                    sql_text("type", push_type_names[type]),
                                    sql_time("event_time", event->unix_ms)),
                         (struct db_answer){.outcome = &outcome});
        }
    }
    db_batch_run(texts->context->db, &batch);
    if (batch.sql != NULL) {
        courier_wake(texts->courier);
    }
    return failure_raise(&outcome);
}

static enum err no_address(void) {
    return FAIL(ERR_WRONG_STATE, "CANNOT_TEXT",
                "the passenger has no phone number that starts with its country's code, such as +44");
}

static struct delivery_verdict send_text(void *context, struct row row) {
    const struct texts_queue *texts = context;
    struct push push = {row_choice(row, "type", push_type_names), .event_ms = row_unix_ms(row, "event_time")};
    struct push_facts ride = {.state = row_choice(row, "state", ride_state_names)};
    int64_t expire_ms =
        push.type == PUSH_NONE ? push.event_ms + PUSH_LIFETIME_MS : push_expire_ms(push, ride);
    int64_t lifetime_ms = expire_ms - clock_unix_ms();
    if (lifetime_ms <= 0) {
        return (struct delivery_verdict){.outcome = DELIVERY_STALE};
    }
    g_auto(Arena) arena = {0};
    const char *to = text_address(row_text(row, "phone"), &arena);
    if (to == NULL) {
        no_address();
        return (struct delivery_verdict){.outcome = DELIVERY_REFUSED};
    }
    const struct site_settings *site = &texts->context->site;
    struct text_facts facts = {site->locale, site->name, row_text(row, "plate"),
                               link_url(texts->context, row_copy(row, "ride_id", &arena), &arena)};
    return delivery_judge_push(
        twilio_send(texts->twilio, to, text_write(push.type, facts, &arena), lifetime_ms),
        row_integer(row, "attempts") + 1, g_random_double());
}

enum err texts_check(struct texts_queue *texts, const char *ride_id) {
    if (texts == NULL) {
        return FAIL(ERR_WRONG_STATE, "CANNOT_TEXT", "text messages are not set up: see sms-account");
    }
    g_auto(Arena) arena = {0};
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(texts->context->db, SELECT_ADDRESSEE("@ride_id"), PARAMETERS(sql_uuid("ride_id", ride_id)),
               &rows));
    return rows_count(rows) > 0 && text_address(row_text(rows_at(rows, 0), "phone"), &arena) != NULL
               ? ERR_OK
               : no_address();
}

/* No ride has a version 0, so this clashes only with itself, while the last is still waiting. */
enum err texts_send_link(struct texts_queue *texts, const char *ride_id) {
    static const char sql[] = "INSERT INTO texts (ride_id, ride_version, type, event_time, due_time)"
                              " VALUES (@ride_id, 0, '', @now, @now) ON CONFLICT DO NOTHING";
    TRY(texts_check(texts, ride_id));
    TRY(db_run(texts->context->db, sql,
               PARAMETERS(sql_uuid("ride_id", ride_id), sql_time("now", clock_unix_ms())), NULL));
    courier_wake(texts->courier);
    return ERR_OK;
}

static enum err check_wanted(GStrv wanted) {
    for (; *wanted != NULL; wanted++) {
        enum push_type type = PUSH_OFFER;
        while (push_type_names[type] != NULL && strcmp(push_type_names[type], g_strstrip(*wanted)) != 0) {
            type++;
        }
        if (!text_has_words(type)) {
            return INVALID_SETTING("sms-when can list only scheduled, accepted, arrived and unmatched");
        }
    }
    return ERR_OK;
}

enum err texts_start(const struct notify_settings *settings, const struct context *context,
                     struct kafka *kafka, struct texts_queue **out) {
    if (!setting_has_text(settings->sms_account)) {
        return ERR_OK;
    }
    if (*context->site.public_url == '\0') {
        return INVALID_SETTING("sms-account needs public-url, for the links in the messages");
    }
    struct texts_queue *texts = *out = g_new0(struct texts_queue, 1);
    texts->context = context;
    texts->wanted = g_strsplit(settings->sms_when, ",", 0);
    TRY(check_wanted(texts->wanted));
    TRY(twilio_new(settings, &texts->twilio));
    struct courier_route route = {"texts", claim_sql,         settle_sql,        send_text,
                                  texts,   settings->threads, TWILIO_TIMEOUT_MS, &text_attempts_total};
    texts->courier = courier_start(context->db, route);
    struct event_reader reader = {"flagfall-texts", .store = queue_events, .context = texts};
    return event_feed_start(kafka, reader, &texts->feed);
}

void texts_stop(struct texts_queue *texts) {
    if (texts == NULL) {
        return;
    }
    g_clear_pointer(&texts->feed, event_feed_stop);
    if (texts->twilio != NULL) {
        twilio_interrupt(texts->twilio);
        courier_stop(texts->courier);
        twilio_free(texts->twilio);
    }
    g_strfreev(texts->wanted);
    g_free(texts);
}
