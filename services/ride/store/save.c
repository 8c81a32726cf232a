#include "services/ride/store/save.h"

#include "common/base/cohort.h"
#include "common/clients/postgres/batch.h"
#include "common/flagfall/topics/topics.h"
#include "services/ride/store/credit.h"
#include "services/ride/store/events.h"
#include "services/ride/store/refusals.h"
#include "services/ride/store/statements.h"

enum write { WRITE_BOOKING, WRITE_STEP, WRITE_NEW_FARE };

/* One change, on its way to a statement. */
struct saving {
    struct db *db;
    enum write write;
    bool is_shared;
    const struct change *change;
    bool is_last; /* No later version of its ride is saved with it. */
    struct records records;
    struct failure outcome;
    bool was_left_out; /* The statement ran, and said nothing of it. */
};

static const char *statement_of(const struct saving *saving) {
    static const char *const statements[][2] = {
        [WRITE_BOOKING] = {INSERT_RIDES(ALONE), INSERT_RIDES(SHARED)},
        [WRITE_STEP] = {UPDATE_RIDES(ALONE, SAME_FARE), UPDATE_RIDES(SHARED, SAME_FARE)},
        [WRITE_NEW_FARE] = {UPDATE_RIDES(ALONE, NEW_FARE), UPDATE_RIDES(SHARED, NEW_FARE)},
    };
    return statements[saving->write][saving->is_shared];
}

static enum err read_saved(const struct row *row, G_GNUC_UNUSED struct arena *arena, void *context) {
    struct saving *saving = context;
    saving->was_left_out = row == NULL;
    if (row == NULL) {
        return FAIL(ERR_STALE, "RIDE_CHANGED", "the ride changed while this call was under way");
    }
    if (row_boolean(*row, "is_saved")) {
        return ERR_OK;
    }
    if (saving->write ==
        WRITE_BOOKING) { /* It found its driver fit. Its next try will say what has changed. */
        return FAIL(ERR_STALE, "DRIVER_CHANGED", "the driver changed while this call was under way");
    }
    return saving->change->step.event.move == MOVE_ACCEPT
               ? FAIL(ERR_WRONG_STATE, "OFFER_CLOSED",
                      "an operator has stopped you from taking this offer, or your licence or insurance has "
                      "expired")
               : FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE", "the driver is not on duty");
}

/* For the audit: the code that a ride was booked with, and the one that its driver gave to start it. */
static const char *code_of(const struct ride_step *step) {
    bool was_given = step->event.pickup_code != NULL && *step->ride.pickup_code != '\0';
    if (step->event.move == MOVE_START && was_given) {
        return step->event.pickup_code;
    }
    return step->ride.version == 1 ? step->ride.pickup_code : "";
}

/* clang-format off */
/* The ids come first, since a statement searches its rows by them, and reads each as far as the one it wants. */
#define STEP_PARAMETERS \
    sql_uuid("its_offer_id", step->offer_id), sql_text_or_null("its_driver_id", step->driver_id), \
    sql_text_or_null("offer_state", offer_state_names[step->offer]), RIDE_PARAMETERS(CHANGING_FIELDS) \
    sql_text("kind", ride_move_name(step->event.move)), \
    sql_text_or_null("previous_state", ride_state_names[step->previous_state]), \
    sql_text_or_null("actor_role", records->actor_role), sql_text_or_null("actor_id", records->actor_id), \
    sql_integer("its_passengers", fare->passengers), sql_integer("its_price", fare->price), \
    sql_time("its_pickup_time", fare->pickup_ms), sql_text_or_null("its_code", code_of(step)), \
    sql_text("events_topic", topic_name(TOPIC_EVENTS)), sql_bytes("event", records->event), \
    sql_text("requests_topic", topic_name(TOPIC_REQUESTS)), sql_bytes("request", records->request), \
    sql_text("area", records->area), sql_boolean("its_shared", fare->shared)

#define UPDATE_PARAMETERS \
    sql_uuid("ride_id", ride->ride_id), STEP_PARAMETERS, sql_text("rider_id", ride->rider_id), \
    sql_text("passenger_phone", ride->passenger_phone), \
    sql_if(driver_leaves, sql_text("driver_name", ride->driver_name)), \
    sql_if(driver_leaves, sql_text("driver_plate", ride->driver_plate)), \
    sql_integer("leg_price", step->leg_price), sql_text_or_null("note", saving->change->note)

