/* Compares one case on two checkouts: exact counts first, then timings in interleaved pairs. */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/measure/paired.h"
#include "harness/run/runner.h"

typedef struct {
    Runner *runners[SIDE_COUNT];
    const Case *tests[SIDE_COUNT]; /* at the size to be measured */
    double seconds;                /* when to give up on timings */
} Matchup;

/* A case with `bench` has its timings compared too. What regressed becomes a failure in the
 * outcome. It is a skip if the base cannot run its case, or noise leaves a timing undecided.
 * Appends a line for each timing, and each count that changed. */
Ruling matchup_judge(const Matchup *matchup, Text *lines, Outcome *outcome);
