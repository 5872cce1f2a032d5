/* Compares one case on two checkouts: exact counts first, then compile time, then warm timings. */
#pragma once

#include "harness/measure/duel.h"

#define CAUSE_SLOWER "slower than the base"

typedef struct {
    Runner *runners[SIDE_COUNT];
    const Case *tests[SIDE_COUNT]; /* at the size to be measured */
    const Case *shown;             /* the user's own, whose files the findings point to */
    double seconds;                /* when to give up on timings */
    bool checks;                   /* the new side's values and expectations, first */
    bool needs_timings;            /* decided, even if a count has already failed the case */
} Matchup;

typedef struct {
    Ruling ruling; /* of the comparison alone */
    bool is_timing_undecided;
    Error base_failure; /* has a message if the base cannot run the case */
    bool has_compared;  /* so the new side is sound, and every finding is about the base */
    Text lines;         /* one for each timing, and each count that changed; the caller frees it */
} Judgement;

/* A case with `bench` has its timings compared too. What regressed becomes a finding in the
 * outcome, and the last finding says what changed. If noise leaves a timing undecided and nothing
 * failed, the outcome is undecided. */
Judgement matchup_judge(const Matchup *matchup, Outcome *outcome);
