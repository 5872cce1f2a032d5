/* Seeded random programs that check themselves.
 *
 * Each is a script that PyTorch runs too. It defines a random function of broadcasts, views,
 * reductions, writes and breaks, and calls it at changing sizes, compiled and eagerly. It compares
 * values, strides, aliasing and gradients, and in float64 checks the gradients against finite
 * differences. It ends in an AssertionError if anything differs. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* On CUDA the function becomes CUDA graphs, and the calls are repeated so that they replay. */
void random_program(uint64_t seed, bool on_cuda, Text *out);
