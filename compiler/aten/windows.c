#include "compiler/aten/windows.h"

static Size divide_rounding_up(Size a, Size b) {
    return size_div(size_add(a, size_sub(b, 1)), b);
}

/* With ceil_mode, a last window may hang over the padding, but not start in it. */
static Size count_windows(const Pooled *pooled, bool ceil_mode) {
    int64_t reach = (pooled->kernel - 1) * pooled->dilation + 1;
    Size slack = size_add(pooled->size, 2 * pooled->padding - reach);
    Size last =
        ceil_mode ? divide_rounding_up(slack, pooled->stride) : size_div(slack, pooled->stride);
    bool starts_outside = ceil_mode && size_holds(size_mul(last, pooled->stride), RELATION_GE,
                                                  size_add(pooled->size, pooled->padding));
    return size_add(last, !starts_outside);
}

static void read_pooled(Request *request, PoolArguments at, int index, Pooled *pooled) {
    if (at.output_size) {
        pooled->count = int_for_dim(request, at.output_size, index, 0);
    } else {
        pooled->kernel = int_for_dim(request, at.kernel, index, 0);
        pooled->stride = int_for_dim(request, at.kernel + 1, index, pooled->kernel);
        pooled->padding = int_for_dim(request, at.kernel + 2, index, 0);
        pooled->dilation = at.dilation ? int_for_dim(request, at.dilation, index, 1) : 1;
        int64_t widest = pooled->stride > pooled->kernel ? pooled->stride : pooled->kernel;
        bool is_sound = pooled->kernel > 0 && pooled->stride > 0 && widest <= INT16_MAX &&
                        pooled->dilation > 0 && pooled->dilation <= INT16_MAX &&
                        pooled->padding >= 0 && pooled->padding <= pooled->kernel / 2;
        pooled->count = is_sound ? count_windows(pooled, flag_at(request, at.ceil_mode)) : 0;
    }
    if (supports(request, size_holds(pooled->count, RELATION_GT, 0), "that window")) {
        pooled->count = size_settle(pooled->count);
    }
}

Windows windows_read(Request *request, PoolArguments at, const Tensor *model) {
    Tensor *image = tensor_at(request, at.image);
    int rank = image->layout.rank;
    Windows windows = {request->builder, .image = image, .space = request->definition->which};
    int first = rank - windows.space;
    if (!supports(request,
                  (first == 1 || first == 2) && model->layout.rank == rank &&
                      !layout_is_empty(&image->layout),
                  "that shape of image")) {
        return windows;
    }
    layout_order((const Layout *[]){&model->layout}, 1, windows.order);
    windows.image = view_permute(request->builder, image, windows.order);
    windows.result = windows.image->layout;
    Size area = 1;
    for (int dim = 0; dim < rank; dim++) {
        int index = windows.order[dim] - first;
        if (index >= 0) {
            Pooled *pooled = &windows.pooled[index];
            *pooled = (Pooled){dim, .size = windows.result.sizes[dim]};
            read_pooled(request, at, index, pooled);
            windows.result.sizes[dim] = pooled->count;
            area = size_mul(area, pooled->size);
        }
    }
    supports(request, size_holds(area, RELATION_LT, INT32_MAX / 2), "so large an image");
    return windows;
}

/* ---- Positions, which are int32 ---- */

static Tensor *with_size(Builder *builder, Primitive primitive, Tensor *positions, Size size) {
    return emit_with_scalar(builder, primitive, positions, scalar_from_size(size));
}

/* (positions * times + plus) // over, whose product needs 64 bits. */
static Tensor *rescaled(Builder *builder, Tensor *positions, Size times, Size plus, Size over) {
    Tensor *wide =
        with_size(builder, PRIMITIVE_MUL, emit_cast(builder, positions, DTYPE_INT64), times);
    wide = with_size(builder, PRIMITIVE_ADD, wide, plus);
    return emit_cast(builder, with_size(builder, PRIMITIVE_FLOOR_DIVIDE, wide, over), DTYPE_INT32);
}

static Tensor *start_of(Builder *builder, const Pooled *pooled, Tensor *window) {
    if (!pooled->stride) {
        return rescaled(builder, window, pooled->size, 0, pooled->count);
    }
    return with_size(builder, PRIMITIVE_SUB,
                     with_size(builder, PRIMITIVE_MUL, window, pooled->stride), pooled->padding);
}

/* Of a window with no dilation. */
static Tensor *end_of(Builder *builder, const Pooled *pooled, Tensor *window) {
    if (!pooled->stride) {
        Size plus = size_add(pooled->size, size_sub(pooled->count, 1));
        return rescaled(builder, window, pooled->size, plus, pooled->count);
    }
    return with_size(builder, PRIMITIVE_ADD, start_of(builder, pooled, window), pooled->kernel);
}

/* The most positions of one kind that a stretch of the other kind can touch. */
static Size longest_overlap(Size many, Size few) {
    bool is_even = size_holds(size_mod(many, few), RELATION_EQ, 0);
    return size_settle(size_add(divide_rounding_up(many, few), !is_even));
}

static Tensor *lies_within(Builder *builder, Tensor *position, Tensor *start, Tensor *end) {
    return FORMULA(builder, "i, start, end -> i >= start & i < end", position, start, end);
}

/* ---- Boxes ---- */

static Layout box_of(const Layout *outer, const Size *lengths, int space) {
    Layout box = *outer;
    for (int i = 0; i < space; i++) {
        box.sizes[box.rank++] = lengths[i];
    }
    return box;
}

