/* The reference loops: what each operation computes, on real tensors in the CPU's memory.
 *
 * They are the oracle for generated kernels, so they are plain and share nothing with the emitters.
 * Results have been allocated and overlap no operand. Every tensor may have any strides. */
#pragma once

#include "compiler/tensor/tensor.h"

/* Returns the fault that the data caused, if any. */
Fault reference_primitive(Primitive primitive, Tensor *const *operands, Tensor *result);

/* Reduces the dimensions that have size 1 in `result`, which is contiguous. */
bool reference_reduce(Reduction reduction, const Tensor *operand, Tensor *result, Error *error);

void reference_iota(Tensor *result);

/* The two have one shape and dtype. */
void reference_copy(Tensor *target, const Tensor *source);

void reference_cumsum(const Tensor *operand, int dim, bool reversed, Tensor *result);

/* A stable sort, in which NaN is the greatest value. */
bool reference_argsort(const Tensor *operand, int dim, bool descending, Tensor *result,
                       Error *error);

/* Both refuse an index that is negative or past the end. `index` is int64, and in the other
 * dimensions no longer than the tensor that it indexes. */
bool reference_gather(const Tensor *source, int dim, const Tensor *index, Tensor *result,
                      Error *error);

/* Adds `values`, which has the shape of `index`, into a contiguous result that starts as zeros. */
bool reference_scatter_add(const Tensor *values, int dim, const Tensor *index, Tensor *result,
                           Error *error);
