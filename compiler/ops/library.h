/* The library operations: never fused, so compiled code runs them as eager code does. */
#pragma once

#include "compiler/ops/builder.h"

/* The `which` of each. */
typedef enum {
    LIBRARY_MATMUL,
    LIBRARY_CUMSUM,
    LIBRARY_ARGSORT,
    LIBRARY_GATHER,
    LIBRARY_SCATTER_ADD,
    LIBRARY_TRANSFER,
} LibraryCall;

/* [batch, rows, depth] x [batch, depth, columns], contiguous. */
extern const Op op_matmul;

/* These two work along `dim`, from the far end or in falling order if `reversed` is set. Their
 * results are contiguous. The sort is stable, puts NaN above all else, and gives int64 positions.
 */
extern const Op op_cumsum;
extern const Op op_argsort;

/* (source, index): as torch.gather along `dim`, with an int64 index. Contiguous. */
extern const Op op_gather;

/* (values, index): the adjoint of op_gather, for floats. `rank` and `sizes` describe the result. */
extern const Op op_scatter_add;

/* A dense copy on `device`. */
extern const Op op_transfer;

/* Returns the tensor itself if it is on that device already. */
Tensor *emit_transfer(Builder *builder, Tensor *tensor, DeviceKind device);

Tensor *emit_gather(Builder *builder, Tensor *source, int dim, Tensor *index);
