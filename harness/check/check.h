/* Judges one case: runs it, holds it to its expectations, its oracle and its golden. */
#pragma once

#include "harness/judge/golden_store.h"
#include "harness/judge/outcome.h"
#include "harness/run/runner.h"

typedef struct {
    Runner *runner;
    Runner *oracle;             /* gives the right values; may be `runner` itself */
    const GoldenStore *goldens; /* NULL to leave goldens alone */
    bool seeks_culprit;         /* wrong values are worth more runs, to say where they start */
} Checker;

/* Returns whether the case can run here. If not, the outcome is a skip or an error. */
bool check_can_run(Runner *runner, const Case *test, Outcome *outcome);

/* Judges how a run ended, and then every expectation but the values. Returns whether the run is
 * sound, which it may be though an expectation fails. */
bool check_observation(const Case *test, const Observation *observation, Outcome *outcome);

/* All of the check but the compiled run, which had these inputs and kept its results. */
void check_compiled_run(const Checker *checker, const Case *test, const InputTensors *inputs,
                        const Observation *observation, Outcome *outcome);

/* The whole check of a case that can run. */
void check_case(const Checker *checker, const Case *test, Outcome *outcome);
