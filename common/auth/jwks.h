/* A JSON Web Key Set (RFC 7517): the public keys of an identity provider. No I/O. */
#pragma once

#include "common/base/err.h"

#include <glib.h>
#include <openssl/evp.h>

enum { JWKS_MAX_BYTES = 1 << 20, JWKS_MAX_KEYS = 100 };

struct jwk {
    char *id;              /* Its kid, or "". */
    const char *algorithm; /* "RS256" or "ES256", by its type. */
    EVP_PKEY *public_key;
};

typedef struct jwks {
    GArray *keys;       /* Of struct jwk: those that can check a token. There may be none. */
    GPtrArray *skipped; /* For each of the others, a text that says which and why. */
} Jwks;

/* Fails with ERR_INVALID if the bytes are not a key set. */
MUST_USE enum err jwks_parse(const char *bytes, size_t size, struct jwks **out);
void jwks_free(struct jwks *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jwks, jwks_free)

/* The set's key, or NULL. An `id` of "" finds the key of that algorithm, if there is only one. */
EVP_PKEY *jwks_find(const struct jwks *set, const char *algorithm, const char *id);
