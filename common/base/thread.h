#pragma once

#include <pthread.h>

/* The name, of at most 15 bytes, shows in `top` and in profiles. Aborts if no thread can be had. */
pthread_t thread_start(const char *name, void *(*run)(void *context), void *context);
