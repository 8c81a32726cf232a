#pragma once

#include <stdint.h>

/* The wall clock, for times that are stored or compared between processes. */
int64_t clock_unix_ms(void);
/* A clock that never steps, for measuring and waiting. */
int64_t clock_steady_ms(void);
