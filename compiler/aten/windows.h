/* The windows of a pool: which positions of an image each position of the result takes in.
 *
 * Tensors here have the image's dimensions in its memory order, so that channels that are last stay
 * so. A *box* has one more dimension for each dimension of space, which runs through a window. */
#pragma once

#include "compiler/aten/parts.h"
#include "compiler/ops/lookup.h"

/* One dimension of space. With no `stride` it is adaptive: the windows share it out evenly. */
typedef struct {
    int dim; /* in memory order */
    Size size;
    Size count; /* of windows */
    int64_t kernel;
    int64_t stride;
    int64_t padding;
    int64_t dilation;
} Pooled;

typedef struct {
    Builder *builder;
    int order[MAX_RANK];
    Tensor *image; /* permuted to that order */
    Layout result;
    int space;
    Pooled pooled[SPACE_DIMS];
} Windows;

/* Where a call has its settings. Those that it lacks are 0. */
typedef struct {
    int image;
    int kernel; /* the stride and the padding follow */
    int dilation;
    int ceil_mode;
    int output_size;
} PoolArguments;

/* The definition's `which` is the number of dimensions of space. `model` gives the memory order. */
Windows windows_read(Request *request, PoolArguments at, const Tensor *model);

/* The box of each window's elements. */
typedef struct {
    Tensor *values; /* 0 outside the image */
    Tensor *is_inside;
    Tensor *places; /* in the image's space, counted in row-major order */
    DimSet dims;    /* that run through a window */
} Contents;

Contents windows_contents(const Windows *windows);

/* How many elements each window has, in a tensor that broadcasts to the result. */
Tensor *windows_areas(const Windows *windows, bool counts_padding);

/* For each position of the image, the sum of `values` over the windows that hold it. */
Tensor *windows_spread(const Windows *windows, Tensor *values);
