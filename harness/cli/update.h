/* What other commands need of `update`. */
#pragma once

#include "harness/cli/worker.h"

/* An Execution's `amend` that writes the golden, if nothing else stands against the case. */
void update_amend(const Execution *execution, const Checker *checker, const Case *test,
                  Outcome *outcome);
