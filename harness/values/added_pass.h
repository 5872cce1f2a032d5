/* Judges the backward passes that a driver added to a result, and could not finish.
 *
 * The program did not ask for them. So one that fails is a fault only if eager's does not. */
#pragma once

#include "harness/values/evidence.h"

/* Whether either run left out some of this call's pass, and so may lack its gradients. */
bool added_pass_is_partial(const Evidence *evidence, int call);

/* Adds a finding for the first pass that fails in the compiled run alone. */
void added_pass_compare(const Evidence *evidence);
