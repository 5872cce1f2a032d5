/* Runs commands in order to measure them: directly, or under hyperfine. */
#pragma once

#include "base/process.h"
#include "harness/case/list.h"
#include "harness/measure/statistics.h"
#include "harness/run/interrupt.h"

typedef struct {
    const char *folder;         /* private, for the files of the measuring tools */
    const Interrupt *interrupt; /* optional */
} Lab;

typedef struct {
    Command command;
    int exit_status; /* that a sound run ends with */
    double timeout;  /* seconds, for one run */
} Specimen;

typedef enum {
    TIMEBASE_WALL,
    TIMEBASE_CPU, /* user and system time, of the command and of those that it waited for */
} Timebase;

/* Returns a copy that has these words before its own. */
Specimen specimen_wrapped(const Specimen *specimen, const Strings *wrapper, Arena *arena);

/* Runs it once. Any other end than the expected one is an error that quotes its last words.
 * `end` is optional. */
bool lab_run(const Lab *lab, const Specimen *specimen, ProcessEnd *end, Error *error);

/* The same, with a name for errors to use in place of its words. */
bool lab_run_as(const Lab *lab, const char *name, const Specimen *specimen, ProcessEnd *end,
                Error *error);

/* Has one hyperfine process run each specimen once, in this order, and appends their timings. */
bool lab_time(const Lab *lab, const Specimen *const *specimens, size_t count, Timebase timebase,
              Samples *seconds, Error *error);
