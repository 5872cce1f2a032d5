/* A sweep of 3 x 3 neighbouring taps, by Winograd's F(2 x 2, 3 x 3): four pixels take 16
 * multiplications a channel, not 36. Its rounding error is about that of the plain sum. Larger
 * squares would save more, but lose a digit. */
#pragma once

#include "kernels/cpu/sweep.h"

/* Whether the sweep has that form, and enough pixels and channels to gain by it. */
bool winograd_suits(const Sweep *sweep);

/* The transforms turn an infinity into NaN. So unless `is_finite` comes back true, the caller must
 * compute the sweep in the plain way. */
bool winograd_run(Workshop *workshop, const Sweep *sweep, bool *is_finite, Error *error);
