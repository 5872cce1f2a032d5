/* A sweep in which each channel is a group. It does little arithmetic, so it goes through the
 * image in bands, and neither the padded source nor what a follower reads leaves a core's cache. */
#pragma once

#include "kernels/cpu/sweep.h"

/* One row of pixels, less its weights. */
Stencil sweep_stencil(const Sweep *sweep, int64_t row);

bool depthwise_run(Workshop *workshop, const Sweep *sweep, Error *error);
