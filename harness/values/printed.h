/* Compares what two runs of a script printed, after scrubbing.
 *
 * A real number may differ by one in its last digit, by float32's usual tolerance, and by a
 * multiple of how far the other reference runs print it from eager. */
#pragma once

#include "harness/values/evidence.h"

void printed_compare(const Evidence *evidence);
