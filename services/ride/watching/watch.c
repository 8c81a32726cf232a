/* Changes come through Redis, which can lose them. So a watch also reads its ride from PostgreSQL: at first,
 * whenever its subscription is new, and every few seconds. One batch of those reads is out at a time. */
#include "services/ride/watching/watch.h"

#include "common/base/clock.h"
#include "common/flagfall/live/channels.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/linking/link.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/views.h"
#include "services/ride/watching/eta_board.h"

#include <assert.h>
#include <flagfall/v1/link_service.pb-c.h>
#include <inttypes.h>

#define STATE(name) FLAGFALL__V1__RIDE_STATE__RIDE_STATE_##name

enum {
    READ_BATCH_SIZE = 500,
    REREAD_PERIOD_MS = 2000,
    SETTLE_MS = 1000, /* A routine read leaves newer changes to Redis, which shows each of them in turn. */
};

struct watch {
    struct watches *watches;
    struct rpc_stream *stream; /* NULL once it has closed during a read. */
    char ride_id[UUID_SIZE];
    bool by_link; /* Whoever calls then sees it as its rider would, and a little less. */
    struct subscription *changes, *positions;
    struct subscription *plans; /* The driver's channel, while the ride has company. Otherwise NULL. */
    int64_t shown_version;
    struct awaited_car car;        /* Its driver_id is empty without one. */
    Flagfall__V1__RideState state; /* As it was last shown. */
    char *profile_name;            /* As last read. Redis's news of the ride does not have it. */

    GList link; /* In `idle` or `waiting`, unless it is being read. */
    GQueue *queue;
    bool needs_read; /* It may have missed something, so its next read is not routine. */
};

struct read {
    struct watch *watch;
    int64_t settled_ms;
    bool is_new_link;
    Flagfall__V1__Ride *ride; /* NULL if there is nothing newer. */
    char *profile_name;
    ProtobufCBinaryData position; /* The car's latest, if it has one. */
};

struct watches {
    struct loop *loop;
    struct listener *listener;
    const struct context *context;
    struct pool *reader;
    struct eta_board *etas;
    GQueue idle, waiting;

    /* The batch that is out. The reader has it, and the ride ids that it points to, until it posts back. */
    struct read reads[READ_BATCH_SIZE];
    char *ride_ids[READ_BATCH_SIZE], *versions[READ_BATCH_SIZE];
    size_t read_count;
    struct arena arena;
    struct failure outcome;
};

static void watch_free(struct watch *watch) {
    g_free(watch->profile_name);
    g_free(watch);
}

static void move_to(struct watch *watch, GQueue *queue) {
    if (watch->queue != NULL) {
        g_queue_unlink(watch->queue, &watch->link);
    }
    watch->queue = queue;
    if (queue != NULL) {
        g_queue_push_tail_link(queue, &watch->link);
    }
}

static void send_ride(struct watch *watch, Flagfall__V1__Ride *ride) {
    Flagfall__V1__WatchRideResponse response = FLAGFALL__V1__WATCH_RIDE_RESPONSE__INIT;
    response.kind_case = FLAGFALL__V1__WATCH_RIDE_RESPONSE__KIND_RIDE;
    response.ride = ride;
    rpc_stream_send(watch->stream, &response);
}

static void doubt_plan(void *context) {
    struct watch *watch = context;
    eta_board_doubt(watch->watches->etas, &watch->car);
}

static void on_plan(void *context, G_GNUC_UNUSED const void *bytes, G_GNUC_UNUSED size_t size) {
    doubt_plan(context);
}

static void follow_plan(struct watch *watch, const char *driver_id) {
    static const struct subscription_handlers handlers = {doubt_plan, on_plan};
    if (!watch->car.has_company || strcmp(driver_id, watch->car.driver_id) != 0) {
        g_clear_pointer(&watch->plans, listener_unsubscribe);
    }
    g_strlcpy(watch->car.driver_id, driver_id, SUBJECT_SIZE);
    if (watch->car.has_company && watch->plans == NULL) {
        g_autofree char *channel = g_strdup_printf(CHANNEL_DRIVER, driver_id);
        watch->plans = listener_subscribe(watch->watches->listener, channel, watch, &handlers);
    }
}

