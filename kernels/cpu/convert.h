/* Copies a batch of matrices into contiguous rows, on the way to BLAS or back. */
#pragma once

#include "kernels/cpu/pool.h"
#include "kernels/device.h"

typedef struct {
    Matrices from;
    DType from_dtype;
    void *to;
    DType to_dtype; /* the same, or one is a half type and the other float32 */
    int64_t batch;
    int64_t rows;
    int64_t columns;
} Conversion;

void convert_matrices(Conversion conversion, Pool *pool, int thread_count);
