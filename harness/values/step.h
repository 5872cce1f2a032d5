/* Judges a step that is about as small as the last place of the 16-bit state that takes it.
 *
 * Rounding is then as large as the change, so no limit on the error tells a doubled or a lost step
 * from a right one. How far the state went along eager's step does. */
#pragma once

#include "harness/values/noise.h"

/* Puts a measurement in doubt if the step has the wrong length. */
void step_judge(const Samples *samples, Setting setting, Measurement *measurement);
