/* The life of a record in a real Redis: written, moved, outranked, forgotten, lost and written again. */
#include "common/flagfall/geoindex/feeding.h"
#include "common/flagfall/geoindex/layout.h"
#include "common/flagfall/geoindex/search.h"
#include "common/flagfall/geoindex/writer.h"
#include "tests/unit/support/fleet.h"
#include "tests/unit/support/redis_server.h"
#include "tests/unit/support/unit.h"

enum { MAX_HITS = 1000, CROWD = 500 };

static const struct point sydney = {-33.8688, 151.2093}, perth = {-31.9523, 115.8613};

static struct geoindex_reader *reader;
static struct geoindex_writer *writer, *other_writer;
static int64_t now_ms = 1800000000000;
static struct car nearest; /* From the latest search. */

static void setup(void) {
    redis_server_setup();
    reader = geoindex_reader_new(redis);
    writer = geoindex_writer_new(redis);
    other_writer = geoindex_writer_new(redis);
}

static void teardown(void) {
    geoindex_writer_free(writer);
    geoindex_writer_free(other_writer);
    geoindex_reader_free(reader);
    redis_server_teardown();
}

static void publish(struct geoindex_writer *through, struct car car) {
    geoindex_put(through, &car);
    ck_assert_ok(geoindex_flush(through, now_ms));
}

static void publish_crowd(int64_t seen_ms) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < CROWD; i++) {
        struct car car = car_at(100 + i, point_within(random, sydney, 300), seen_ms);
        geoindex_put(writer, &car);
    }
    ck_assert_ok(geoindex_flush(writer, now_ms));
}

static size_t count_near(struct point center) {
    static struct geoindex_hit hits[MAX_HITS];
    g_autoptr(GeoindexView) view = geoindex_view_new(reader, now_ms);
    struct geoindex_query query = {.center = center, .radius_m = 30000, .limit = MAX_HITS};
    size_t count = 0;
    ck_assert_ok(geoindex_nearest(view, &query, hits, &count));
    nearest = count > 0 ? *hits[0].car : (struct car){0};
    return count;
}

static int64_t fed_since_ms(void) {
    int64_t since_ms = -1;
    ck_assert_ok(geoindex_fed_since(redis, &since_ms));
    return since_ms;
}

START_TEST(a_record_keeps_every_field) {
    struct car car = {.epoch = UINT32_MAX,
                      .polls = true,
                      .position = sydney,
                      .coarse = true,
                      .heading_deg = 271.5f,
                      .seen_ms = now_ms - 7,
                      .ping_interval_ms = 15000,
                      .engaged = true,
                      .has_dropoff = true,
                      .dropoff = perth,
                      .vehicle_kind = car_vehicle_kind("xl"),
                      .seats = 7,
                      .rating = 4.7f};
    memset(car.driver_id, '{', SUBJECT_SIZE - 1);
    publish(writer, car);

    ck_assert_uint_eq(count_near(sydney), 1);
    ck_assert_str_eq(nearest.driver_id, car.driver_id);
    ck_assert(nearest.epoch == UINT32_MAX && nearest.polls && nearest.coarse);
    ck_assert(point_distance_m(nearest.position, sydney) < 0.02 && nearest.heading_deg == 271.5f);
    ck_assert(nearest.seen_ms == now_ms - 7 && nearest.ping_interval_ms == 15000);
    ck_assert(!nearest.on_duty && nearest.engaged);
    ck_assert(nearest.has_dropoff && point_distance_m(nearest.dropoff, perth) < 0.02);
    ck_assert(nearest.vehicle_kind == car.vehicle_kind && nearest.seats == 7 && nearest.rating == 4.7f);
}
END_TEST

START_TEST(a_car_that_changes_cell_leaves_the_old_one) {
    publish(writer, car_at(1, sydney, now_ms));
    publish(writer, car_at(1, perth, now_ms));
    ck_assert_uint_eq(count_near(sydney), 0);
    ck_assert_uint_eq(count_near(perth), 1);
}
END_TEST

START_TEST(the_last_change_of_a_tick_wins) {
    struct car car = car_at(1, sydney, now_ms);
    publish(writer, car);
    geoindex_remove(writer, &car);
    publish(writer, car);
    ck_assert_uint_eq(count_near(sydney), 1);

    car.position = perth;
    geoindex_put(writer, &car);
    geoindex_remove(writer, &car);
    ck_assert_ok(geoindex_flush(writer, now_ms));
    ck_assert_uint_eq(count_near(sydney) + count_near(perth), 0);
}
END_TEST

static const double reconnected_after_m[] = {0, 20000}; /* The same cell, and another. */

