/* Lookups: reading a tensor at places that other tensors give, or only where a mask allows.
 *
 * A lookup fuses with what computes its places and with what uses its result. Its source is read
 * from memory. It has no derivative, and only a graph can hold it. */
#pragma once

#include "compiler/ops/builder.h"

enum {
    FETCH_DISPLACEMENT,
    FETCH_MASK,
    FETCH_SOURCE,
};

/* The element of the source's memory that `strides` reach, plus the offset `scalar`, plus an int64
 * displacement; or 0 where the mask is false. The result is contiguous, in the mask's shape. The
 * source is pinned, or else lies in an input or in the result of a library call. */
extern const Op op_fetch;

/* A fetch in the making. It starts at the first element of each dimension of the source. */
typedef struct {
    Builder *builder;
    Tensor *source;
    Layout shape; /* of the result, with the strides so far */
    Tensor *displacement;
    Tensor *mask;
} Lookup;

Lookup lookup_begin(Builder *builder, Tensor *source, int rank, const Size *sizes);

/* Each of these moves along a dimension of the source: by `step` for each step along a dimension of
 * the result, by a fixed distance, or by integers that broadcast to the result. */
void lookup_follow(Lookup *lookup, int source_dim, int dim, Size step);
void lookup_shift(Lookup *lookup, int source_dim, Size distance);
void lookup_move(Lookup *lookup, int source_dim, Tensor *distances);

/* As lookup_move, but an index that lies outside the dimension is an IndexError. */
void lookup_index(Lookup *lookup, int source_dim, Tensor *index);

/* Reads only where the condition, which broadcasts, is true. The caller must so rule out every
 * place outside the source. */
void lookup_require(Lookup *lookup, Tensor *condition);

Tensor *lookup_finish(Lookup *lookup);

/* The index, or an IndexError unless it is at least 0 and below `extent`. */
Tensor *emit_checked_index(Builder *builder, Tensor *index, Size extent);

/* See op_pin. The tensor will lie densely, in the memory order of `like`. */
Tensor *emit_pin(Builder *builder, Tensor *tensor, const Layout *like);
