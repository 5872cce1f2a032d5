/* The library operations: never fused, so compiled code runs them as eager code does. */
#pragma once

#include "compiler/ops/builder.h"

/* The `which` of each. */
typedef enum {
    LIBRARY_MATMUL,
    LIBRARY_CUMSUM,
    LIBRARY_ARGSORT,
    LIBRARY_GATHER,
    LIBRARY_SCATTER,
    LIBRARY_TRANSFER,

    /* See contraction.h. */
    LIBRARY_ATTENTION,
    LIBRARY_ATTENTION_BACKWARD,
    LIBRARY_CONVOLUTION,
    LIBRARY_CONVOLUTION_INPUT,
    LIBRARY_CONVOLUTION_WEIGHTS,
} LibraryCall;

/* [batch, rows, depth] x [batch, depth, columns], contiguous. Where nothing is differentiated, the
 * CPU takes a third operand: a row of the widened dtype, which is added before rounding. */
extern const Op op_matmul;

/* These two work along `dim`, from the far end or in falling order if `reversed` is set. Their
 * results are contiguous. The sort is stable, puts NaN above all else, and gives int64 positions.
 */
extern const Op op_cumsum;
extern const Op op_argsort;

/* (source, index): as torch.gather along `dim`, with an int64 index. Contiguous. */
extern const Op op_gather;

/* (values, index): the `reduction` of the values that the index sends to each place along `dim`.
 * `rank` and `sizes` describe the result. Eager runs on the CPU have only the sum of floats, which
 * is the adjoint of op_gather. */
extern const Op op_scatter;

/* A dense copy on `device`. */
extern const Op op_transfer;

/* Returns the tensor itself if it is on that device already. */
Tensor *emit_transfer(Builder *builder, Tensor *tensor, DeviceKind device);

Tensor *emit_gather(Builder *builder, Tensor *source, int dim, Tensor *index);
