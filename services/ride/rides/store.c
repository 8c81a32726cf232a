#include "services/ride/rides/store.h"

#include "common/kafka/kafka.h"
#include "services/ride/rides/events.h"

enum err store_no_such_ride(void) {
    return FAIL(ERR_NOT_FOUND, "RIDE_NOT_FOUND", "you have no ride with that ride_id");
}

enum err store_check_ride_id(const char *ride_id) {
    if (*ride_id == '\0') {
        return FAIL(ERR_INVALID, "INVALID_FIELD", "ride_id is required");
    }
    return uuid_is_valid(ride_id) ? ERR_OK : store_no_such_ride();
}

static enum err load_one(struct db *db, const char *sql, const struct parameter *parameters,
                         struct arena *arena, struct ride_record *out) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, parameters, &rows));
    if (rows_count(rows) == 0) {
        return store_no_such_ride();
    }
    *out = ride_record_read(rows_at(rows, 0), arena);
    return ERR_OK;
}

enum err store_load(struct db *db, const char *ride_id, struct arena *arena, struct ride_record *out) {
    TRY(store_check_ride_id(ride_id));
    return load_one(db, SELECT_RIDE_RECORDS "WHERE ride_id = @ride_id",
                    PARAMETERS(sql_text("ride_id", ride_id)), arena, out);
}

enum err store_load_by_key(struct db *db, const struct identity *booker, const char *idempotency_key,
                           struct arena *arena, struct ride_record *out) {
    static const char sql[] =
        SELECT_RIDE_RECORDS "WHERE booker_role = @role AND booker_id = @id AND idempotency_key = @key";
    return load_one(db, sql,
                    PARAMETERS(sql_text("role", role_name(booker->role)), sql_text("id", booker->subject),
                               sql_text("key", idempotency_key)),
                    arena, out);
}

enum err store_load_offers(struct db *db, const char *ride_id, struct arena *arena, struct offers *out) {
    static const char sql[] = "SELECT offer_id, driver_id, state, ride_version FROM offers WHERE ride_id = "
                              "@ride_id ORDER BY number";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_text("ride_id", ride_id)), &rows));
    *out = (struct offers){arena_array(arena, struct offer, rows_count(rows)), rows_count(rows)};
    for (int i = 0; i < rows_count(rows); i++) {
        struct row row = rows_at(rows, i);
        out->items[i] = (struct offer){
            .offer_id = row_copy(row, "offer_id", arena),
            .driver_id = row_copy(row, "driver_id", arena),
            .state = row_choice(row, "state", offer_state_names),
            .ride_version = row_integer(row, "ride_version"),
        };
    }
    return ERR_OK;
}

/* The end of both writes. `ride` is the row just written, or nothing if the write did not apply. */
#define RECORD_TRANSITION                                                                                    \
    "event AS ("                                                                                             \
    "  INSERT INTO ride_events (ride_id, version, time, kind, previous_state, state, driver_id, offer_id,"   \
    "                           actor_role, actor_id)"                                                       \
    "  SELECT ride_id, @version, from_unix_ms(@now), @kind, @previous_state, @state, "                       \
    "@offer_driver_id::text,"                                                                                \
    "         @offer_id::uuid, @actor_role, @actor_id FROM ride),"                                           \
    "records AS ("                                                                                           \
    "  INSERT INTO outbox (topic, key, value)"                                                               \
    "  SELECT topic, key, value FROM ride, (VALUES (@events_topic, @ride_id::uuid::text, @event),"           \
    "                                              (@requests_topic, @area, @request)) AS _ (topic, key, "   \
    "value)"                                                                                                 \
    "  WHERE value IS NOT NULL) "

