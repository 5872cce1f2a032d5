/* Clocks, in seconds. */
#pragma once

#include <time.h>

static inline double clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The monotonic clock. */
static inline double clock_seconds(void) {
    return clock_read(CLOCK_MONOTONIC);
}

/* Stands still while this thread is not running. */
static inline double clock_thread_seconds(void) {
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}
