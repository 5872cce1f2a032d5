/* The oracle for every backend: runs a kernel on the host, one whole instruction at a time, in the
 * plainest way. Maths is the C library's in float64, and sums are in long double. */
#pragma once

#include "kernels/device.h"

/* Returns a set of faults: bit n stands for Fault n. */
unsigned interpret_kernel(const Kernel *kernel, const Launch *launch);

/* One primitive on one set of operands. `taken` is the dtype of the last of them. */
Number interpret_primitive(Primitive primitive, DType taken, DType result, const Number *operands,
                           unsigned *faults);

/* The nearest value that the dtype holds. */
Number round_to_dtype(DType dtype, Number value);