#define TRANSITION_PARAMETERS(arena, transition)                                                             \
    sql_text("ride_id", (transition)->after->ride_id),                                                       \
        sql_integer("version", (transition)->after->ride.version),                                           \
        sql_integer("now", (transition)->after->update_ms),                                                  \
        sql_text("kind", ride_move_name((transition)->event->move)),                                         \
        sql_text_or_null("previous_state", ride_state_names[(transition)->previous_state]),                  \
        sql_text("state", ride_state_names[(transition)->after->ride.state]),                                \
        sql_integer("due", (transition)->after->ride.due_ms),                                                \
        sql_integer("deadline", (transition)->after->ride.deadline_ms),                                      \
        sql_text_or_null("offer_driver_id", (transition)->offer.driver_id),                                  \
        sql_text_or_null("offer_id", (transition)->offer.offer_id),                                          \
        sql_text_or_null("actor_role", events_actor_role(transition)),                                       \
        sql_text_or_null("actor_id", events_actor_id(transition)),                                           \
        sql_text("events_topic", topic_name(TOPIC_EVENTS)),                                                  \
        sql_bytes("event", events_pack_event(arena, transition)),                                            \
        sql_text("requests_topic", topic_name(TOPIC_REQUESTS)),                                              \
        sql_text("area", events_area(arena, (transition)->after)),                                           \
        sql_bytes("request", events_pack_request(arena, transition))

/* ON CONFLICT names no index on purpose: a concurrent retry can meet the rider's index before the key's. */
static const char insert_sql[] =
    "WITH ride AS ("
    "  INSERT INTO rides (ride_id, rider_id, booker_role, booker_id, idempotency_key, payment_method,"
    "    create_time, update_time, state, version, due_time, deadline_time, area,"
    "    fare_id, pickup_latitude, pickup_longitude, destination_latitude, destination_longitude,"
    "    vehicle_type, passengers, currency, price, distance_m, duration_ms, estimated, fare_expire_time)"
    "  SELECT @ride_id::uuid, @rider_id, @actor_role::text, @actor_id::text, @key, @payment_method,"
    "    from_unix_ms(@now), from_unix_ms(@now), @state::text, @version,"
    "    from_unix_ms(@due), from_unix_ms(@deadline), @area::text,"
    "    fare_id, pickup_latitude, pickup_longitude, destination_latitude, destination_longitude,"
    "    vehicle_type, passengers, currency, price, distance_m, duration_ms, estimated, fare_expire_time"
    "  FROM fares WHERE fare_id = @fare_id"
    "  ON CONFLICT DO NOTHING RETURNING ride_id, fare_id),"
    "details AS ("
    "  INSERT INTO ride_details (ride_id, pickup_address, pickup_note, destination_address, destination_note,"
    "                            passenger_name, passenger_phone)"
    "  SELECT ride_id, pickup_address, pickup_note, destination_address, destination_note, @name, @phone"
    "  FROM ride JOIN fares USING (fare_id))," RECORD_TRANSITION "SELECT FROM ride";

enum err store_insert(struct db *db, const struct transition *booking, const char *idempotency_key) {
    const struct ride_record *record = booking->after;
    g_auto(Arena) arena = {0};
    g_autoptr(Rows) rows = NULL;
    const struct parameter parameters[] = {
        TRANSITION_PARAMETERS(&arena, booking),
        sql_text("rider_id", record->rider_id),
        sql_text("key", idempotency_key),
        sql_text("payment_method", payment_method_names[record->payment_method]),
        sql_text("fare_id", record->fare.fare_id),
        sql_text("name", record->passenger_name),
        sql_text("phone", record->passenger_phone),
        {0},
    };
    TRY(db_run(db, insert_sql, parameters, &rows));
    if (rows_count(rows) == 0) {
        return FAIL(ERR_WRONG_STATE, "RIDER_HAS_OPEN_RIDE",
                    "the rider already has a ride that has not ended");
    }
    return ERR_OK;
}

/* The driver's row is always locked before the ride's, so two of these cannot deadlock. Nothing here asks
 * whether the driver is free: the index rides_one_per_driver alone decides that. */
