/* Compares how two runs' values lie in memory: their strides, and which of them overlap.
 *
 * Both show to the code around a compiled function, in whether `view` works and in what a later
 * write changes. Values whose layout the driver did not tell take no part. */
#pragma once

#include "harness/values/findings.h"

/* Both runs have each subject, in one dtype and shape. Those of one call come together. */
void layouts_compare(Findings *findings, const Subjects *subjects);
