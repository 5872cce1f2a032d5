/* Seeded random kernels, of every shape that the loop IR allows.
 *
 * They use only exact primitives, and reduce only values whose result no order can change, so a
 * backend must match the interpreter bit for bit. */
#pragma once

#include "kernels/tests/sample.h"

/* The kernel has at most `max_points` points. */
Sample random_kernel(uint64_t seed, int64_t max_points);
