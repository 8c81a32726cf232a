/* An identity provider's JSON Web Key Set. */
#include "common/auth/jwks.h"
#include "tests/fuzz/support/fuzz.h"

#include <openssl/err.h>

static void assert_fit_to_verify(const struct jwk *key) {
    if (strcmp(key->algorithm, "RS256") == 0) {
        g_assert(EVP_PKEY_is_a(key->public_key, "RSA") && EVP_PKEY_get_bits(key->public_key) >= 2048);
    } else {
        g_assert_cmpstr(key->algorithm, ==, "ES256");
        g_assert(EVP_PKEY_is_a(key->public_key, "EC") && EVP_PKEY_get_bits(key->public_key) == 256);
    }
}

void fuzz(const uint8_t *bytes, size_t size) {
    g_autoptr(Jwks) set = NULL;
    enum err err = jwks_parse((const char *)bytes, size, &set);
    g_assert(ERR_peek_error() == 0); /* One left in OpenSSL's queue would be blamed on a later call. */
    if (err != ERR_OK) {
        assert_refusal(err, ERR_INVALID);
        return;
    }
    g_assert(set->keys->len + set->skipped->len <= JWKS_MAX_KEYS);
    for (size_t i = 0; i < set->keys->len; i++) {
        const struct jwk *key = &g_array_index(set->keys, struct jwk, i);
        assert_fit_to_verify(key);
        EVP_PKEY *found = jwks_find(set, key->algorithm, key->id);
        g_assert(found != NULL ? EVP_PKEY_get_base_id(found) == EVP_PKEY_get_base_id(key->public_key)
                               : *key->id == '\0');
        g_assert(jwks_find(set, "HS256", key->id) == NULL);
    }
}
