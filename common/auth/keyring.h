/* An identity provider's current keys. A thread of its own reads them from a URL or a file, and reports how
 * that went as the dependency "JWKS". While it cannot read them, the keys that it last read stay in use. */
#pragma once

#include "common/base/err.h"

#include <openssl/evp.h>
#include <stdint.h>

/* The least time between two reads, however many tokens name a key that is not known. */
enum { KEYRING_READ_GAP_MS = 1000 };

struct keyring_settings {
    const char *url, *file; /* One of them is "". */
    const char *ca_file;    /* "" trusts the usual public CAs. */
    int64_t refresh_ms;
};

struct keyring;

/* Borrows the texts. Fails on a bad setting, or a file with no usable key. It does not wait for a URL. */
MUST_USE enum err keyring_new(const struct keyring_settings *settings, struct keyring **out);
void keyring_free(struct keyring *keyring);

/* From any thread, and never waits. A miss has the keys read again soon. It is ERR_UNAVAILABLE while there
 * are no keys at all, and otherwise ERR_UNAUTHENTICATED. The caller frees the key. */
MUST_USE enum err keyring_find(struct keyring *keyring, const char *algorithm, const char *id,
                               EVP_PKEY **out);
