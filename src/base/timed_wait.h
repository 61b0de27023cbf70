// Waiting on a condition variable for a while.
#pragma once

#include <pthread.h>

#include "base/platform/system.h"

// As pthread_cond_wait, but returns after about that long. The wall clock times it, so keep waits short, and check
// deadlines by system_monotonic_ns.
static inline void cond_wait_ms(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t milliseconds) {
    int64_t until_us = system_unix_us() + milliseconds * 1000;
    struct timespec until = {.tv_sec = until_us / 1000000, .tv_nsec = (long)(until_us % 1000000 * 1000)};
    (void)pthread_cond_timedwait(condition, lock, &until);
}