static const char save_sql[] =
    "WITH driver AS ("
    "  SELECT driver_id FROM drivers WHERE driver_id = @offer_driver_id::text AND (NOT @is_new_offer OR"
    "    (availability = 'AVAILABLE' AND NOT suspended AND vehicle_type = @vehicle_type AND seats >= "
    "@passengers))"
    "  FOR NO KEY UPDATE),"
    "ride AS ("
    "  UPDATE rides SET state = @state::text, version = @version, update_time = from_unix_ms(@now),"
    "    due_time = from_unix_ms(@due), deadline_time = from_unix_ms(@deadline), was_offered = @was_offered,"
    "    driver_id = @held_by, offer_id = @held_offer_id, offer_expire_time = from_unix_ms(@offer_expire),"
    "    receipt_due_time = from_unix_ms(@receipt_due), accept_time = from_unix_ms(@accept),"
    "    arrive_time = from_unix_ms(@arrive), start_time = from_unix_ms(@start), end_time = "
    "from_unix_ms(@end),"
    "    attention = @attention, end_reason = @end_reason, final_price = @final_price"
    "  WHERE ride_id = @ride_id::uuid AND version = @version - 1"
    "    AND (@offer_driver_id IS NULL OR EXISTS (SELECT FROM driver))"
    "  RETURNING ride_id),"
    "driver_version AS ("
    "  UPDATE drivers SET version = version + 1 WHERE driver_id = @offer_driver_id AND EXISTS (SELECT FROM "
    "ride)),"
    "new_offer AS ("
    "  INSERT INTO offers (offer_id, ride_id, driver_id, pickup_eta_ms, state, ride_version, create_time)"
    "  SELECT @offer_id::uuid, ride_id, @offer_driver_id, @pickup_eta_ms, @offer_state::text, @version,"
    "    from_unix_ms(@now) FROM ride WHERE @is_new_offer),"
    "changed_offer AS ("
    "  UPDATE offers SET state = @offer_state, ride_version = @version,"
    "    accept_time = coalesce(accept_time, from_unix_ms(@accept)),"
    "    end_time = CASE WHEN @offer_state <> 'ACCEPTED' THEN from_unix_ms(@now) END"
    "  WHERE offer_id = @offer_id AND @offer_state IS NOT NULL AND NOT @is_new_offer"
    "    AND EXISTS (SELECT FROM ride)),"
    "note AS ("
    "  INSERT INTO ride_notes (ride_id, version, note)"
    "  SELECT ride_id, @version, @note::text FROM ride WHERE @note IS NOT NULL)," RECORD_TRANSITION
    "SELECT EXISTS (SELECT FROM ride) AS saved, EXISTS (SELECT FROM driver) AS driver_fits";

static enum err run_save(struct db *db, const struct transition *transition, Rows **out) {
    const struct ride *ride = &transition->after->ride;
    g_auto(Arena) arena = {0};
    const struct parameter parameters[] = {
        TRANSITION_PARAMETERS(&arena, transition),
        sql_boolean("is_new_offer", transition->event->move == MOVE_OFFER),
        sql_text("vehicle_type", transition->after->fare.vehicle_type),
        sql_integer("passengers", transition->after->fare.passengers),
        sql_integer("pickup_eta_ms", transition->event->pickup_eta_ms),
        sql_if(transition->offer_changed,
               sql_text("offer_state", offer_state_names[transition->offer.state])),
        sql_boolean("was_offered", ride->was_offered),
        sql_text_or_null("held_by", ride->driver_id),
        sql_text_or_null("held_offer_id", ride->offer_id),
        sql_integer("offer_expire", ride->offer_expire_ms),
        sql_integer("receipt_due", ride->receipt_due_ms),
        sql_integer("accept", ride->accept_ms),
        sql_integer("arrive", ride->arrive_ms),
        sql_integer("start", ride->start_ms),
        sql_integer("end", ride->end_ms),
        sql_text_or_null("attention", ride_attention_names[ride->attention]),
        sql_text_or_null("end_reason", ride_end_names[ride->end]),
        sql_if(ride_has_ended(ride->state), sql_integer("final_price", ride->final_price)),
        sql_text_or_null("note", transition->note),
        {0},
    };
    return db_run(db, save_sql, parameters, out);
}

enum err store_save(struct db *db, const struct transition *transition) {
    g_autoptr(Rows) rows = NULL;
    enum err err = run_save(db, transition, &rows);
    if (err == ERR_WRONG_STATE) {
        return FAIL(err, "DRIVER_UNAVAILABLE", "the driver holds another offer or ride");
    }
    TRY(err);
    struct row outcome = rows_at(rows, 0);
    if (row_boolean(outcome, "saved")) {
        return ERR_OK;
    }
    if (transition->event->move == MOVE_OFFER && !row_boolean(outcome, "driver_fits")) {
        return FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE",
                    "the driver is off duty, or has the wrong vehicle");
    }
    return FAIL(ERR_STALE, "RIDE_CHANGED", "the ride changed while this call was under way");
}
