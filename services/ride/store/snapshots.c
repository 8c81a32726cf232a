#include "services/ride/store/snapshots.h"

#include "common/base/clock.h"
#include "common/flagfall/live/channels.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/log.h"
#include "common/wire/wire.h"
#include "domain/ride/directed_offer.h"
#include "services/ride/replies.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/views.h"

typedef Flagfall__Internal__V1__DriverSnapshot Snapshot;
typedef Flagfall__Internal__V1__RideInterval Interval;
typedef Flagfall__Internal__V1__PlannedVisit PlannedVisit;

const char *const availability_names[] = {"", "AVAILABLE", "PAUSED", "OFF_DUTY", NULL};
static const char *const hindrance_names[] = {"", "SUSPENDED", "LICENCE_EXPIRED", "INSURANCE_EXPIRED", NULL};

G_STATIC_ASSERT((int)HINDRANCE_INSURANCE_EXPIRED == FLAGFALL__V1__HINDRANCE__HINDRANCE_INSURANCE_EXPIRED);

/* A row for each ride that a driver holds or is offered, and for each of the last few that they held, or else
 * one for a driver with none. Of those that are over, only the last to end needs its ride. */
/* clang-format off */
static const char sql[] =
    "SELECT drivers.driver_id AS own_id, epoch, drivers.version AS own_version, availability, seats,"
    "  " HINDRANCE_COLUMNS ","
    "  drivers.vehicle_type AS own_vehicle_type, drivers.rating AS own_rating, features, max_rides,"
    "  advice_latitude, advice_longitude, advice_time,"
    "  reserved.*, queued.*, part.*, ride.* "
    "FROM drivers "
    "LEFT JOIN LATERAL ("
    "  SELECT ride_id AS reserved_id, pickup_time AS reserved_time,"
    "    pickup_latitude AS reserved_latitude, pickup_longitude AS reserved_longitude,"
    "    (SELECT pickup_address FROM ride_details WHERE ride_id = rides.ride_id) AS reserved_address"
    "  FROM rides WHERE reserved_driver_id = drivers.driver_id AND state = 'SCHEDULED'"
    "  ORDER BY pickup_time LIMIT 1) AS reserved ON true "
    "LEFT JOIN LATERAL ("
    "  SELECT zone_id, position, standing, join_time, keep_time FROM rank_places"
    "  WHERE driver_id = drivers.driver_id AND standing <> 'ON_JOB'"
    "  ORDER BY keep_time DESC, position LIMIT 1) AS queued ON true "
    "LEFT JOIN LATERAL ("
    "  SELECT ride_id AS part_ride_id, true AS is_shown, NULL::text AS part_state, NULL::bigint AS ride_version,"
    "    accept_time AS held_from, end_time AS held_until, shared AS part_shared"
    "  FROM rides WHERE holder(driver_id, end_time) = drivers.driver_id"
    "  UNION ALL"
    "  SELECT ride_id, row_number() OVER (ORDER BY end_time DESC ROWS UNBOUNDED PRECEDING) = 1, state, ride_version,"
    "    accept_time, end_time, shared"
    "  FROM (SELECT * FROM offers WHERE driver_id = drivers.driver_id AND accept_time IS NOT NULL"
    "    AND end_time IS NOT NULL ORDER BY number DESC LIMIT 3 * max_rides) AS ended) AS part ON true "
    "LEFT JOIN LATERAL (" SELECT_RIDES "WHERE ride_id = part_ride_id AND is_shown LIMIT 1) AS ride ON true "
    "WHERE drivers.driver_id = ANY (@driver_ids) ORDER BY drivers.driver_id";
/* clang-format on */

enum err no_such_driver(void) {
    return FAIL(ERR_NOT_FOUND, "DRIVER_NOT_REGISTERED",
                "no driver has that driver_id: register one with PutDriver");
}

static Flagfall__V1__Reservation *read_reservation(struct row row, struct arena *arena) {
    if (row_is_null(row, "reserved_id")) {
        return NULL;
    }
    Flagfall__V1__Reservation *view = wire_new(arena, &flagfall__v1__reservation__descriptor);
    view->ride_id = row_copy(row, "reserved_id", arena);
    view->pickup = view_place(arena, (struct point)READ_POINT("reserved", NULL),
                              row_copy(row, "reserved_address", arena), "");
    view->pickup_time = wire_timestamp(arena, row_unix_ms(row, "reserved_time"));
    return view;
}

static Flagfall__V1__RankPlace *read_rank_place(struct row row, struct arena *arena) {
    if (row_is_null(row, "zone_id")) {
        return NULL;
    }
    Flagfall__V1__RankPlace *view = wire_new(arena, &flagfall__v1__rank_place__descriptor);
    fill_from_row(view, row, arena);
    return view;
}