static void add_to_batch(struct db_batch *batch, struct saving *saving) {
    const struct ride_step *step = &saving->change->step;
    const struct records *records = &saving->records;
    struct ride stored = step->ride;
    /* A timer that is already overdue is stored as due now, which is where the timers look. */
    stored.due_ms = stored.due_ms == 0 ? 0 : MAX(stored.due_ms, stored.update_ms);
    const struct ride *ride = &stored;
    const struct fare *fare = &stored.fare;
    bool driver_leaves = ride_is_under_way(step->previous_state) && !ride_is_under_way(ride->state);
    struct arena *arena = &batch->arena;
    const char *sql = statement_of(saving);
    struct db_answer answer = {read_saved, .out = saving, .outcome = &saving->outcome};

    switch (saving->write) {
    case WRITE_BOOKING:
        db_batch_add(batch, sql, PARAMETERS(
            RIDE_PARAMETERS(BOOKING_FIELDS) RIDE_PARAMETERS(RIDE_DETAILS)
            FARE_PARAMETERS(FARE_FIELDS) FARE_PARAMETERS(FARE_DETAILS) STEP_PARAMETERS,
            sql_text("idempotency_key", saving->change->idempotency_key),
            sql_boolean("is_last", saving->is_last)), answer);
        break;
    case WRITE_STEP:
        db_batch_add(batch, sql, PARAMETERS(UPDATE_PARAMETERS), answer);
        break;
    case WRITE_NEW_FARE:
        db_batch_add(batch, sql, PARAMETERS(
            FARE_PARAMETERS(FARE_FIELDS) FARE_PARAMETERS(FARE_DETAILS) UPDATE_PARAMETERS), answer);
    }
}
/* clang-format on */

static bool clashes(const struct ride_step *step, struct saving *const *others, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct ride_step *other = &others[i]->change->step;
        if (strcmp(step->ride.ride_id, other->ride.ride_id) == 0 ||
            (*step->driver_id != '\0' && strcmp(step->driver_id, other->driver_id) == 0)) {
            return true;
        }
    }
    return false;
}

/* Of those for one ride or one driver, only the first is tried. */
static void save_shared(void *const *requests, size_t count) {
    struct saving *const *savings = (struct saving *const *)requests;
    g_auto(DbBatch) batch = {0};
    for (size_t i = 0; i < count; i++) {
        savings[i]->outcome.err = ERR_STALE;
        if (!clashes(&savings[i]->change->step, savings, i)) {
            add_to_batch(&batch, savings[i]);
        }
    }
    db_batch_run(savings[0]->db, &batch);
}

static enum err save_alone(struct saving *savings, size_t count) {
    g_auto(DbBatch) batch = {0};
    for (size_t i = 0; i < count; i++) {
        add_to_batch(&batch, &savings[i]);
    }
    db_batch_run(savings->db, &batch);
    /* One that was left out may only have been so for another's sake. */
    for (size_t i = 0; i < count; i++) {
        TRY(savings[i].was_left_out ? ERR_OK
                                    : refusal_of_step(&savings[i].outcome, &savings[i].change->step));
    }
    if (savings->was_left_out && savings->write == WRITE_BOOKING) {
        TRY(credit_explain_refusal(savings->db, savings->change));
        return refusal_for_open_ride();
    }
    return failure_raise(&savings->outcome);
}

static enum write write_of(const struct ride_step *step) {
    if (step->previous_state == RIDE_NONE) {
        return WRITE_BOOKING;
    }
    return step->event.fare != NULL ? WRITE_NEW_FARE : WRITE_STEP;
}

enum err store_save(struct db *db, const struct change *changes, size_t count) {
    if (changes->step.event.move == MOVE_NONE) {
        return db_await_standby(db);
    }
    TRY(count > 1 ? cohort_require_alone() : ERR_OK);
    enum write write = write_of(&changes->step);
    g_auto(Arena) arena = {0};
    struct saving *savings = arena_array(&arena, struct saving, count);
    for (size_t i = 0; i < count; i++) {
        savings[i] = (struct saving){db, write, cohort_is_shared(), &changes[i],
                                     .is_last = write != WRITE_BOOKING || i == count - 1};
        TRY(events_make(db, &changes[i], savings[i].is_last, &arena, &savings[i].records));
    }
    if (!savings->is_shared) {
        return save_alone(savings, count);
    }
    cohort_ask_last(save_shared, statement_of(savings), savings);
    return failure_raise(&savings->outcome);
}

enum err store_postpone(struct db *db, const struct ride *ride) {
    static const char sql[] = "UPDATE rides SET due_time = @due_time, stop_time = @stop_time,"
                              "  stop_latitude = @stop_latitude, stop_longitude = @stop_longitude"
                              " WHERE ride_id = @ride_id AND version = @version";
    return db_run(db, sql,
                  PARAMETERS(sql_time("due_time", ride->due_ms),
                             WRITE_SIGHTING("stop", ride->standstill, NULL),
                             sql_text("ride_id", ride->ride_id), sql_integer("version", ride->version)),
                  NULL);
}

enum err store_repeat_request(struct db *db, const struct ride *ride, struct arena *arena) {
    static const char sql[] = "INSERT INTO outbox (topic, key, value) SELECT @topic, area, @request"
                              " FROM rides WHERE ride_id = @ride_id AND version = @version";
    ProtobufCBinaryData request;
    TRY(events_make_request(db, ride, arena, &request));
    return db_run(db, sql,
                  PARAMETERS(sql_text("topic", topic_name(TOPIC_REQUESTS)), sql_bytes("request", request),
                             sql_text("ride_id", ride->ride_id), sql_integer("version", ride->version)),
                  NULL);
}
