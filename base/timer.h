/* One scoped timer for every phase of compilation.
 *
 * A phase feeds the Chromium trace, the summary table, the wait counters and the driver's "phase"
 * events. Phases nest. Besides time a phase carries counts, which never depend on a clock. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/log.h"

enum {
    PHASE_MAX_COUNTS = 8,
};

typedef struct Timers Timers;

typedef struct {
    const char *name;
    int64_t value;
} PhaseCount;

typedef struct Phase {
    Timers *timers;
    const char *name;
    double started;
    int64_t work; /* the phase adds one for each step that it takes */
    PhaseCount counts[PHASE_MAX_COUNTS];
    int count_count;
} Phase;

/* Compile ids come from `log`, and events go to it. */
Timers *timers_new(Log *log);

/* Finishes the trace, if there is one. */
void timers_free(Timers *timers);

bool timers_trace_to(Timers *timers, const char *path, Error *error);

/* `name` is static. With NULL `timers` the phase only counts. */
Phase phase_begin(Timers *timers, const char *name);
void phase_end(Phase *phase);

/* Attaches a named figure, such as "nodes_before". `name` is static. */
void phase_count(Phase *phase, const char *name, int64_t value);

/* Declares a phase that ends with the enclosing block, however the block is left. */
#define TIMED_PHASE(variable, timers, name)                                                        \
    Phase variable __attribute__((cleanup(phase_end))) = phase_begin((timers), (name))
