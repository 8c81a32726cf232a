#include "common/auth/jwks.h"
#include "tests/unit/support/unit.h"

#include <jansson.h>
#include <openssl/core_names.h>

enum { RSA_BITS = 2048 };

/* As an identity provider would publish them, with the kids "rsa" and "ec". */
static json_t *rsa_key, *ec_key;

static char *number_of(const EVP_PKEY *key, const char *name, int size) {
    BIGNUM *number = NULL;
    unsigned char bytes[RSA_BITS / 8];
    ck_assert_int_eq(EVP_PKEY_get_bn_param(key, name, &number), 1);
    BN_bn2binpad(number, bytes, size);
    BN_free(number);
    char *text = g_base64_encode(bytes, (size_t)size);
    return g_strdelimit(g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_'), "=", '\0');
}

static void make_keys(void) {
    EVP_PKEY *rsa = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)RSA_BITS);
    EVP_PKEY *ec = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    g_autofree char *n = number_of(rsa, OSSL_PKEY_PARAM_RSA_N, RSA_BITS / 8);
    g_autofree char *x = number_of(ec, OSSL_PKEY_PARAM_EC_PUB_X, 32);
    g_autofree char *y = number_of(ec, OSSL_PKEY_PARAM_EC_PUB_Y, 32);
    rsa_key = json_pack("{ss ss ss ss}", "kid", "rsa", "kty", "RSA", "n", n, "e", "AQAB");
    ec_key = json_pack("{ss ss ss ss ss}", "kid", "ec", "kty", "EC", "crv", "P-256", "x", x, "y", y);
    EVP_PKEY_free(rsa);
    EVP_PKEY_free(ec);
}

static void free_keys(void) {
    json_decref(rsa_key);
    json_decref(ec_key);
}

/* A set of one key with `changes` made to it, and then the two good ones. */
static struct jwks *parse_with(const json_t *key, const char *changes) {
    json_t *changed = json_deep_copy(key);
    json_object_set_new(changed, "kid", json_string("changed"));
    ck_assert_int_eq(json_object_update_new(changed, json_loads(changes, 0, NULL)), 0);
    json_auto_t *document = json_pack("{s[oOO]}", "keys", changed, rsa_key, ec_key);
    g_autofree char *text = json_dumps(document, 0);
    struct jwks *set = NULL;
    ck_assert_ok(jwks_parse(text, strlen(text), &set));
    return set;
}

static const struct {
    json_t **key;
    const char *changes, *why;
} unusable[] = {
    {&rsa_key, "{\"e\": \"AQ\"}", "n and e are not a valid key"},
    {&rsa_key, "{\"e\": \"Ag\"}", "n and e are not a valid key"},
    {&rsa_key, "{\"e\": 65537}", "n and e are not a valid key"},
    {&rsa_key, "{\"n\": \"not base64!\"}", "n and e are not a valid key"},
    {&rsa_key, "{\"n\": \"AQAB\"}", "it has 17 bits"},
    {&rsa_key, "{\"alg\": \"PS256\"}", "alg is not RS256"},
    {&rsa_key, "{\"alg\": \"HS256\"}", "alg is not RS256"},
    {&rsa_key, "{\"use\": \"enc\"}", "not for checking signatures"},
    {&rsa_key, "{\"key_ops\": [\"encrypt\", 1]}", "not for checking signatures"},
    {&rsa_key, "{\"d\": \"AQAB\"}", "private half"},
    {&rsa_key, "{\"kty\": \"oct\", \"k\": \"c2VjcmV0\"}", "neither RSA nor EC"},
    {&ec_key, "{\"crv\": \"P-384\"}", "neither RSA nor EC on P-256"},
    {&ec_key, "{\"y\": \"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAE\"}", "x and y are not a valid key"},
    {&ec_key, "{\"x\": null, \"y\": null}", "x and y are not a valid key"},
};

START_TEST(an_unusable_key_is_skipped_and_the_rest_are_kept) {
    g_autoptr(Jwks) set = parse_with(*unusable[_i].key, unusable[_i].changes);
    ck_assert_uint_eq(set->keys->len, 2);
    ck_assert_uint_eq(set->skipped->len, 1);
    ck_assert_contains((char *)set->skipped->pdata[0], unusable[_i].why);
}
END_TEST

START_TEST(a_key_is_found_by_its_algorithm_and_id) {
    g_autoptr(Jwks) set = parse_with(
        rsa_key,
        "{\"kid\": \"ec\", \"alg\": \"RS256\", \"use\": \"sig\", \"key_ops\": [\"verify\"], \"x5c\": []}");
    ck_assert(EVP_PKEY_is_a(jwks_find(set, "RS256", "ec"), "RSA"));
    ck_assert(EVP_PKEY_is_a(jwks_find(set, "ES256", "ec"), "EC"));
    ck_assert_ptr_null(jwks_find(set, "ES256", "rsa"));
    ck_assert_ptr_null(jwks_find(set, "RS256", "another"));

    ck_assert_ptr_nonnull(jwks_find(set, "ES256", ""));
    ck_assert_ptr_null(jwks_find(set, "RS256", "")); /* There are two. */
}
END_TEST

static const struct {
    const char *text, *why;
} not_sets[] = {
    {"", "not JSON"},
    {"{\"keys\": [", "not JSON"},
    {"[]", "no list called keys"},
    {"{\"keys\": {}}", "no list called keys"},
    {"{\"jwks_uri\": \"https://login.example/keys\"}", "no list called keys"},
};

START_TEST(another_document_is_refused) {
    struct jwks *set = NULL;
    ck_assert_int_eq(jwks_parse(not_sets[_i].text, strlen(not_sets[_i].text), &set), ERR_INVALID);
    ck_assert_contains(err_message(), not_sets[_i].why);
}
END_TEST

START_TEST(too_many_keys_are_refused) {
    g_autoptr(GString) text = g_string_new("{\"keys\": [{}");
    for (size_t i = 0; i < JWKS_MAX_KEYS; i++) {
        g_string_append(text, ", {}");
    }
    g_string_append(text, "]}");
    struct jwks *set = NULL;
    ck_assert_int_eq(jwks_parse(text->str, text->len, &set), ERR_INVALID);
    ck_assert_contains(err_message(), "more than 100 keys");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, make_keys, free_keys);
    add_row_test(tests, an_unusable_key_is_skipped_and_the_rest_are_kept, unusable);
    tcase_add_test(tests, a_key_is_found_by_its_algorithm_and_id);
    add_row_test(tests, another_document_is_refused, not_sets);
    tcase_add_test(tests, too_many_keys_are_refused);
}
