/* The kinds of id. Their sizes count the final NUL. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    UUID_SIZE = 37,       /* Rides, fares and offers, which Flagfall names. */
    SUBJECT_SIZE = 129,   /* Riders, drivers and operators, which the fleet's tokens name. */
    REQUEST_ID_SIZE = 65, /* Calls, which a caller or a proxy may name. */
};

/* A version 7 UUID: these sort by time, which keeps a database's index compact. */
void uuid_make(char out[UUID_SIZE]);
bool uuid_is_valid(const char *text);
/* When it was made, or 0 if it is not a version 7 UUID. */
int64_t uuid_unix_ms(const char *text);

/* Short enough, and of characters that need no escaping in a log. */
bool request_id_is_valid(const char *text);
