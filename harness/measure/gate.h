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

typedef struct {
    Ruling ruling;
    bool lacks_base; /* the base cannot run its case, so nothing was compared */
    Text lines;      /* one for each timing, and each count that changed */
} MatchResult;

/* A case with `bench` has its timings compared too. What regressed becomes a failure in the
 * outcome, and what kept it from being measured an error. The caller frees the lines. */
MatchResult matchup_judge(const Matchup *matchup, Outcome *outcome);