static void note_car(struct watch *watch, const Flagfall__V1__Ride *ride) {
    struct awaited_car *car = &watch->car;
    bool is_aboard = ride->start_time != NULL;
    const Flagfall__V1__Place *goal = is_aboard ? ride->destination : ride->pickup;
    bool has_goal = goal != NULL && wire_read_point(goal->location, "place", &car->goal) == ERR_OK;
    bool has_driver = ride->driver != NULL && ride->fare != NULL && has_goal;
    int64_t promised_ms = wire_timestamp_ms(ride->promised_pickup_time);

    watch->state = has_driver ? ride->state : STATE(UNSPECIFIED);
    g_strlcpy(car->ride_id, watch->ride_id, UUID_SIZE);
    car->version = ride->version;
    car->accept_ms = wire_timestamp_ms(ride->accept_time);
    car->has_company =
        has_driver && (ride->fare->shared || (ride->next_job && ride->state == STATE(ACCEPTED)));
    car->stops_before = ride->stops_before;
    car->expected_ms = is_aboard && has_driver
                           ? wire_timestamp_ms(ride->start_time) + wire_duration_ms(ride->fare->duration)
                           : MAX(promised_ms - watch->watches->context->rules.promise_slack_ms, 0);
    follow_plan(watch, ride->driver == NULL ? "" : ride->driver->driver_id);
}

static enum role role_of(const struct watch *watch) {
    return watch->by_link ? ROLE_RIDER : rpc_stream_caller(watch->stream)->role;
}

static bool may_see(const struct watch *watch, const Flagfall__V1__Ride *ride) {
    if (watch->by_link) {
        return link_check_age(watch->watches->context, wire_timestamp_ms(ride->end_time)) == ERR_OK ||
               watch->shown_version > 0;
    }
    return store_is_party(rpc_stream_caller(watch->stream), ride->rider_id,
                          ride->driver == NULL ? "" : ride->driver->driver_id);
}

static void show(struct watch *watch, Flagfall__V1__Ride *ride, struct arena *arena) {
    if (ride->version <= watch->shown_version) {
        return;
    }
    if (may_see(watch, ride)) {
        const struct ride_rules *rules = &watch->watches->context->rules;
        bool is_past = ride_is_past(rules, wire_timestamp_ms(ride->end_time), clock_unix_ms());
        view_fit(arena, ride, (struct viewing){role_of(watch), is_past, watch->profile_name});
        watch->shown_version = ride->version;
        note_car(watch, ride);
        if (watch->by_link) {
            link_trim(ride);
        }
        send_ride(watch, ride);
        if (ride->ended) {
            rpc_stream_finish(watch->stream, ERR_OK);
        }
    } else if (watch->shown_version > 0) { /* A driver who has lost the ride. */
        send_ride(watch, view_lost_ride(arena, watch->ride_id, watch->shown_version + 1));
        rpc_stream_finish(watch->stream, ERR_OK);
    }
}

static void add_approach(const struct watch *watch, struct arena *arena,
                         Flagfall__V1__WatchRideResponse *response) {
    struct point car = {0};
    if (watch->state != STATE(ACCEPTED) && !watch->car.has_company) {
        return;
    }
    struct approach approach = {PICKUP_ETA_UNKNOWN, .is_hidden = watch->car.has_company};
    if (wire_read_point(response->driver_position->location, "location", &car) == ERR_OK) {
        struct road_place road = wire_read_road_place(response->driver_position);
        approach =
            eta_board_approach(watch->watches->etas, &watch->car, road_place_or(road, car), road.heading);
    }
    Google__Protobuf__Duration *eta = wire_duration(arena, approach.eta_ms);
    response->pickup_eta = watch->state == STATE(ACCEPTED) ? eta : NULL;
    response->arrival_eta = watch->state == STATE(IN_PROGRESS) ? eta : NULL;
    response->stops_before = (uint32_t)approach.stops_before;
    if (approach.is_hidden && role_of(watch) == ROLE_RIDER) {
        response->driver_position = view_blurred_position(arena, response->driver_position, car);
    }
}

static void on_position(void *context, const void *bytes, size_t size) {
    struct watch *watch = context;
    g_auto(Arena) arena = {0};
    Flagfall__V1__WatchRideResponse response = FLAGFALL__V1__WATCH_RIDE_RESPONSE__INIT;
    response.kind_case = FLAGFALL__V1__WATCH_RIDE_RESPONSE__KIND_DRIVER_POSITION;
    response.driver_position = wire_unpack(&arena, &flagfall__v1__driver_position__descriptor, bytes, size);
    /* A gateway may not know yet that its driver has lost the ride. */
    if (response.driver_position != NULL && *watch->car.driver_id != '\0' &&
        strcmp(response.driver_position->driver_id, watch->car.driver_id) == 0) {
        add_approach(watch, &arena, &response);
        response.driver_position->driver_id = watch->by_link ? "" : response.driver_position->driver_id;
        rpc_stream_send(watch->stream, &response);
    }
}

