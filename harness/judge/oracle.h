/* Holds a compiled run to a separate, fresh eager run: by the same driver, or by another. */
#pragma once

#include "harness/judge/check.h"

/* Returns why another driver's eager run cannot speak for this case, or NULL if it has. */
const char *oracle_consult(const Checker *checker, const Case *test, const InputTensors *inputs,
                           const Observation *compiled, Outcome *outcome);
