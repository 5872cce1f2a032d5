/* The operations that move elements about without computing: views, copies and cat.
 *
 * Like all operations they trust their arguments: dimensions are in range and not negative, and
 * extents have been settled. The view_ functions always return a new tensor object. */
#pragma once

#include "compiler/ops/builder.h"

extern const Op op_permute; /* result dimension i is operand dimension order[i] */
extern const Op op_expand;  /* to `sizes`, of the same rank */
extern const Op op_reshape; /* to `rank` and `sizes`; the strides must allow it */
extern const Op op_slice;   /* the `slice` along `dim` */
extern const Op op_detach;

/* Dense, with the dimensions in `order`, outermost first. */
extern const Op op_copy;

/* The same, for a reader that counts on those very strides, which passes may otherwise change. It
 * ends as a copy only if the operand lies differently. Only a graph can hold it. */
extern const Op op_pin;

/* Along `dim`, contiguous. The operands agree in dtype and in every other dimension. */
extern const Op op_cat;

/* (base, value): the base, with the value in place of the slice that the attributes describe. */
extern const Op op_slice_scatter;

/* (value, old): the value, whose gradient goes to `old`, as after a write under no_grad. */
extern const Op op_keep_gradient;

Tensor *view_permute(Builder *builder, Tensor *tensor, const int *order);
Tensor *view_transpose(Builder *builder, Tensor *tensor, int first, int second);
Tensor *view_slice(Builder *builder, Tensor *tensor, int dim, Size start, Size length, Size step);
Tensor *view_detach(Builder *builder, Tensor *tensor);

/* Also adds leading dimensions, as broadcasting does. */
Tensor *view_expand(Builder *builder, Tensor *tensor, int rank, const Size *sizes);

/* Copies first if the strides allow no view. */
Tensor *view_reshape(Builder *builder, Tensor *tensor, int rank, const Size *sizes);

/* Drops the dimensions, which have size 1, or adds one. */
Tensor *view_squeeze(Builder *builder, Tensor *tensor, DimSet dims);
Tensor *view_unsqueeze(Builder *builder, Tensor *tensor, int dim);

Tensor *copy_contiguous(Builder *builder, Tensor *tensor);

/* A dense copy with its dimensions in the memory order of `like`. clone() passes the tensor's own.
 */
Tensor *copy_like(Builder *builder, Tensor *tensor, const Layout *like);

Attributes copy_attributes(const Layout *like);

Tensor *build_cat(Builder *builder, Tensor *const *pieces, int count, int dim);

/* The dimensions along which the view that `op` took repeats its base. */
DimSet view_expanded_dims(const Op *op, const Layout *base, const Layout *view);

/* What `base` holds after `value` is written to the view of it that `op` and `attributes` take. The
 * view has no expanded dimensions. */
Tensor *view_scatter(Builder *builder, const Op *op, const Attributes *attributes, Tensor *base,
                     Tensor *value);
