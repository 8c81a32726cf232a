#include "common/auth/secret.h"

#include <inttypes.h>
#include <openssl/rand.h>

char *secret_make(struct arena *arena) {
    uint64_t bits[2];
    if (RAND_bytes((unsigned char *)bits, sizeof bits) != 1) {
        g_error("there is no source of random numbers");
    }
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
}

char *secret_hash(struct arena *arena, const char *secret) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    return arena_text(arena, hash);
}
