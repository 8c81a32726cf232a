#include "common/clients/redis/slot.h"
#include "common/flagfall/geoindex/layout.h"
#include "common/flagfall/geoindex/search.h"
#include "common/flagfall/geoindex/writer.h"
#include "common/runtime/health.h"
#include "services/matching/scout.h"
#include "tests/unit/support/fleet.h"
#include "tests/unit/support/redis_cluster.h"
#include "tests/unit/support/redis_server.h"
#include "tests/unit/support/unit.h"

#include <signal.h>

static void connect_with(struct redis_settings settings) {
    redis_free(redis);
    redis = redis_new(&settings);
}

static void connect_client(void) {
    connect_with(redis_cluster_settings());
    redis_server_run("PING");
}

static void disconnect_client(void) {
    g_clear_pointer(&redis, redis_free);
}

static void await_health(const char *part) {
    g_autoptr(GString) health = g_string_new(NULL);
    for (; strstr(health->str, part) == NULL; g_usleep(10 * G_TIME_SPAN_MILLISECOND)) {
        health_describe(g_string_truncate(health, 0));
    }
}

static enum err append(const char *key, const char *text) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (; *text != '\0'; text++) {
        redis_batch_add(batch, "APPEND %s %b", key, text, (size_t)1);
    }
    return redis_run(redis, batch);
}

START_TEST(slots_are_those_that_redis_computes) {
    static const char *const keys[] = {"",       "geo:47a85", "{a}b", "b{a}",  "{}a",  "a{}{b}",  "{{a}}",
                                       "{a}{b}", "}a{",       "{a",   "a}{b}", "{\n}", "\xff\x80"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        ck_assert_int_eq(slot_of(keys[i], strlen(keys[i])),
                         g_ascii_strtoll(cluster_tell(0, "CLUSTER KEYSLOT %s", keys[i]), NULL, 10));
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int i = 0; i < 60; i++) {
        char key[12];
        for (size_t j = 0; j < sizeof key; j++) {
            key[j] =
                (char)(g_rand_boolean(random) ? g_rand_int(random) : (uint8_t)"{}a"[g_rand_int(random) % 4]);
        }
        ck_assert_int_eq(slot_of(key, sizeof key),
                         g_ascii_strtoll(cluster_tell(0, "CLUSTER KEYSLOT %b", key, sizeof key), NULL, 10));
    }
}
END_TEST

static const struct {
    const char *error, *asked;
    enum redirect_kind kind;
    const char *address;
} redirects[] = {
    {"MOVED 7 10.0.0.2:6380", "a:1", REDIRECT_MOVED, "10.0.0.2:6380"},
    {"ASK 7 fd00::2:6380", "a:1", REDIRECT_ASK, "[fd00::2]:6380"},
    {"MOVED 7 :6380", "[fd00::1]:1", REDIRECT_MOVED, "[fd00::1]:6380"},
    {"MOVED 7 ?:6380", "a:1", REDIRECT_NONE, NULL},
    {"MOVED 16384 b:6380", "a:1", REDIRECT_NONE, NULL},
    {"MOVED 7 b:0", "a:1", REDIRECT_NONE, NULL},
    {"MOVED 7", "a:1", REDIRECT_NONE, NULL},
    {"CLUSTERDOWN The cluster is down", "a:1", REDIRECT_NONE, NULL},
};

START_TEST(redirects_are_read_in_every_form) {
    redisReply reply = {.type = REDIS_REPLY_ERROR, .str = (char *)redirects[_i].error};
    struct redirect redirect = redirect_read(&reply, redirects[_i].asked);
    ck_assert_int_eq(redirect.kind, redirects[_i].kind);
    if (redirect.kind != REDIRECT_NONE) {
        ck_assert_int_eq(redirect.slot, 7);
        ck_assert_str_eq(redirect.address, redirects[_i].address);
    }
}
END_TEST

static int64_t all_moved(void) {
    return cluster_errors(0, "MOVED") + cluster_errors(1, "MOVED") + cluster_errors(2, "MOVED");
}

START_TEST(a_batch_goes_straight_to_its_nodes_and_keeps_its_order) {
    enum { KEYS = 500 };
    int64_t moved = all_moved();
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (int i = 0; i < KEYS; i++) {
        redis_batch_add(batch, "SET spread:%d %d", i, i);
        redis_batch_add(batch, "EVAL %s 1 spread:%d", "return redis.call('INCR', KEYS[1])", i);
        redis_batch_add(batch, "DEL spread:%d", i);
    }
    ck_assert_ok(redis_run(redis, batch));
    for (int i = 0; i < KEYS; i++) {
        ck_assert_int_eq(redis_batch_reply(batch, ((size_t)i * 3) + 1)->integer, i + 1);
    }
    ck_assert_int_eq(all_moved(), moved);
}
END_TEST

