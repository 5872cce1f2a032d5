/* Checks the chosen cases on several threads, each with a warm driver of its own. */
#pragma once

#include "harness/cli/jobs.h"
#include "harness/cli/worker.h"
#include "harness/report/results.h"

/* Fills `results`, whose first outcomes are those of the chosen cases, in order. On Ctrl-C it
 * cleans up, and the signal then ends the process. */
bool execute(const Execution *execution, Results *results, Error *error);