static Snapshot *read_driver(struct row row, struct arena *arena) {
    Snapshot *snapshot = wire_new(arena, &flagfall__internal__v1__driver_snapshot__descriptor);
    struct texts features = row_texts(row, "features", arena);
    snapshot->driver_id = row_copy(row, "own_id", arena);
    snapshot->epoch = (uint32_t)row_integer(row, "epoch");
    snapshot->vehicle_type = row_copy(row, "own_vehicle_type", arena);
    snapshot->seats = (uint32_t)row_integer(row, "seats");
    snapshot->rating = (float)row_real(row, "own_rating");
    snapshot->features = features.items;
    snapshot->n_features = features.count;
    snapshot->max_rides = (uint32_t)row_integer(row, "max_rides");
    snapshot->state = wire_new(arena, &flagfall__v1__driver_state__descriptor);
    snapshot->state->version = row_integer(row, "own_version");
    snapshot->state->availability = row_choice(row, "availability", availability_names);
    snapshot->state->hindrance = row_choice(row, "hindrance", hindrance_names);
    snapshot->state->licence_expiry_date = row_copy(row, "licence_expiry_date", arena);
    snapshot->state->insurance_expiry_date = row_copy(row, "insurance_expiry_date", arena);
    snapshot->suspended = !row_is_null(row, "hindrance");
    snapshot->state->next_reservation = read_reservation(row, arena);
    return snapshot;
}

static Interval *read_interval(struct row row, struct arena *arena) {
    Interval *interval = wire_new(arena, &flagfall__internal__v1__ride_interval__descriptor);
    interval->ride_id = row_copy(row, "part_ride_id", arena);
    interval->accept_unix_ms = row_unix_ms(row, "held_from");
    interval->end_unix_ms = row_unix_ms(row, "held_until");
    interval->shared = row_boolean(row, "part_shared");
    return interval;
}

static int last_accepted_first(const void *left, const void *right) {
    int64_t left_ms = (*(Interval *const *)left)->accept_unix_ms,
            right_ms = (*(Interval *const *)right)->accept_unix_ms;
    return (left_ms < right_ms) - (left_ms > right_ms);
}

static Flagfall__V1__Ride *read_last_ride(struct row row, struct arena *arena) {
    if (row_choice(row, "part_state", offer_state_names) != OFFER_FINISHED) {
        return view_lost_ride(arena, row_copy(row, "part_ride_id", arena), row_integer(row, "ride_version"));
    }
    struct ride ride = store_read_ride(row, arena);
    /* It counts as past at once, since it can stay on the phone for days. */
    return view_ride_as(arena, &ride, ROLE_DRIVER, true);
}

static PlannedVisit *describe_visit(const struct visit *visit, struct arena *arena) {
    PlannedVisit *planned = wire_new(arena, &flagfall__internal__v1__planned_visit__descriptor);
    planned->kind = (Flagfall__V1__VisitKind)visit->kind;
    planned->latitude = visit->position.lat_deg;
    planned->longitude = visit->position.lng_deg;
    planned->turn = visit->turn;
    planned->ride_number = visit->ride;
    planned->passengers = visit->passengers;
    planned->shared = visit->shared;
    planned->not_before_unix_ms = visit->not_before_ms;
    planned->latest_unix_ms = visit->latest_ms;
    planned->max_aboard_ms = visit->max_aboard_ms;
    return planned;
}

/* Work withdraws it in the same state that brings the work, with no write of its own. */
static Flagfall__V1__Advice *read_advice(struct row row, const Snapshot *snapshot, struct arena *arena) {
    int64_t given_ms = row_unix_ms(row, "advice_time");
    bool stands = given_ms != 0 && snapshot->state->offer == NULL && !snapshot->suspended &&
                  snapshot->state->availability == FLAGFALL__V1__AVAILABILITY__AVAILABILITY_AVAILABLE;
    for (size_t i = 0; stands && i < snapshot->n_rides; i++) {
        stands = snapshot->rides[i]->end_unix_ms != 0 && snapshot->rides[i]->end_unix_ms < given_ms;
    }
    if (!stands) {
        return NULL;
    }
    Flagfall__V1__Advice *view = wire_new(arena, &flagfall__v1__advice__descriptor);
    view->location = wire_lat_lng(arena, (struct point)READ_POINT("advice", NULL));
    return view;
}

