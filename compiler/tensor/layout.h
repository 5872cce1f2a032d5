/* The dtype, device, shape and strides of a tensor, real or traced, and PyTorch's rules for them.
 */
#pragma once

#include "compiler/tensor/host_tensor.h"
#include "compiler/tensor/symbolic.h"
#include "kernels/device.h"

/* Bit i stands for dimension i. */
typedef unsigned DimSet;

/* Entries past the rank are 0, so layouts can be compared and hashed as bytes. */
typedef struct {
    DType dtype;
    DeviceKind device;
    int rank;
    int unused;
    Size sizes[MAX_RANK];
    Size strides[MAX_RANK]; /* in elements, never negative */
    Size offset;
} Layout;

Layout layout_contiguous(DType dtype, DeviceKind device, int rank, const Size *sizes);

/* Gives `layout` dense strides and no offset. `order` lists its dimensions, outermost first;
 * NULL makes it contiguous. */
void layout_make_dense(Layout *layout, const int *order);

/* Makes it dense, and keeps the order that its strides give its dimensions. */
void layout_pack(Layout *layout);

/* Lists the dimensions outermost first, as the strides of the operands suggest, the first operand
 * having the most say. They all have the same shape. This is the order of a pointwise result. */
void layout_order(const Layout *const *operands, int count, int *order);

Size layout_count(const Layout *layout);
bool layout_is_empty(const Layout *layout);
bool layout_is_contiguous(const Layout *layout);

/* Whether the elements fill a block of memory in some order of the dimensions. */
bool layout_is_dense(const Layout *layout);

/* PyTorch's guess, from the hints, that a layout of rank 4 or 5 keeps its channels innermost. */
bool layout_is_channels_last(const Layout *layout);

/* Gives a layout of rank 2 or more dense strides with dimension 1 innermost. */
void layout_make_channels_last(Layout *layout);

/* Whether a dimension has been expanded, so that elements share memory. */
bool layout_repeats(const Layout *layout);

/* These add no guard. Strides of dimensions of size 1 do not matter. */
bool layout_same_shape(const Layout *a, const Layout *b);
bool layout_same_type(const Layout *a, const Layout *b); /* dtype, device and shape */
bool layout_same_strides(const Layout *a, const Layout *b);

/* Finds the strides that show the same elements in a new shape. False if that needs a copy. */
bool layout_view_as(const Layout *layout, int rank, const Size *sizes, Layout *view);

/* Elements from the first to the last that the layout reaches, at the hints; 0 if empty. */
int64_t layout_span(const Layout *layout);

void layout_resolve(Layout *layout);
void layout_evaluate(const Layout *layout, const Number *slots, Layout *concrete);

/* Appends "[4, 8]", from the hints, as error messages show a shape. */
void layout_print_shape(const Layout *layout, Text *out);

/* Appends "float32[4, x.size(1)]", and the device unless it is the CPU. */
void layout_print(const Layout *layout, Text *out);
