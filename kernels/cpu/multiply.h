/* Matrix products on the CPU.
 *
 * The left operand is read in place. Each task packs a block of the right one, unless there are so
 * few rows that reading it is all the work. Half types are summed in float32 and rounded once.
 * Integers are plain loops. */
#pragma once

#include "kernels/cpu/workshop.h"
#include "kernels/device.h"

bool multiply_matrices(Workshop *workshop, const MatrixProduct *product, Error *error);
