/* Counts the instructions of a child process: with the processor's counter if it can be read, and
 * otherwise under Valgrind's Callgrind. */
#pragma once

#include "harness/measure/lab.h"

typedef enum {
    CENSUS_IMPOSSIBLE,
    CENSUS_BY_HARDWARE,
    CENSUS_BY_VALGRIND,
} CensusMethod;

#define CENSUS_IMPOSSIBLE_REASON "this machine has no instruction counter, and no valgrind on PATH"

CensusMethod census_method(void);

typedef struct {
    Arena arena;
    const char *phase;
    int counter;
    const char *dump_folder;

    /* How the caller is to start the child. */
    Strings wrapper;
    Strings environment;
} Census;

/* Prepares to count the next child of this thread. With a `phase` the child is a driver, and marks
 * the spans that count (see docs/protocol.md). Without, it counts whole, with its descendants. */
bool census_begin(const Lab *lab, const char *phase, Census *census, Error *error);

/* Call it once the child has gone, however that went. Returns -1 if nothing was counted, and 0 for
 * a phase on hardware, where the driver's events carry the count. */
double census_end(Census *census);

/* Counts one run of a command. */
bool census_of_command(const Lab *lab, const Specimen *specimen, double *instructions,
                       Error *error);
