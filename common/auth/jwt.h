/* jwt-cpp, for C. Only this folder uses it. */
#pragma once

#include "common/base/err.h"
#include "common/base/id.h"

#include <glib.h>
#include <openssl/evp.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A key's type decides its algorithm, whatever a token says. */
struct jwt_key {
    const char *secret, *issuer;
    const char *const *audiences; /* Ends at NULL. A token must name one, and is signed for the first. */
    EVP_PKEY *public_key;         /* RSA for RS256, or P-256 for ES256. NULL for HS256, with the secret. */
};

struct jwt_claims {
    char subject[SUBJECT_SIZE];
    int64_t expire_s;
};

/* A token that has been decoded, and is not yet believed. */
typedef struct jwt_token JwtToken;

MUST_USE enum err jwt_decode(const char *text, struct jwt_token **out);
void jwt_token_free(struct jwt_token *token);
/* The header's alg and kid, or "". They belong to the token. */
const char *jwt_algorithm(const struct jwt_token *token);
const char *jwt_key_id(const struct jwt_token *token);

MUST_USE enum err jwt_verify(const struct jwt_key *key, const struct jwt_token *token,
                             struct jwt_claims *out);
/* The texts in a claim that is one text or a list, or NULL if there is no such claim. The caller frees them.
 */
GStrv jwt_texts(const struct jwt_token *token, const char *name);

/* Not OpenID's `sid`, which a fleet's own tokens may have for sessions of their own. */
#define JWT_SESSION_CLAIM "flagfall_session"

/* With HS256. A `session_id` of "" is left out. The caller frees the token with g_free. */
char *jwt_sign(const struct jwt_key *key, const struct jwt_claims *claims, const char *role,
               const char *session_id);

/* What a service account signs to ask for an access token. */
struct jwt_assertion {
    const char *issuer, *audience, *scope, *key_id, *private_key_pem;
};

/* With RS256, good for an hour. NULL if the key cannot sign that. The caller frees it with g_free. */
char *jwt_sign_assertion(const struct jwt_assertion *assertion);

/* From a JWK's numbers, in base64url. NULL if they are not a key's. The caller frees the key. */
EVP_PKEY *jwt_rsa_key(const char *modulus, const char *exponent);
EVP_PKEY *jwt_p256_key(const char *x, const char *y);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JwtToken, jwt_token_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

#ifdef __cplusplus
}
#endif
