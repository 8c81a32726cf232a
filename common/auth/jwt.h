/* jwt-cpp, for C. Only auth.c uses this. */
#pragma once

#include "common/base/err.h"
#include "common/base/id.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct jwt_key {
    const char *secret, *issuer, *audience;
};

struct jwt_claims {
    char subject[SUBJECT_SIZE];
    char role[32];
    int64_t expire_s;
};

MUST_USE enum err jwt_verify(const struct jwt_key *key, const char *token, struct jwt_claims *out);
/* The caller frees the token with g_free. */
char *jwt_sign(const struct jwt_key *key, const struct jwt_claims *claims);

#ifdef __cplusplus
}
#endif
