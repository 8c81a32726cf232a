/* The router against a stand-in for OSRM that answers badly, or not at all. */
#include "common/base/thread.h"
#include "common/flagfall/routing/match.h"
#include "common/runtime/health.h"
#include "common/runtime/metrics.h"
#include "tests/unit/support/server.h"
#include "tests/unit/support/unit.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct answer {
    int status; /* 0 never answers. */
    const char *body;
};

static const struct point drivers[] = {{48.85, 2.35}, {48.86, 2.35}, {48.87, 2.35}}, pickup = {48.84, 2.35};

static struct answer answer;
static atomic_int questions; /* Probes aside. */
static struct server osrm;
static struct event_base *events;
static struct evhttp *http;
static pthread_t thread;
static int stop_signal;
static struct router *router;

static void on_request(struct evhttp_request *request, G_GNUC_UNUSED void *context) {
    questions += !g_str_has_prefix(evhttp_request_get_uri(request), "/nearest/");
    if (answer.status != 0) {
        evbuffer_add(evhttp_request_get_output_buffer(request), answer.body, strlen(answer.body));
        evhttp_send_reply(request, answer.status, "", NULL);
    }
}

static void on_stop(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, G_GNUC_UNUSED void *context) {
    event_base_loopbreak(events);
}

static void *serve(G_GNUC_UNUSED void *context) {
    event_base_once(events, stop_signal, EV_READ, on_stop, NULL, NULL);
    event_base_dispatch(events);
    return NULL;
}

static void start(struct answer always) {
    answer = always;
    server_reserve(&osrm);
    ck_assert_int_eq(listen(osrm.reservation, SOMAXCONN), 0);
    evutil_make_socket_nonblocking(osrm.reservation);
    events = event_base_new();
    http = evhttp_new(events);
    evhttp_set_gencb(http, on_request, NULL);
    ck_assert_int_eq(evhttp_accept_socket(http, osrm.reservation), 0);
    stop_signal = eventfd(0, 0);
    thread = thread_start("fake-osrm", serve, NULL);

    g_autofree char *url = g_strconcat("http://", osrm.address, NULL);
    router = router_new(&(struct router_settings){url, answer.status == 0 ? 100 : 60000, .max_snap_m = 500});
}

static void stop(void) {
    router_free(router);
    eventfd_write(stop_signal, 1);
    pthread_join(thread, NULL);
    evhttp_free(http);
    event_base_free(events);
    close(stop_signal);
}

static void assert_estimates(void) {
    struct route route;
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct waypoint));
    ck_assert_ok(router_route(router, pickup, drivers[0], &route, path));
    ck_assert(route.estimated && route.travel.distance_m > point_distance_m(pickup, drivers[0]));
    ck_assert_uint_eq(path->len, 2);

    g_autoptr(GString) metrics = g_string_new(NULL);
    metrics_render(metrics);
    ck_assert_contains(metrics->str, "flagfall_travel_estimates_total{kind=\"route\"} 1\n");
}

static const struct {
    struct answer answer;
    bool away;
} faults[] = {
    {{0, NULL}, true},
    {{502, "{\"code\":\"BadGateway\"}"}, true},
    {{200, "<html>It works</html>"}, true},
    {{200, "{\"code\":\"Ok\",\"durations\":[[1],[2"}, true},
    {{200, "{\"code\":\"Ok\",\"durations\":[[1],[2]],\"routes\":[{\"duration\":null}]}"}, false},
    {{400, "{\"code\":\"TooBig\"}"}, false},
    {{400, "{\"code\":\"NoSegment\",\"message\":\"No segment for coordinate 99\"}"}, false},
};

START_TEST(a_bad_answer_becomes_a_counted_estimate) {
    start(faults[_i].answer);
    assert_estimates();
    g_autoptr(GString) health = g_string_new(NULL);
    ck_assert_int_eq(health_describe(health), !faults[_i].away);
    ck_assert_contains(health->str, "OSRM");
    /* Once it is known to be away, nobody waits for it again. */
    ck_assert(faults[_i].away ? questions <= 1 : questions == 1);
    stop();
}
END_TEST

START_TEST(a_bad_answer_is_never_taken_for_a_match) {
    start(faults[_i].answer);
    const struct timed_point fixes[] = {{drivers[0], 1000}, {drivers[1], 61000}};
    g_autoptr(GArray) stretches = NULL;
    ck_assert_int_ne(router_match(router, fixes, G_N_ELEMENTS(fixes), &stretches), ERR_OK);
    ck_assert_contains(err_message(), "OSRM");
    stop();
}
END_TEST

START_TEST(without_osrm_it_estimates_and_misses_nothing) {
    router = router_new(&(struct router_settings){.osrm_url = ""});
    assert_estimates();
    g_autoptr(GString) health = g_string_new(NULL);
    ck_assert(health_describe(health));
    router_free(router);
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_bad_answer_becomes_a_counted_estimate, faults);
    /* The first never answers, and the last is a refusal that a match can get. */
    tcase_add_loop_test(tests, a_bad_answer_is_never_taken_for_a_match, 1, G_N_ELEMENTS(faults) - 1);
    tcase_add_test(tests, without_osrm_it_estimates_and_misses_nothing);
}
