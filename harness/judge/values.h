/* Compares what a compiled run computed with what the eager run did.
 *
 * Two floating values agree if |found - wanted| <= atol + rtol * |wanted|, if both are NaN, or if
 * they are the same infinity. Integers and truth values must be equal. */
#pragma once

#include "harness/judge/outcome.h"
#include "harness/run/observation.h"

typedef struct {
    const Suite *suite;
    const Case *test;
    const InputTensors *inputs;
    const Observation *compiled;
    const Observation *eager;
    const char *oracle; /* what messages call the eager run */
    Outcome *outcome;
} Comparison;

/* Outputs, gradients and inputs, of each call that both runs finished. */
void compare_results(const Comparison *comparison);

/* What the two runs printed, after scrubbing. Numbers may also differ by one in their last digit.
 */
void compare_printed(const Comparison *comparison);

/* Fills in what the case left out, for values of this dtype. */
Tolerance tolerance_for(Tolerance given, ElementType dtype);

bool values_agree(double found, double wanted, Tolerance tolerance);
