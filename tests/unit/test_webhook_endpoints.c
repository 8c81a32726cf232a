#include "services/ride/notifying/endpoints.h"
#include "tests/unit/support/unit.h"

#include <unistd.h>

#define SECRET "whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"
#define ENDPOINT(name, url, secrets, more)                                                                   \
    "{'name': '" name "', 'url': '" url "', 'secrets': " secrets more "}"
#define GOOD(more) ENDPOINT("a", "http://127.0.0.1/secret", "['" SECRET "']", more)
#define WITH_SECRETS(secrets) ENDPOINT("a", "http://127.0.0.1/", secrets, "")

/* The endpoints are written with ' for ". */
static enum err read_list(const char *list, struct endpoints *out) {
    g_autofree char *text = g_strdelimit(g_strdup_printf("{'endpoints': [%s]}", list), "'", '"');
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    enum err err = endpoints_read(path, out);
    unlink(path);
    return err;
}

static const struct {
    const char *list, *cause;
} mistakes[] = {
    {"", "a list called endpoints"},
    {SECRET, "not JSON, at line 1"},
    {"'caf\xe9'", "UTF-8"},
    {GOOD(", 'url': 'http://127.0.0.1/'"), "repeats a key"},
    {GOOD(", 'type': []"), "type"},
    {"{'name': 'a'}", "not found: url"},
    {GOOD("") "," GOOD(""), "endpoints[1]: another endpoint has the name a"},
    {ENDPOINT("a b", "http://127.0.0.1/", "[]", ""), "name must be"},
    {ENDPOINT("a", "127.0.0.1/secret", "[]", ""), "url must be"},
    {ENDPOINT("a", "http://127.0.0.1/a secret", "[]", ""), "url must be"},
    {WITH_SECRETS("'" SECRET "'"), "secrets must be a list"},
    {WITH_SECRETS("[7]"), "whsec_ and then base64"},
    {WITH_SECRETS("['" SECRET " ']"), "whsec_ and then base64"},
    {WITH_SECRETS("['" SECRET "AA']"), "padding"},
    {WITH_SECRETS("['whsec_c2VjcmV0']"), "has 6 bytes, and needs 24 to 64"},
    {GOOD(", 'types': []"), "types must be a list"},
    {GOOD(", 'types': ['ride.*', 'ride.canceled']"), "types[1] matches no type"},
};

START_TEST(a_mistake_is_named_and_no_secret_is) {
    struct endpoints endpoints = {0};
    ck_assert_int_eq(read_list(mistakes[_i].list, &endpoints), ERR_INVALID);
    ck_assert_contains(err_message(), mistakes[_i].cause);
    ck_assert(strstr(err_message(), "c2Vj") == NULL && strstr(err_message(), "127.0.0.1") == NULL);
    arena_clear(&endpoints.arena);
}
END_TEST

START_TEST(an_endpoint_gets_the_types_that_it_names) {
    struct endpoints endpoints = {0};
    ck_assert_ok(read_list(GOOD(", 'types': ['payment.*', 'ride.no_show']"), &endpoints));
    ck_assert(endpoint_wants(endpoints.items, "payment.paid"));
    ck_assert(endpoint_wants(endpoints.items, "ride.no_show"));
    ck_assert(!endpoint_wants(endpoints.items, "ride.no_car_found"));
    arena_clear(&endpoints.arena);

    endpoints = (struct endpoints){0};
    ck_assert_ok(
        read_list(GOOD(", 'types': ['ride.scheduled', 'ride.changed', 'ride.overran']"), &endpoints));
    ck_assert(endpoint_wants(endpoints.items, "ride.changed"));
    ck_assert(!endpoint_wants(endpoints.items, "ride.attention_changed"));
    arena_clear(&endpoints.arena);
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_mistake_is_named_and_no_secret_is, mistakes);
    tcase_add_test(tests, an_endpoint_gets_the_types_that_it_names);
}
