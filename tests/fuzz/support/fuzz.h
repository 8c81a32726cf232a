/* What every fuzz target includes. A target states what must hold for any input, with g_assert. */
#pragma once

#include "common/base/err.h"

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The time in every target, so that an input does the same whenever it is replayed. */
#define FUZZ_NOW_MS INT64_C(1800000000000)

/* Each target defines this. */
void fuzz(const uint8_t *bytes, size_t size);

/* The linker sends calls of `function` here, if CMakeLists.txt lists it. */
#define STANDS_IN_FOR(function) __asm__("__wrap_" #function)
#define ORIGINAL_OF(function) __asm__("__real_" #function)

/* The input as text, up to any NUL. The caller frees it with g_free. */
char *fuzz_text(const uint8_t *bytes, size_t size);
/* The path of a file that holds the input until the next call. */
const char *fuzz_file(const uint8_t *bytes, size_t size);

/* A refusal has the expected code, a reason, and a message that a client or a terminal can show. */
void assert_refusal(enum err err, enum err expected);
/* Two protobuf-c messages pack to the same bytes. */
void assert_same_message(const void *left, const void *right);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