START_TEST(each_primary_has_a_tag) {
    g_auto(GStrv) tags = redis_shard_tags(redis);
    ck_assert_int_eq(g_strv_length(tags), FIRST_PRIMARIES);
    for (int i = 0; i < FIRST_PRIMARIES; i++) {
        g_autofree char *key = g_strconcat("mark", tags[i], NULL);
        ck_assert_ok(append(key, "x"));
    }
    for (int node = 0; node < FIRST_PRIMARIES; node++) {
        ck_assert_str_eq(cluster_tell(node, "EVAL %s 0", "return #redis.call('KEYS', 'mark*')"), "1");
    }
}
END_TEST

START_TEST(a_moved_slot_is_followed) {
    /* The client may read the new map before it is redirected. */
    for (int64_t moved = cluster_errors(0, "MOVED"); cluster_errors(0, "MOVED") == moved;) {
        g_autofree char *key = cluster_name_on(0);
        cluster_begin_move(key, 0, 1);
        cluster_end_move(key, 0, 1);
        ck_assert_ok(append(key, "in order"));
        ck_assert_str_eq(cluster_tell(1, "GET %s", key), "in order");
    }
}
END_TEST

START_TEST(a_half_moved_slot_is_served_from_both_nodes) {
    g_autofree char *slot = cluster_name_on(0);
    g_autofree char *gone = g_strdup_printf("{%s}gone", slot), *left = g_strdup_printf("{%s}left", slot);
    ck_assert_ok(append(gone, "a"));
    ck_assert_ok(append(left, "a"));
    cluster_begin_move(slot, 0, EMPTY_PRIMARY);
    cluster_move_key(gone, 0, EMPTY_PRIMARY);

    int64_t asked = cluster_errors(0, "ASK");
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (const char *letter = "bc"; *letter != '\0'; letter++) {
        redis_batch_add(batch, "APPEND %s %b", gone, letter, (size_t)1);
        redis_batch_add(batch, "APPEND %s %b", left, letter, (size_t)1);
    }
    redis_batch_add(batch, "GET %s", gone);
    redis_batch_add(batch, "GET %s", left);
    redis_batch_add(batch, "SET %s new", slot);
    redis_batch_add(batch, "PUBLISH %s news", slot);
    ck_assert_ok(redis_run(redis, batch));
    ck_assert_str_eq(redis_batch_reply(batch, 4)->str, "abc");
    ck_assert_str_eq(redis_batch_reply(batch, 5)->str, "abc");
    ck_assert_int_eq(cluster_errors(0, "ASK") - asked, 4);
    ck_assert_int_eq(cluster_errors(EMPTY_PRIMARY, "MOVED"), 0);

    g_autoptr(RedisBatch) both = redis_batch_new();
    redis_batch_add(both, "MGET %s %s", gone, left);
    ck_assert_int_eq(redis_run(redis, both), ERR_UNAVAILABLE);
    ck_assert_contains(err_message(), "12 times, last with: TRYAGAIN");
    ck_assert_int_eq(cluster_errors(0, "TRYAGAIN"), 12);
}
END_TEST

START_TEST(nodes_that_pass_a_command_back_and_forth_fail_only_it) {
    g_autofree char *key = cluster_name_on(0), *other = cluster_name_on(0);
    cluster_tell(0, "CLUSTER SETSLOT %d MIGRATING %s", slot_of(key, strlen(key)), cluster_nodes[1].id);
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "INCR %s", key);
    redis_batch_add(batch, "INCR %s", other);
    ck_assert_int_eq(redis_run(redis, batch), ERR_UNAVAILABLE);
    ck_assert_contains(err_message(), "redirected a command 12 times");
    ck_assert_str_eq(cluster_tell(0, "GET %s", other), "1");
}
END_TEST

START_TEST(a_command_is_not_sent_again_once_a_later_one_on_its_key_has_run) {
    struct redis_settings admin = redis_cluster_settings();
    admin.user = NULL;
    admin.password = "admin";
    connect_with(admin);
    /* These CLUSTER commands are routed as if SETSLOT were their key, so all four reach one node. */
    int slot = slot_of("SETSLOT", strlen("SETSLOT"));
    int owner = slot * FIRST_PRIMARIES / SLOT_COUNT;
    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "CLUSTER SETSLOT %d MIGRATING %s", slot, cluster_nodes[EMPTY_PRIMARY].id);
    redis_batch_add(batch, "APPEND {SETSLOT} first");
    redis_batch_add(batch, "CLUSTER SETSLOT %d STABLE", slot);
    redis_batch_add(batch, "APPEND {SETSLOT} second");
    ck_assert_int_eq(redis_run(redis, batch), ERR_UNAVAILABLE);
    ck_assert_contains(err_message(), "in the middle of a batch");
    ck_assert_str_eq(cluster_tell(owner, "GET {SETSLOT}"), "second");
}
END_TEST

