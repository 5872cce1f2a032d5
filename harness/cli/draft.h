/* Drafts the expectations of a new case from what one run showed. */
#pragma once

#include "harness/case/case.h"
#include "harness/run/observation.h"

/* Returns an `expect` mapping that holds for this run, with all that the driver can observe. */
const Node *draft_expectations(const Case *test, const Observation *observation, Arena *arena);
