/* What the CUDA tests share. */
#pragma once

#include "kernels/tests/sample.h"

/* Fails the test with the error's message unless `ok`. */
void expect_ok(bool ok, const Error *error);

/* cmocka fixtures that put the device in the state: the one that FUSEC_CUDA names, else the
 * emulator; and the emulator in reverse order. */
int open_cuda(void **state);
int open_cuda_reversed(void **state);
int close_cuda(void **state);

/* Skips the test, or with REQUIRE_CUDA_TOOLKIT=1 fails it. */
void lack_toolkit(const char *why);

/* The kernels of the memory-bound benchmarks, in outline. */
typedef enum {
    WORKLOAD_BIAS_GELU,
    WORKLOAD_ADAM,
    WORKLOAD_MASKED_SOFTMAX,
    WORKLOAD_LAYER_NORM,
    WORKLOAD_LAYER_NORM_BACKWARD,
    WORKLOAD_COLUMN_STATISTICS,
    WORKLOAD_TOTAL,
    WORKLOAD_COUNT,
} Workload;

Sample workload_sample(Workload workload, DType dtype, int64_t rows, int64_t columns);
