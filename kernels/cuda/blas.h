/* Matrix products through cuBLAS, which is loaded when the first one needs it.
 *
 * Sums are kept in float32 or float64: there is no TF32, and no reduction in a half type. */
#pragma once

#include "kernels/cuda/lines.h"

typedef struct {
    Lines *lines;
    cublasHandle_t handle;
    void *workspace;
} Blas;

bool blas_multiply(Blas *blas, const MatrixProduct *product, Error *error);

/* Must follow each change of the GPU's stream. */
bool blas_follow_stream(Blas *blas, Error *error);

void blas_free(Blas *blas);
