/* Sweeps that suit quads, by Winograd's method. Unless `is_finite` comes back true, the result is
 * not to be used. */
#pragma once

#include "kernels/cpu/quads.h"

/* As sweep_run. */
bool winograd_run(Workshop *workshop, const Sweep *sweep, bool *is_finite, Error *error);

/* As correlate. */
bool winograd_correlate(Workshop *workshop, const Sweep *sweep, bool *is_finite, Error *error);