/* From one driver's rows. */
static Snapshot *read_snapshot(const Rows *rows, int first, int count, struct arena *arena) {
    Snapshot *snapshot = read_driver(rows_at(rows, first), arena);
    snapshot->rides = arena_array(arena, Interval *, count);
    struct ride held[PLAN_MAX_RIDES];
    size_t held_count = 0;
    for (int i = first; i < first + count; i++) {
        struct row row = rows_at(rows, i);
        bool was_accepted = !row_is_null(row, "held_from");
        if (was_accepted) {
            snapshot->rides[snapshot->n_rides++] = read_interval(row, arena);
        }
        if (!row_boolean(row, "is_shown")) {
            continue;
        }
        if (!row_is_null(row, "held_until")) {
            snapshot->state->last_ride = read_last_ride(row, arena);
        } else if (!was_accepted) {
            struct ride ride = store_read_ride(row, arena);
            snapshot->state->offer = view_offer(arena, &ride, clock_unix_ms());
            snapshot->offer_expire_unix_ms = ride.offer_expire_ms;
        } else if (held_count < PLAN_MAX_RIDES) {
            held[held_count++] = store_read_ride(row, arena);
        }
    }
    qsort((void *)snapshot->rides, snapshot->n_rides, sizeof(Interval *), last_accepted_first);
    struct plan plan;
    plan_of_rides(held, held_count, &plan);
    view_plan(arena, &plan, snapshot->state);
    snapshot->plan_version = plan.version;
    snapshot->state->rank_place = held_count == 0 ? read_rank_place(rows_at(rows, first), arena) : NULL;
    for (size_t i = 0; i < held_count; i++) { /* Dispatch cannot add to a plan that has no known end. */
        if (fare_lacks_destination(&held[i].fare)) {
            return snapshot;
        }
    }
    snapshot->visits = arena_array(arena, PlannedVisit *, plan.count);
    for (; snapshot->n_visits < plan.count; snapshot->n_visits++) {
        snapshot->visits[snapshot->n_visits] = describe_visit(&plan.visits[snapshot->n_visits], arena);
    }
    snapshot->state->advice = read_advice(rows_at(rows, first), snapshot, arena);
    return snapshot;
}

enum err snapshots_read(struct db *db, char *const *driver_ids, size_t count, struct arena *arena,
                        Flagfall__Internal__V1__DriverSnapshots *out) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_array(arena, "driver_ids", driver_ids, count)), &rows));
    out->drivers = arena_array(arena, Snapshot *, count);
    out->n_drivers = 0;
    for (int first = 0, end = 1; end <= rows_count(rows); end++) {
        if (end == rows_count(rows) ||
            strcmp(row_text(rows_at(rows, end), "own_id"), row_text(rows_at(rows, first), "own_id")) != 0) {
            out->drivers[out->n_drivers++] = read_snapshot(rows, first, end - first, arena);
            first = end;
        }
    }
    return ERR_OK;
}

enum err snapshot_read(struct db *db, const char *driver_id, struct arena *arena, Snapshot **out) {
    Flagfall__Internal__V1__DriverSnapshots found = FLAGFALL__INTERNAL__V1__DRIVER_SNAPSHOTS__INIT;
    TRY(snapshots_read(db, (char *const *)&driver_id, 1, arena, &found));
    if (found.n_drivers == 0) {
        return no_such_driver();
    }
    *out = found.drivers[0];
    return ERR_OK;
}

void snapshot_publish(struct redis_batch *batch, const Snapshot *snapshot) {
    g_auto(Arena) arena = {0};
    ProtobufCBinaryData bytes = wire_pack(&arena, snapshot);
    redis_batch_add(batch, "PUBLISH " CHANNEL_DRIVER " %b", snapshot->driver_id, bytes.data, bytes.len);
}

void snapshots_announce(struct redis *redis, Snapshot *const *snapshots, size_t count) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (size_t i = 0; i < count; i++) {
        snapshot_publish(batch, snapshots[i]);
    }
    if (redis_run(redis, batch) != ERR_OK) {
        log_debug("drivers' changes not announced", LOG_ERROR);
    }
}

enum err snapshot_refresh(struct db *db, struct redis *redis, const char *driver_id) {
    g_auto(Arena) arena = {0};
    Snapshot *snapshot = NULL;
    TRY(snapshot_read(db, driver_id, &arena, &snapshot));
    snapshots_announce(redis, &snapshot, 1);
    return ERR_OK;
}

void snapshots_refresh_rows(struct db *db, struct redis *redis, const Rows *rows) {
    g_auto(Arena) arena = {0};
    char **driver_ids = arena_array(&arena, char *, rows_count(rows));
    size_t count = 0;
    for (int i = 0; i < rows_count(rows); i++) {
        if (!row_is_null(rows_at(rows, i), "driver_id")) {
            driver_ids[count++] = row_copy(rows_at(rows, i), "driver_id", &arena);
        }
    }
    Flagfall__Internal__V1__DriverSnapshots found = FLAGFALL__INTERNAL__V1__DRIVER_SNAPSHOTS__INIT;
    if (count > 0 && snapshots_read(db, driver_ids, count, &arena, &found) == ERR_OK) {
        snapshots_announce(redis, found.drivers, found.n_drivers);
    }
}
