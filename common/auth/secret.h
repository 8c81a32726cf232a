/* Secrets that Flagfall hands out and later recognises. Each is 128 random bits, so a plain hash is safe to
 * store. They are in hex, which no messaging app takes for the end of a link. */
#pragma once

#include "common/base/arena.h"

char *secret_make(struct arena *arena);
/* SHA-256, in hex. */
char *secret_hash(struct arena *arena, const char *secret);