START_TEST(an_old_stream_neither_hides_nor_removes_the_new_one) {
    struct car new = car_at(1, point_toward(sydney, 0, reconnected_after_m[_i]), now_ms - 1000);
    new.epoch = 2;
    struct car old = car_at(1, sydney, now_ms);
    publish(writer, new);
    publish(other_writer, old);
    for (int i = 0; i < 2; i++) { /* Whichever is read first. */
        ck_assert_uint_eq(count_near(i == 0 ? old.position : new.position), 1);
        ck_assert_uint_eq(nearest.epoch, 2);
    }

    geoindex_remove(other_writer, &old);
    ck_assert_ok(geoindex_flush(other_writer, now_ms));
    ck_assert_uint_eq(count_near(sydney), 1);
    ck_assert_uint_eq(nearest.epoch, 2);
}
END_TEST

START_TEST(within_an_epoch_the_newest_record_wins) {
    struct car polled = car_at(1, sydney, now_ms);
    polled.polls = true;
    publish(writer, polled);
    publish(other_writer, car_at(1, sydney, now_ms - 1000));
    ck_assert_uint_eq(count_near(sydney), 1);
    ck_assert(nearest.polls);
}
END_TEST

/* Unlike used_memory, this leaves out the connections' buffers, which come and go. */
static int64_t bytes_in_keys(void) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "EVAL %s 0",
                    "local sum = 0 for _, key in ipairs(redis.call('KEYS', '*')) do "
                    "sum = sum + redis.call('MEMORY', 'USAGE', key) end return sum");
    ck_assert_ok(redis_run(redis, batch));
    return redis_batch_reply(batch, 0)->integer;
}

/* Does to the cells' expiries what so much time would. */
static void age_cells(int ms) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "EVAL %s 0 %d",
                    "for _, key in ipairs(redis.call('KEYS', 'geo:[0-9ab]*')) do "
                    "local left = redis.call('PTTL', key) "
                    "if left > 0 then redis.call('PEXPIRE', key, left - ARGV[1]) end end",
                    ms);
    ck_assert_ok(redis_run(redis, batch));
}

START_TEST(a_dead_gateways_cars_last_30_s_and_then_leave_the_index_and_its_memory) {
    publish_crowd(now_ms);
    int64_t crowded_bytes = bytes_in_keys();
    age_cells(CAR_FORGOTTEN_AFTER_MS);
    now_ms += CAR_FORGOTTEN_AFTER_MS - 1;
    ck_assert_uint_eq(count_near(sydney), CROWD);
    now_ms += 1;
    ck_assert_uint_eq(count_near(sydney), 0);

    age_cells(16000);
    ck_assert_int_lt(bytes_in_keys(), crowded_bytes / 10);
}
END_TEST

static const bool cell_splits[] = {false, true};

START_TEST(a_cell_that_stays_in_use_is_pruned_of_forgotten_records_alone) {
    for (int i = 2; i < 10; i++) {
        publish(other_writer, car_at(i, sydney, now_ms));
    }
    publish(other_writer, car_at(10, sydney, now_ms + 1));
    now_ms += CAR_FORGOTTEN_AFTER_MS;
    if (cell_splits[_i]) {
        publish_crowd(now_ms);
    }
    for (int i = 0; !cell_splits[_i] && i < GEOINDEX_WRITES_PER_PRUNING; i++) {
        publish(writer, car_at(1, sydney, now_ms));
    }

    char key[CELL_KEY_SIZE];
    cell_key(cell_at(sydney, COARSEST_LEVEL), false, key);
    g_autofree char *count_fields = g_strconcat("HLEN ", key, NULL);
    ck_assert_int_eq(redis_server_run(count_fields), 2); /* Car 10, and car 1 or the mark. */
    ck_assert_uint_eq(count_near(sydney), 1 + (cell_splits[_i] ? CROWD : 1));
}
END_TEST

/* So many that the connections' buffers and Redis's own statistics are small beside them. */
START_TEST(used_memory_is_given_back_while_a_neighbour_goes_on) {
    enum { SILENT = 20000, LEAST_BYTES_EACH = 60 };
    publish(writer, car_at(1, sydney, now_ms));
    int64_t before = redis_server_info("used_memory");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < SILENT; i++) {
        struct car car = car_at(100 + i, point_within(random, sydney, 1000), now_ms);
        geoindex_put(writer, &car);
    }
    ck_assert_ok(geoindex_flush(writer, now_ms));
    int64_t taken = redis_server_info("used_memory") - before;
    ck_assert_int_gt(taken, SILENT * LEAST_BYTES_EACH);

    age_cells(CAR_FORGOTTEN_AFTER_MS);
    now_ms += CAR_FORGOTTEN_AFTER_MS;
    publish(other_writer, car_at(1, sydney, now_ms));
    age_cells(16000);
    while (redis_server_info("used_memory") - before > taken / 4) {
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    }
    ck_assert_uint_eq(count_near(sydney), 1);
}
END_TEST