/* A lookup of the box that follows the source along every dimension but those of space. */
static Lookup look_along_channels(const Windows *windows, Tensor *source, const Layout *box) {
    Lookup lookup = lookup_begin(windows->builder, source, box->rank, box->sizes);
    for (int dim = 0; dim < source->layout.rank; dim++) {
        lookup_follow(&lookup, dim, dim,
                      windows->order[dim] < source->layout.rank - windows->space);
    }
    return lookup;
}

/* Steps the lookup through the windows of one dimension, and returns the positions. */
static Tensor *look_through(Lookup *lookup, const Pooled *pooled, const Layout *box, int inner) {
    Builder *builder = lookup->builder;
    Tensor *window = emit_positions(builder, box, pooled->dim, DTYPE_INT32);
    Tensor *step = emit_positions(builder, box, inner, DTYPE_INT32);
    step = pooled->dilation > 1 ? with_size(builder, PRIMITIVE_MUL, step, pooled->dilation) : step;
    Tensor *position = emit_binary(builder, PRIMITIVE_ADD, start_of(builder, pooled, window), step);
    Tensor *zero = emit_scalar(builder, scalar_int(0), position);
    if (pooled->stride) {
        lookup_follow(lookup, pooled->dim, pooled->dim, pooled->stride);
        lookup_follow(lookup, pooled->dim, inner, pooled->dilation);
        lookup_shift(lookup, pooled->dim, -pooled->padding);
    } else {
        lookup_move(lookup, pooled->dim, position);
    }
    Tensor *end = pooled->stride ? emit_scalar(builder, scalar_from_size(pooled->size), position)
                                 : end_of(builder, pooled, window);
    lookup_require(lookup, lies_within(builder, position, zero, end));
    return position;
}

Contents windows_contents(const Windows *windows) {
    Builder *builder = windows->builder;
    Size lengths[SPACE_DIMS];
    for (int i = 0; i < windows->space; i++) {
        const Pooled *pooled = &windows->pooled[i];
        lengths[i] = pooled->stride ? pooled->kernel : longest_overlap(pooled->size, pooled->count);
    }
    Layout box = box_of(&windows->result, lengths, windows->space);
    Lookup lookup = look_along_channels(windows, windows->image, &box);
    Tensor *places = NULL;
    for (int i = 0; i < windows->space; i++) {
        const Pooled *pooled = &windows->pooled[i];
        Tensor *position = look_through(&lookup, pooled, &box, windows->result.rank + i);
        places =
            places ? emit_binary(builder, PRIMITIVE_ADD,
                                 with_size(builder, PRIMITIVE_MUL, places, pooled->size), position)
                   : position;
    }
    return (Contents){lookup_finish(&lookup), lookup.mask, places,
                      all_dims(&box) & ~all_dims(&windows->result)};
}

Tensor *windows_areas(const Windows *windows, bool counts_padding) {
    Builder *builder = windows->builder;
    Tensor *area = NULL;
    for (int i = 0; i < windows->space; i++) {
        const Pooled *pooled = &windows->pooled[i];
        int64_t margin = counts_padding ? pooled->padding : 0;
        Tensor *window = emit_positions(builder, &windows->result, pooled->dim, DTYPE_INT32);
        Tensor *start =
            with_size(builder, PRIMITIVE_MAXIMUM, start_of(builder, pooled, window), -margin);
        Tensor *end = with_size(builder, PRIMITIVE_MINIMUM, end_of(builder, pooled, window),
                                size_add(pooled->size, margin));
        Tensor *length = emit_binary(builder, PRIMITIVE_SUB, end, start);
        area = area ? emit_binary(builder, PRIMITIVE_MUL, area, length) : length;
    }
    return area;
}

/* Steps the lookup through the windows of one dimension that may hold each position. */
static void look_back(Lookup *lookup, const Pooled *pooled, const Layout *box, int inner) {
    Builder *builder = lookup->builder;
    Tensor *position = emit_positions(builder, box, pooled->dim, DTYPE_INT32);
    Tensor *step = emit_positions(builder, box, inner, DTYPE_INT32);
    Tensor *first = pooled->stride ? rescaled(builder, position, 1, pooled->padding, pooled->stride)
                                   : rescaled(builder, position, pooled->count, 0, pooled->size);
    Tensor *window =
        emit_binary(builder, pooled->stride ? PRIMITIVE_SUB : PRIMITIVE_ADD, first, step);
    Tensor *start = start_of(builder, pooled, window);
    lookup_require(lookup, lies_within(builder, position, start, end_of(builder, pooled, window)));
    Tensor *zero = emit_scalar(builder, scalar_int(0), window);
    lookup_require(lookup,
                   lies_within(builder, window, zero,
                               emit_scalar(builder, scalar_from_size(pooled->count), window)));
    lookup_move(lookup, pooled->dim, window);
}

Tensor *windows_spread(const Windows *windows, Tensor *values) {
    const Layout *image = &windows->image->layout;
    Size lengths[SPACE_DIMS];
    for (int i = 0; i < windows->space; i++) {
        const Pooled *pooled = &windows->pooled[i];
        lengths[i] = pooled->stride ? divide_rounding_up(pooled->kernel, pooled->stride)
                                    : longest_overlap(pooled->count, pooled->size);
    }
    Layout box = box_of(image, lengths, windows->space);
    Lookup lookup = look_along_channels(windows, values, &box);
    for (int i = 0; i < windows->space; i++) {
        look_back(&lookup, &windows->pooled[i], &box, image->rank + i);
    }
    DimSet dims = all_dims(&box) & ~all_dims(image);
    Tensor *sum = emit_reduce(windows->builder, REDUCTION_SUM, lookup_finish(&lookup), dims);
    return view_squeeze(windows->builder, sum, dims);
}
