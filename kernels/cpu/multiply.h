/* Matrix products on the CPU.
 *
 * Floating products go to OpenBLAS, which is loaded when first needed and kept to one thread: our
 * own pool runs it on slices, so that two sets of spinning threads never compete for the cores.
 * Half types are multiplied in float32 and rounded once. Integers and tiny products are loops. */
#pragma once

#include "kernels/cpu/allocator.h"
#include "kernels/cpu/blas.h"
#include "kernels/cpu/pool.h"
#include "kernels/device.h"

typedef struct {
    Allocator *allocator;
    Pool *pool;
    Blas blas;
} Multiplier;

bool multiplier_run(Multiplier *multiplier, const MatrixProduct *product, int thread_count,
                    Error *error);
