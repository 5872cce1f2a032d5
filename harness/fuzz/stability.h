/* Tells a wrong value from one that has no single right answer.
 *
 * Generated programs are full of ties, exact zeros and cancellation. There, the last bit of one
 * result can decide all of a later one, and right compilers differ. So eager runs again with every
 * such bit shaken. A difference counts only if it is far larger than what that does. */
#pragma once

#include "harness/fuzz/sample.h"
#include "harness/run/runner.h"

enum {
    FEW_SHAKEN_RUNS = 4,
    MOST_SHAKEN_RUNS = 32,
};

/* Zero all but the first four. The runs are made when they are first needed. */
typedef struct {
    Runner *oracle;
    const Program *program;
    const Sample *sample;
    int shaken_runs;
    bool has_run;
    Observation eager;
    Observation exact; /* in float64, if the oracle can */
    Observation shaken[MOST_SHAKEN_RUNS];
} Stability;

/* Whether the compiled run's value of this name, which these parts computed, is truly wrong. */
bool stability_confirms(Stability *stability, const Observation *compiled, const char *name,
                        Parts parts);

void stability_free(Stability *stability);

/* How far, as a share of its size, a value of these parts may be off without anyone caring. */
double stability_tolerance(const Program *program, Parts parts);
