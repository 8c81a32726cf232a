#pragma once

#include <pthread.h>

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the end of the scope. Flagfall uses pthread's, because ThreadSanitizer cannot see
 * GLib's. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define LOCKED(mutex)                                                                                        \
    pthread_mutex_t *held_lock __attribute__((cleanup(lock_release), unused)) = lock_acquire(mutex)
// NOLINTEND(bugprone-macro-parentheses)