START_TEST(any_node_will_do_to_start_from) {
    struct server dead;
    server_reserve(&dead);
    g_autofree char *nodes = g_strjoin(",", dead.address, cluster_nodes[REPLICA_OF_2].address, NULL);
    g_autofree char *key = cluster_name_on(1);
    struct redis_settings settings = redis_cluster_settings();
    settings.cluster_nodes = nodes;
    connect_with(settings);
    ck_assert_ok(append(key, "x"));
    disconnect_client();
    server_release(&dead);
}
END_TEST

START_TEST(a_cluster_taken_for_a_single_redis_is_named) {
    struct redis_settings settings = redis_cluster_settings();
    settings.address = g_steal_pointer(&settings.cluster_nodes);
    connect_with(settings);
    await_health("is one node of a cluster. Give it as redis-cluster-nodes");
}
END_TEST

START_TEST(a_single_redis_taken_for_a_cluster_is_named) {
    disconnect_client();
    redis_server_setup();
    connect_with((struct redis_settings){.cluster_nodes = redis_server.address});
    ck_assert_int_eq(append("key", "x"), ERR_UNAVAILABLE);
    ck_assert_contains(err_message(), "is not part of a cluster. Give it as redis-address");
    await_health("is not part of a cluster");
    redis_server_teardown();
    redis = NULL;
}
END_TEST

START_TEST(a_user_without_channels_is_named) {
    for (int node = 0; node < CLUSTER_SIZE; node++) {
        cluster_tell(node, "ACL SETUSER no-channels on nopass ~* +@all");
    }
    struct redis_settings settings = redis_cluster_settings();
    settings.user = "no-channels";
    connect_with(settings);
    await_health("NOPERM");
}
END_TEST

static const int lacking_nodes[] = {0, 1, 2, REPLICA_OF_2};

START_TEST(a_command_that_one_node_lacks_is_named) {
    int node = lacking_nodes[_i];
    await_health("Redis: up");
    cluster_tell(node, "ACL SETUSER flagfall -hsetex -ssubscribe");
    connect_client();
    g_autofree char *lack =
        g_strconcat(cluster_nodes[node].address, " refuses HSETEX, SSUBSCRIBE, which", NULL);
    await_health(lack);
    cluster_tell(node, "ACL SETUSER flagfall +hsetex +ssubscribe");
    await_health("Redis: up");
}
END_TEST

enum { TOWNS = 12, CARS_IN_TOWN = 60, FROZEN = 1 };
static const int64_t now_ms = 1800000000000;

static struct point town(int number) {
    return (struct point){40, number};
}

static bool is_on_frozen(struct point point) {
    char key[CELL_KEY_SIZE];
    cell_key(cell_at(point, FINEST_LEVEL), true, key);
    return slot_of(key, strlen(key)) * FIRST_PRIMARIES / SLOT_COUNT == FROZEN;
}

/* Enough in each to split its cells down to the finest. */
static void fill_towns(void) {
    struct geoindex_writer *writer = geoindex_writer_new(redis);
    for (int i = 0; i < TOWNS * CARS_IN_TOWN; i++) {
        struct car car = car_at(i, town(i % TOWNS), now_ms);
        geoindex_put(writer, &car);
    }
    ck_assert_ok(geoindex_flush(writer, now_ms));
    geoindex_writer_free(writer);
}

static bool is_any(G_GNUC_UNUSED const struct car *car, G_GNUC_UNUSED void *context) {
    return true;
}

