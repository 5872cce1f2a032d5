/* The library kernels of lines.cuh. Those of a dtype are compiled when one is first needed. */
#pragma once

#include "kernels/cuda/modules.h"
#include "kernels/cuda/queue.h"

typedef struct {
    Queue *queue;
    Modules *modules;
    CUmodule by_dtype[DTYPE_COUNT];
} Lines;

/* Appends the source for a dtype, without the prelude. */
void lines_print(DType dtype, Text *out);

bool lines_run(Lines *lines, const LineTask *task, Error *error);

/* Makes a contiguous copy of a batch of matrices. */
bool lines_pack(Lines *lines, DType dtype, const Matrices *from, const int64_t sizes[3], void *to,
                Error *error);

/* A plain product, for any dtype and size. */
bool lines_multiply(Lines *lines, const MatrixProduct *product, Error *error);
