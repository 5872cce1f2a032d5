/* Which float values can be rounded to bfloat16 with no test for NaN.
 *
 * Rounding adds to the bits, which can turn a NaN with a long payload into a number. A NaN is short
 * if the low half of its bits is zero, as when it came from bfloat16 or from invalid arithmetic.
 * Arithmetic passes payloads on unchanged, so most values of a bfloat16 kernel have no other NaN.
 */
#pragma once

#include "kernels/cpu/stage.h"

/* By instruction; all false unless the kernel uses bfloat16. The caller frees it.
 *
 * A value along the vector axis also counts if its only long NaNs come from operands that are not
 * along it. The emitter must shorten those, which costs the loop nothing. */
bool *find_short_nans(const Kernel *kernel, const Stage *stage);
