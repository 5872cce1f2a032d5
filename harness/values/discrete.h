/* Judges tensors of integers and truth values. They have no noise, but a near tie can flip one.
 *
 * An element is right if it is eager's, or what eager gives in float64 or when it is nudged. */
#pragma once

#include "harness/values/noise.h"

Measurement discrete_measure(const Samples *samples);
bool discrete_is_wrong_at(const Samples *samples, int64_t index);
