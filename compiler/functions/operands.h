/* PyTorch's rules for arguments: type promotion, broadcasting, devices, dimensions and shapes.
 *
 * Checks report through the builder and return something harmless, so a function goes on and builds
 * nothing. It must stop early only before it would index by a rank that it has not verified. */
#pragma once

#include "compiler/functions/values.h"
#include "compiler/ops/emit.h"
#include "compiler/ops/view.h"

#define REFUSE(request, ...) builder_fail((request)->builder, "RuntimeError", __VA_ARGS__)

/* "[4, 8]", in the request's arena. */
const char *shape_text(Request *request, const Layout *layout);

/* ---- Types ---- */

DType promote_dtypes(DType a, DType b);

/* The dtype itself if it is floating, and otherwise float32. */
DType floating_dtype(DType dtype);

/* Refuses a dtype that is not among `takes`, a set such as TAKES_FLOAT. */
void check_dtype(Request *request, DType dtype, unsigned takes);

void check_same_dtype(Request *request, const Layout *a, const Layout *b);
void check_same_device(Request *request, const Layout *a, const Layout *b);

/* Refuses a Python number that is too large for the dtype. */
void check_representable(Request *request, Argument value, DType dtype);

/* The same for a clamp. Some versions of PyTorch wrap a negative bound for uint8, and others ignore
 * it, so that is refused too. */
void check_bound(Request *request, Argument bound, DType dtype);

/* ---- Shapes. Comparing them adds the guards that it needs. ---- */

bool same_shape(const Layout *a, const Layout *b);
void check_expandable(Request *request, const Layout *from, const Layout *to);

/* Broadcasts `shape` with `other`. */
void broadcast_with(Request *request, Layout *shape, const Layout *other);

/* The rank and sizes that a tuple of ints gives, none of them negative. */
Layout shape_of(Request *request, Argument sizes);

/* Counts a negative dimension from the end. A 0-d tensor has the one dimension 0. */
int dim_of(Request *request, Argument dim, int rank);

/* The dimensions in a tuple of ints. For a 0-d tensor the set is empty. */
DimSet dims_of(Request *request, Argument dims, int rank);

/* Whether a tensor of this dtype may serve as an index: int32 and int64 do. */
bool is_index_dtype(DType dtype);

/* int32 if it holds every position along such an extent, since kernels then run twice as wide. */
DType position_dtype(Size extent);

/* ---- Operands ---- */

/* The dtype, device and shape of a pointwise result of tensors and numbers. Nones are left out. */
Layout common_layout(Request *request, const Argument *operands, int count);

/* A tensor or number, in that dtype, and with the device and shape of `like`. */
Tensor *operand_as(Builder *builder, Argument operand, DType dtype, const Layout *like);

/* A setting such as a slope, to go with `like`: as operand_as, but float32 beside a half type. */
Tensor *setting_at(Request *request, int index, const Tensor *like);

/* These three return the tensor itself if it already fits. */
Tensor *with_strides_of(Builder *builder, Tensor *tensor, const Layout *like);
Tensor *with_contiguous_strides(Builder *builder, Tensor *tensor);
Tensor *with_channels_last(Builder *builder, Tensor *tensor);

/* Operations along a dimension treat a 0-d tensor as one with a single element. */
Tensor *at_least_1d(Builder *builder, Tensor *tensor);
Tensor *with_rank_of(Builder *builder, Tensor *tensor, const Tensor *original);
