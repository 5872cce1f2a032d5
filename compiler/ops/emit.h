/* Shorthands for building primitives and reductions. Like operations, they trust their operands.
 *
 * C leaves the order of a call's arguments open, and the order of nodes shows in dumps. So at most
 * one argument of any call may itself build something; formula.h serves longer expressions. */
#pragma once

#include "compiler/ops/builder.h"

/* float32 for a half type, in which its arithmetic is done, and otherwise the dtype itself. */
static inline DType dtype_widened(DType dtype) {
    return dtype_is_half(dtype) ? DTYPE_FLOAT32 : dtype;
}

static inline DimSet all_dims(const Layout *layout) {
    return (1U << layout->rank) - 1;
}

/* How many elements a reduction over `dims` takes into each of its results. */
Size reduced_count(const Layout *layout, DimSet dims);

/* These three broadcast their operands, whose shapes are known to agree. */
Tensor *emit_primitive(Builder *builder, Primitive primitive, Tensor *const *operands);
Tensor *emit_binary(Builder *builder, Primitive primitive, Tensor *left, Tensor *right);
Tensor *emit_where(Builder *builder, Tensor *condition, Tensor *chosen, Tensor *other);

Tensor *emit_unary(Builder *builder, Primitive primitive, Tensor *operand);

/* A binary primitive whose right operand is a scalar, in the dtype of the left. */
Tensor *emit_with_scalar(Builder *builder, Primitive primitive, Tensor *left, Scalar right);

/* `value` with the dtype, shape and device of `like`. */
Tensor *emit_scalar(Builder *builder, Scalar value, const Tensor *like);

/* These four return the tensor itself if they would change nothing. */
Tensor *emit_cast(Builder *builder, Tensor *tensor, DType dtype);
Tensor *emit_widen(Builder *builder, Tensor *tensor);
Tensor *emit_broadcast(Builder *builder, Tensor *tensor, const Layout *like);
Tensor *emit_reduce(Builder *builder, Reduction reduction, Tensor *tensor, DimSet dims);

/* Each element's index along `dim`. The result broadcasts to `like`, and has its rank. */
Tensor *emit_positions(Builder *builder, const Layout *like, int dim, DType dtype);

/* The same in int64, with a guard on a symbolic length that lets kernels work in int32. */
Tensor *emit_guarded_positions(Builder *builder, const Layout *like, int dim);
