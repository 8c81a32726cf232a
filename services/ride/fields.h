/* Checks on a request's fields. Each failure names the field. */
#pragma once

#include "common/base/err.h"

#include <stddef.h>

enum { MAX_SEATS = 64 };

#define INVALID_FIELD(...) FAIL(ERR_INVALID, "INVALID_FIELD", __VA_ARGS__)

/* A rider's or a driver's id: not empty, and short enough to be a token's subject. */
MUST_USE enum err check_subject(const char *field, const char *id);
MUST_USE enum err check_range(const char *field, double value, double least, double most);
MUST_USE enum err check_count(const char *field, size_t count, size_t limit);
