/* Copies a batch of matrices into contiguous rows, for a product that cannot read them as they lie.
 */
#pragma once

#include "kernels/cpu/workshop.h"
#include "kernels/device.h"

typedef struct {
    Matrices from;
    DType from_dtype;
    void *to;
    DType to_dtype; /* the same, or float32 for a half type */
    int64_t batch;
    int64_t rows;
    int64_t columns;
} Conversion;

void convert_matrices(const Workshop *workshop, Conversion conversion);

/* Rounds to a half type. */
void narrow_floats(DType dtype, uint16_t *to, const float *from, int64_t count);