START_TEST(a_forgotten_car_is_neither_found_nor_written_again) {
    publish(writer, car_at(1, sydney, now_ms));
    now_ms += CAR_FORGOTTEN_AFTER_MS;
    ck_assert_uint_eq(count_near(sydney), 0);

    redis_server_run("FLUSHALL");
    ck_assert_ok(geoindex_flush(writer, now_ms));
    now_ms -= CAR_FORGOTTEN_AFTER_MS;
    ck_assert_uint_eq(count_near(sydney), 0);
}
END_TEST

START_TEST(a_wiped_index_refills_without_waiting_for_pings) {
    ck_assert_int_eq(fed_since_ms(), 0);
    int64_t began_ms = now_ms;
    publish_crowd(now_ms);
    now_ms += 100;
    publish(other_writer, car_at(1, perth, now_ms));
    ck_assert_int_eq(fed_since_ms(), began_ms);
    int64_t ttl_ms = redis_server_run("PTTL geo:fed-since");
    ck_assert(ttl_ms > 0 && ttl_ms <= 5000);

    redis_server_run("FLUSHALL");
    ck_assert_int_eq(fed_since_ms(), 0);
    now_ms += 100;
    ck_assert_ok(geoindex_flush(other_writer, now_ms));
    ck_assert_ok(geoindex_flush(writer, now_ms));
    ck_assert_int_eq(fed_since_ms(), now_ms);
    ck_assert_uint_eq(count_near(sydney), CROWD);
    ck_assert_uint_eq(count_near(perth), 1);
}
END_TEST

START_TEST(changes_wait_out_an_outage) {
    publish(writer, car_at(1, sydney, now_ms));
    server_kill(&redis_server);
    struct car moved = car_at(1, perth, now_ms);
    geoindex_put(writer, &moved);
    ck_assert_int_eq(geoindex_flush(writer, now_ms), ERR_UNAVAILABLE);

    g_autoptr(GeoindexView) view = geoindex_view_new(reader, now_ms);
    struct geoindex_query query = {.center = perth, .radius_m = 3000, .limit = 1};
    ck_assert_int_eq(geoindex_nearest(view, &query, &(struct geoindex_hit){0}, &(size_t){0}),
                     ERR_UNAVAILABLE);

    redis_server_restart();
    ck_assert_ok(geoindex_flush(writer, now_ms));
    ck_assert_uint_eq(count_near(sydney), 0);
    ck_assert_uint_eq(count_near(perth), 1);
}
END_TEST

static const bool comes_back[] = {false, true};

START_TEST(a_move_that_half_ran_is_finished_later) {
    publish(writer, car_at(1, sydney, now_ms));
    redis_server_run("ACL SETUSER default -hdel");
    struct car car = car_at(1, perth, now_ms);
    geoindex_put(writer, &car);
    ck_assert_int_eq(geoindex_flush(writer, now_ms), ERR_UNAVAILABLE);

    redis_server_run("ACL SETUSER default +hdel");
    publish(writer, car_at(1, comes_back[_i] ? sydney : perth, now_ms));
    ck_assert_uint_eq(count_near(sydney), comes_back[_i]);
    ck_assert_uint_eq(count_near(perth), !comes_back[_i]);
}
END_TEST

/* As when the shard that it needs is away, and the cars' shards are not. */
START_TEST(cars_are_written_although_the_check_in_fails) {
    publish(writer, car_at(1, sydney, now_ms));
    redis_server_run("ACL SETUSER default -hlen");
    struct car car = car_at(1, perth, now_ms);
    geoindex_put(writer, &car);
    ck_assert_int_eq(geoindex_flush(writer, now_ms), ERR_UNAVAILABLE);
    ck_assert_uint_eq(count_near(sydney), 0);
    ck_assert_uint_eq(count_near(perth), 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, setup, teardown);
    tcase_add_test(tests, a_record_keeps_every_field);
    tcase_add_test(tests, a_car_that_changes_cell_leaves_the_old_one);
    tcase_add_test(tests, the_last_change_of_a_tick_wins);
    add_row_test(tests, an_old_stream_neither_hides_nor_removes_the_new_one, reconnected_after_m);
    tcase_add_test(tests, within_an_epoch_the_newest_record_wins);
    tcase_add_test(tests, a_dead_gateways_cars_last_30_s_and_then_leave_the_index_and_its_memory);
    add_row_test(tests, a_cell_that_stays_in_use_is_pruned_of_forgotten_records_alone, cell_splits);
    tcase_add_test(tests, used_memory_is_given_back_while_a_neighbour_goes_on);
    tcase_add_test(tests, a_forgotten_car_is_neither_found_nor_written_again);
    tcase_add_test(tests, a_wiped_index_refills_without_waiting_for_pings);
    tcase_add_test(tests, changes_wait_out_an_outage);
    add_row_test(tests, a_move_that_half_ran_is_finished_later, comes_back);
    tcase_add_test(tests, cars_are_written_although_the_check_in_fails);
}