START_TEST(a_frozen_primary_hides_only_the_cars_of_its_own_districts) {
    fill_towns();
    kill(cluster_nodes[FROZEN].server.pid, SIGSTOP);
    g_autoptr(GeoindexReader) reader = geoindex_reader_new(redis);
    g_autoptr(GeoindexView) view = geoindex_view_new(reader, now_ms);
    const struct dispatch_rules rules = {.policy = POLICY_BATCH, .radius_m = 3000, .wide_radius_m = 6000};
    struct scout *scout = scout_new(redis, &rules);
    scout_begin_round(scout, now_ms);

    int hidden = 0;
    for (int i = 0; i < TOWNS; i++) {
        bool is_hidden = is_on_frozen(town(i));
        hidden += is_hidden;
        struct geoindex_hit hits[2 * CARS_IN_TOWN];
        size_t count = 0;
        struct geoindex_query query = {town(i), 30000, G_N_ELEMENTS(hits), .takes_part = true};
        ck_assert_int_eq(geoindex_nearest(view, &query, hits, &count), is_hidden ? ERR_UNAVAILABLE : ERR_OK);
        ck_assert_int_eq(count, is_hidden ? 0 : CARS_IN_TOWN);
        /* An exact answer can be had if it is found nearer than any district that is away. */
        query.takes_part = false;
        ck_assert_int_eq(geoindex_nearest(view, &query, hits, &count), ERR_UNAVAILABLE);
        query.limit = 5;
        ck_assert_int_eq(geoindex_nearest(view, &query, hits, &count), is_hidden ? ERR_UNAVAILABLE : ERR_OK);

        /* A third of their leases cannot be read. */
        const struct car *cars[20];
        struct car_search search = {town(i), 3000, G_N_ELEMENTS(cars), .accepts = is_any};
        ck_assert_ok(scout_find_cars(scout, &search, cars, &count));
        ck_assert_int_eq(count, is_hidden ? 0 : G_N_ELEMENTS(cars));
    }
    ck_assert(hidden > 0 && hidden < TOWNS);
    ck_assert_int_eq(scout_outage(scout), ERR_UNAVAILABLE);
    scout_free(scout);
    kill(cluster_nodes[FROZEN].server.pid, SIGCONT);
}
END_TEST

static bool serves_slots(int node, int in_the_view_of) {
    const char *line = strstr(cluster_tell(in_the_view_of, "CLUSTER NODES"), cluster_nodes[node].id);
    return g_regex_match_simple("^.*connected \\d", line, 0, 0);
}

/* Last, since node 2 does not come back. */
START_TEST(a_frozen_primary_fails_only_its_own_slots_until_it_is_replaced) {
    g_autofree char *lost = cluster_name_on(2), *spared = cluster_name_on(1);
    struct redis_settings settings = redis_cluster_settings();
    settings.cluster_nodes = cluster_nodes[2].address;
    connect_with(settings);
    ck_assert_ok(append(lost, "x"));
    kill(cluster_nodes[2].server.pid, SIGSTOP);

    g_autoptr(RedisBatch) batch = redis_batch_new();
    redis_batch_add(batch, "GET %s", lost);
    redis_batch_add(batch, "APPEND %s a", spared);
    ck_assert_int_eq(redis_run(redis, batch), ERR_UNAVAILABLE);
    ck_assert_contains(err_message(), cluster_nodes[2].address);
    await_health(cluster_nodes[2].address);
    ck_assert_ok(append(spared, "b"));
    ck_assert_str_eq(cluster_tell(1, "GET %s", spared), "ab");

    cluster_tell(REPLICA_OF_2, "CLUSTER FAILOVER TAKEOVER");
    while (!serves_slots(REPLICA_OF_2, 0) || !serves_slots(REPLICA_OF_2, 1)) {
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    ck_assert_ok(append(lost, "y")); /* The client's own check may still be waiting for node 2. */
    await_health("Redis: up");
    ck_assert(g_str_has_suffix(cluster_tell(REPLICA_OF_2, "GET %s", lost), "y"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, redis_cluster_setup, redis_cluster_teardown);
    tcase_add_checked_fixture(tests, connect_client, disconnect_client);
    tcase_add_test(tests, slots_are_those_that_redis_computes);
    add_row_test(tests, redirects_are_read_in_every_form, redirects);
    tcase_add_test(tests, a_batch_goes_straight_to_its_nodes_and_keeps_its_order);
    tcase_add_test(tests, each_primary_has_a_tag);
    tcase_add_test(tests, a_moved_slot_is_followed);
    tcase_add_test(tests, a_half_moved_slot_is_served_from_both_nodes);
    tcase_add_test(tests, nodes_that_pass_a_command_back_and_forth_fail_only_it);
    tcase_add_test(tests, a_command_is_not_sent_again_once_a_later_one_on_its_key_has_run);
    tcase_add_test(tests, any_node_will_do_to_start_from);
    tcase_add_test(tests, a_cluster_taken_for_a_single_redis_is_named);
    tcase_add_test(tests, a_single_redis_taken_for_a_cluster_is_named);
    tcase_add_test(tests, a_user_without_channels_is_named);
    add_row_test(tests, a_command_that_one_node_lacks_is_named, lacking_nodes);
    tcase_add_test(tests, a_frozen_primary_hides_only_the_cars_of_its_own_districts);
    tcase_add_test(tests, a_frozen_primary_fails_only_its_own_slots_until_it_is_replaced);
}
