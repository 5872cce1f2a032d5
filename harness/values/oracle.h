/* Holds a compiled run's values to fresh reference runs: by the same driver, or by another.
 *
 * docs/values.md explains the method. */
#pragma once

#include "harness/values/evidence.h"

/* Fills in the inquiry's `oracle_name` and `is_foreign`. With `seeks_culprit`, a failure may cost
 * more runs, to say where it starts. Returns why another driver's eager run cannot speak for this
 * case, or NULL if it has. */
const char *oracle_consult(Inquiry inquiry, const Observation *compiled, bool seeks_culprit);