static void start_reading(struct watches *watches);

static void finish_read(struct watches *watches, const struct read *read) {
    struct watch *watch = read->watch;
    if (watch->stream == NULL) {
        watch_free(watch);
        return;
    }
    bool is_first = watch->shown_version == 0;
    if (read->ride != NULL) {
        g_set_str(&watch->profile_name, read->profile_name);
        show(watch, read->ride, &watches->arena);
    }
    if (is_first) {
        on_position(watch, read->position.data, read->position.len);
    }
    /* Once a watch has begun, it sits out an outage. */
    if (watch->shown_version == 0) {
        enum err (*missing)(void) = watch->by_link ? link_not_found : store_no_such_ride;
        enum err err = failure_raise(&watches->outcome);
        rpc_stream_finish(watch->stream, err != ERR_OK ? err : missing());
    }
    move_to(watch, watch->needs_read ? &watches->waiting : &watches->idle);
}

static void finish_reading(void *context) {
    struct watches *watches = context;
    for (size_t i = 0; i < watches->read_count; i++) {
        finish_read(watches, &watches->reads[i]);
    }
    watches->read_count = 0;
    arena_clear(&watches->arena);
    start_reading(watches);
}

static enum err read_newer_rides(struct watches *watches) {
    /* clang-format off */
    static const char sql[] =
        "SELECT place, ride.*, end_time IS NOT NULL AND " RIDER_IS_ERASED("shown_id") " AS is_erased "
        "FROM unnest(@ride_ids::uuid[], @versions::bigint[])"
        "  WITH ORDINALITY AS shown (shown_id, shown_version, place),"
        "LATERAL (" SELECT_RIDES "WHERE ride_id = shown_id AND version > shown_version LIMIT 1) AS ride";
    /* clang-format on */
    struct arena *arena = &watches->arena;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(watches->context->db, sql,
               PARAMETERS(sql_array(arena, "ride_ids", watches->ride_ids, watches->read_count),
                          sql_array(arena, "versions", watches->versions, watches->read_count)),
               &rows));
    for (int i = 0; i < rows_count(rows); i++) {
        struct read *read = &watches->reads[row_integer(rows_at(rows, i), "place") - 1];
        if (read->is_new_link && row_boolean(rows_at(rows, i), "is_erased")) {
            continue;
        }
        struct ride record = store_read_ride(rows_at(rows, i), arena);
        read->ride = record.update_ms <= read->settled_ms ? view_whole_ride(arena, &record) : NULL;
        read->profile_name = record.profile_name;
    }
    return ERR_OK;
}

/* So that a rider who reopens the app sees the car at once, even if its phone has gone quiet. */
static void read_positions(struct watches *watches) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    struct read *asked[READ_BATCH_SIZE] = {0};
    for (struct read *read = watches->reads; read < watches->reads + watches->read_count; read++) {
        if (read->ride != NULL && ride_is_under_way((enum ride_state)read->ride->state)) {
            asked[redis_batch_size(batch)] = read;
            redis_batch_add(batch, "GET " CHANNEL_TRIP, read->ride->ride_id);
        }
    }
    if (redis_run(watches->context->redis, batch) != ERR_OK) {
        return;
    }
    for (size_t i = 0; i < READ_BATCH_SIZE && asked[i] != NULL; i++) {
        const redisReply *reply = redis_batch_reply(batch, i);
        if (reply->type == REDIS_REPLY_STRING) {
            uint8_t *copy = memcpy(arena_alloc(&watches->arena, reply->len), reply->str, reply->len);
            asked[i]->position = (ProtobufCBinaryData){reply->len, copy};
        }
    }
}

static void run_reader(void *context) {
    struct watches *watches = context;
    watches->outcome = failure_capture(read_newer_rides(watches));
    read_positions(watches);
    loop_post(watches->loop, finish_reading, watches);
}

static void start_reading(struct watches *watches) {
    if (watches->read_count > 0 || g_queue_is_empty(&watches->waiting)) {
        return;
    }
    int64_t settled_ms = clock_unix_ms() - SETTLE_MS;
    while (watches->read_count < READ_BATCH_SIZE && !g_queue_is_empty(&watches->waiting)) {
        struct watch *watch = g_queue_peek_head(&watches->waiting);
        size_t at = watches->read_count++;
        watches->reads[at] = (struct read){watch, .settled_ms = watch->needs_read ? INT64_MAX : settled_ms};
        watches->reads[at].is_new_link = watch->by_link && watch->shown_version == 0;
        watches->ride_ids[at] = watch->ride_id;
        watches->versions[at] = arena_printf(&watches->arena, "%" PRId64, watch->shown_version);
        watch->needs_read = false;
        move_to(watch, NULL);
    }
    bool queued = pool_submit(watches->reader, run_reader, watches);
    assert(queued);
}

