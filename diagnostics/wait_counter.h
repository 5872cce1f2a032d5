/* Named wait counters, which are told of both the start and the stop of a wait, so that a phase
 * that is stuck can be seen while it runs. One thread writes them; a signal handler may read them.
 *
 * A zeroed WaitCounters is empty. It never allocates: names and depths beyond its room share the
 * last row, and are left out of the report of what is running. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    WAIT_MAX_COUNTERS = 64,
    WAIT_MAX_DEPTH = 32,
};

typedef struct {
    const char *name;
    _Atomic int64_t calls; /* that have ended */
    _Atomic int64_t total_nanoseconds;
    _Atomic int64_t longest_nanoseconds;
} WaitCounter;

typedef struct {
    const char *_Atomic name;
    _Atomic int64_t started_nanoseconds;
} RunningWait;

typedef struct {
    WaitCounter counters[WAIT_MAX_COUNTERS];
    _Atomic int count;
    RunningWait running[WAIT_MAX_DEPTH]; /* outermost first */
    _Atomic int depth;
} WaitCounters;

/* `name` is static, and `now` is from clock_seconds. Waits nest. */
void wait_start(WaitCounters *waits, const char *name, double now);

/* Ends the innermost wait. Returns the index of its counter. */
int wait_stop(WaitCounters *waits, const char *name, double seconds);

/* Writes a line for each counter, then the waits that are running. Async-signal-safe. */
void waits_report(const WaitCounters *waits, int descriptor);

/* Has SIGUSR1 report these counters on standard error, in place of any others. */
void waits_report_on_signal(const WaitCounters *waits);

/* Undoes that, and returns once no handler is reading them. The signal stays harmless. */
void waits_withdraw(const WaitCounters *waits);
