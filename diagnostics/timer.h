/* One scoped timer for every phase of compilation.
 *
 * A phase feeds the Chromium trace, the summary table, the wait counters and the driver's "phase"
 * events. Phases nest. Besides time a phase carries counts, which never depend on a clock.
 * One thread at a time may time phases with a given Timers. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "diagnostics/log.h"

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
    double thread_started;
    int64_t work; /* one for each step that the phase takes, whatever any cache holds */
    PhaseCount counts[PHASE_MAX_COUNTS];
    int count_count;
    double outer_nested_seconds; /* the timer's own: what the enclosing phase had spent in others */
} Phase;

/* Compile ids come from `log`, and events go to it. */
Timers *timers_new(Log *log);

/* Finishes the trace, and prints the summary, if they were asked for. Accepts NULL. */
void timers_free(Timers *timers);

bool timers_trace_to(Timers *timers, const char *path, Error *error);

/* The same for one of several Timers in turn, whose times all count from `origin`. If it
 * `continues`, it adds to the finished trace that the file holds. */
bool timers_trace_on(Timers *timers, const char *path, double origin, bool continues, Error *error);

/* Has timers_free print the table of timers_summarize on `stream`. */
void timers_summarize_to(Timers *timers, FILE *stream);

/* Appends a table with a row for each phase: calls, total, own and longest time, and work. */
void timers_summarize(const Timers *timers, Text *out);

/* Gives the name and the total work of one of the phases that have ended. False past the last. */
bool timers_work(const Timers *timers, int index, PhaseCount *work);

/* Counts the instructions of every phase called `name`, as docs/protocol.md describes. */
void timers_count_instructions(Timers *timers, const char *name);

/* Applies FUSEC_TRACE, FUSEC_TIMES and FUSECHECK_COUNT_PHASE, and has SIGUSR1 print the wait
 * counters on standard error for as long as these timers live. */
bool timers_configure_from_environment(Timers *timers, Error *error);

/* `name` is static. With NULL `timers` the phase only counts. */
Phase phase_begin(Timers *timers, const char *name);
void phase_end(Phase *phase);

/* Attaches a named figure, such as "nodes_before". `name` is static. */
void phase_count(Phase *phase, const char *name, int64_t value);

/* Declares a phase that ends with the enclosing block, however the block is left. */
#define TIMED_PHASE(variable, timers, name)                                                        \
    Phase variable __attribute__((cleanup(phase_end), unused)) = phase_begin((timers), (name))