static void reread_all(void *context) {
    struct watches *watches = context;
    while (!g_queue_is_empty(&watches->idle)) {
        move_to(g_queue_peek_head(&watches->idle), &watches->waiting);
    }
    start_reading(watches);
}

static void read_soon(void *context) {
    struct watch *watch = context;
    watch->needs_read = true;
    if (watch->queue != NULL) {
        move_to(watch, &watch->watches->waiting);
        start_reading(watch->watches);
    }
}

static void on_change(void *context, const void *bytes, size_t size) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__Ride *ride = wire_unpack(&arena, &flagfall__v1__ride__descriptor, bytes, size);
    if (ride != NULL && ride->fare != NULL) {
        show(context, ride, &arena);
    }
}

static void begin_watch(struct rpc_stream *stream, const char *ride_id, bool by_link) {
    static const struct subscription_handlers change_handlers = {read_soon, on_change};
    static const struct subscription_handlers position_handlers = {.on_message = on_position};
    struct watches *watches = rpc_stream_context(stream);
    g_autofree char *changes = g_strdup_printf(CHANNEL_RIDE, ride_id);
    g_autofree char *positions = g_strdup_printf(CHANNEL_TRIP, ride_id);
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){
        .watches = watches,
        .stream = stream,
        .by_link = by_link,
        .changes = listener_subscribe(watches->listener, changes, watch, &change_handlers),
        .positions = listener_subscribe(watches->listener, positions, watch, &position_handlers),
        .profile_name = g_strdup(""),
        .link = {.data = watch},
    };
    g_strlcpy(watch->ride_id, ride_id, sizeof watch->ride_id);
    rpc_stream_set_data(stream, watch);
    move_to(watch, &watches->idle);
    read_soon(watch);
}

static enum err on_request(struct rpc_stream *stream, const void *message) {
    const Flagfall__V1__WatchRideRequest *request = message;
    TRY(store_check_ride_id(request->ride_id));
    g_autofree char *ride_id = g_ascii_strdown(request->ride_id, -1);
    begin_watch(stream, ride_id, false);
    return ERR_OK;
}

static enum err on_link(struct rpc_stream *stream, const void *message) {
    const Flagfall__V1__LinkRequest *request = message;
    const struct watches *watches = rpc_stream_context(stream);
    char ride_id[UUID_SIZE];
    TRY(link_read(watches->context, request->code, ride_id));
    begin_watch(stream, ride_id, true);
    return ERR_OK;
}

static void on_close(struct rpc_stream *stream) {
    struct watch *watch = rpc_stream_data(stream);
    if (watch == NULL) {
        return;
    }
    listener_unsubscribe(watch->changes);
    listener_unsubscribe(watch->positions);
    g_clear_pointer(&watch->plans, listener_unsubscribe);
    watch->stream = NULL;
    if (watch->queue != NULL) { /* Otherwise finish_read frees it. */
        move_to(watch, NULL);
        watch_free(watch);
    }
}

struct watches *watches_new(struct rpc_server *server, struct loop *loop, struct listener *listener,
                            const struct context *context) {
    static const struct rpc_stream_handlers handlers = {.on_message = on_request, .on_close = on_close};
    static const struct rpc_stream_handlers link_handlers = {.on_message = on_link, .on_close = on_close};
    static const struct rpc_method methods[] = {{"WatchRide", USER_ROLES, .stream = &handlers}, {0}};
    static const struct rpc_method link_methods[] = {{"WatchLinkedRide", ROLE_NONE, .stream = &link_handlers},
                                                     {0}};
    struct watches *watches = g_new0(struct watches, 1);
    watches->loop = loop;
    watches->listener = listener;
    watches->context = context;
    watches->reader = pool_new("watch-reader", 1, 1);
    watches->etas = eta_board_new(loop, context);
    rpc_server_add(
        server, &(struct rpc_routes){&flagfall__v1__ride_service__descriptor, methods, .context = watches});
    rpc_server_add(server, &(struct rpc_routes){&flagfall__v1__link_service__descriptor, link_methods,
                                                .context = watches});
    loop_every(loop, REREAD_PERIOD_MS, reread_all, watches);
    return watches;
}

void watches_stop(struct watches *watches) {
    pool_wait(watches->reader);
    eta_board_stop(watches->etas);
}

void watches_free(struct watches *watches) {
    pool_free(watches->reader);
    eta_board_free(watches->etas);
    g_free(watches);
}
