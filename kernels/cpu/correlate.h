/* The gradient of a sweep's weights: for each tap, the sum over all pixels of the source times the
 * gradient of the result. */
#pragma once

#include "kernels/cpu/sweep.h"

/* The sweep's `out` holds that gradient, in pixels that are evenly spaced. It uses every tap, and
 * is not swapped. Its weights are overwritten. */
bool correlate(Workshop *workshop, const Sweep *sweep, Error *error);
