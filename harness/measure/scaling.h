/* Judges a `scaling:` case: its values at the smallest size, its `expect` at every size, and then
 * its growth. */
#pragma once

#include "harness/check/check.h"
#include "harness/measure/statistics.h"

#define SCALING_SECONDS 20.0 /* the default time to spend on timings that do not decide */

typedef struct {
    bool by_time;   /* whatever metric the case names */
    double seconds; /* when to give up on timings */
    Text *summary;  /* gets the conclusion, if there is one; optional */
} ScalingOptions;

/* For a case that can run. Returns RULING_INCONCLUSIVE, with a skip as the outcome, if noise left
 * the growth undecided. */
Ruling check_scaling(const Checker *checker, const Case *test, const ScalingOptions *options,
                     Outcome *outcome);

/* Whether instructions can be counted for this case here. If not, the error says why. */
bool scaling_can_count(Runner *runner, const Case *test, Error *error);

/* Whether that is the case's metric, and they can. */
bool scaling_counts_instructions(Runner *runner, const Case *test);

/* Whether the case's largest size takes so little time that timings of its growth are mostly noise.
 */
bool scaling_is_too_small_to_time(Runner *runner, const Case *test);
