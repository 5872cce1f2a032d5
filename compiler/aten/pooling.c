/* Pools, as reductions of masked loads, so that they fuse with what follows. */
#include <math.h>

#include "compiler/aten/windows.h"
#include "compiler/ops/library.h"

/* ---- Maxima ---- */

static Argument maxima_of(Request *request, PoolArguments at) {
    Builder *builder = request->builder;
    Windows windows = windows_read(request, at, tensor_at(request, 0));
    DType dtype = windows.image->layout.dtype;
    check_dtype(request, dtype, TAKES_NUMBER);
    if (builder->failed) {
        return argument_none();
    }
    Contents box = windows_contents(&windows);
    Scalar least =
        dtype_is_floating(dtype) ? scalar_float(-INFINITY) : scalar_int(dtype_least_integer(dtype));
    Tensor *values =
        emit_where(builder, box.is_inside, box.values, emit_scalar(builder, least, box.values));
    Tensor *best = emit_reduce(builder, REDUCTION_MAX, values, box.dims);

    /* The first maximum counts, or else the last NaN, whose place is negated to make it win. */
    Tensor *rank = FORMULA(builder,
                           "place, x, best, inside ->"
                           "where(x != x, ~place, where(x == best & inside, place, 2147483647))",
                           box.places, values, best, box.is_inside);
    Tensor *first = emit_reduce(builder, REDUCTION_MIN, rank, box.dims);
    first = emit_cast(builder, FORMULA(builder, "i -> where(i < 0, ~i, i)", first), DTYPE_INT64);
    best = unpermuted(builder, view_squeeze(builder, best, box.dims), windows.order);
    return TUPLE(request, best,
                 unpermuted(builder, view_squeeze(builder, first, box.dims), windows.order));
}

static Argument max_pool(Request *request) {
    return maxima_of(request, (PoolArguments){.kernel = 1, .dilation = 4, .ceil_mode = 5});
}

static Argument adaptive_max_pool(Request *request) {
    return maxima_of(request, (PoolArguments){.output_size = 1});
}

/* The tensor with its dimensions of space made into one, and its channels last if `turns`. */
static Tensor *as_lines(Builder *builder, Tensor *tensor, int space, bool turns) {
    Layout shape = tensor->layout;
    int first = shape.rank - space;
    shape.sizes[first] = reduced_count(&shape, all_dims(&shape) & ~((1U << first) - 1));
    tensor = view_reshape(builder, tensor, first + 1, shape.sizes);
    return turns ? view_transpose(builder, tensor, first - 1, first) : tensor;
}

/* The indices are the last argument. */
static Tensor *max_pool_backward(Request *request) {
    Builder *builder = request->builder;
    Tensor *gradient = tensor_at(request, 0);
    const Layout *image = &tensor_at(request, 1)->layout;
    Tensor *indices = tensor_at(request, request->arguments[2].kind == ARGUMENT_TENSOR ? 2 : 7);
    int space = request->definition->which;
    int first = image->rank - space;
    Layout leading = gradient->layout;
    leading.rank = first;
    Layout image_leading = *image;
    image_leading.rank = first;
    check_dtype(request, gradient->layout.dtype, TAKES_FLOAT);
    if (!supports(request,
                  first > 0 && gradient->layout.rank == image->rank &&
                      same_shape(&leading, &image_leading) && !layout_is_empty(&gradient->layout) &&
                      same_shape(&gradient->layout, &indices->layout) && !layout_is_empty(image),
                  "that shape of gradient")) {
        return gradient;
    }
    bool turns = indices->layout.strides[first - 1] == 1;
    Tensor *values = as_lines(builder, emit_widen(builder, gradient), space, turns);
    indices = as_lines(builder, emit_cast(builder, indices, DTYPE_INT64), space, turns);
    Attributes lines = constant_attributes(scalar_int(0), image->dtype, &values->layout);
    lines.dim = first - turns;
    lines.sizes[lines.dim] = reduced_count(image, all_dims(image) & ~all_dims(&leading));
    Tensor *sums = BUILD(builder, &op_scatter, &lines, values, indices);
    sums = turns ? view_transpose(builder, sums, first - 1, first) : sums;
    return emit_cast(builder, view_reshape(builder, sums, image->rank, image->sizes),
                     gradient->layout.dtype);
}

/* ---- Means ---- */

/* After ceil_mode come count_include_pad and divisor_override. */
static Tensor *over_areas(Request *request, const Windows *windows, PoolArguments at,
                          Tensor *sums) {
    Builder *builder = request->builder;
    Tensor *divisor = NULL;
    if (at.ceil_mode && is_given(request, at.ceil_mode + 2)) {
        divisor = number_like(builder, scalar_at(request, at.ceil_mode + 2), sums);
    } else {
        Tensor *areas = windows_areas(windows, at.ceil_mode && flag_at(request, at.ceil_mode + 1));
        divisor = emit_cast(builder, areas, sums->layout.dtype);
    }
    return emit_binary(builder, PRIMITIVE_DIV, sums, divisor);
}

static Tensor *means_of(Request *request, PoolArguments at) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    check_dtype(request, input->layout.dtype, TAKES_FLOAT);
    Windows windows = windows_read(request, at, input);
    if (builder->failed) {
        return input;
    }
    Contents box = windows_contents(&windows);
    Tensor *sums = emit_reduce(builder, REDUCTION_SUM, emit_widen(builder, box.values), box.dims);
    Tensor *means = over_areas(request, &windows, at, view_squeeze(builder, sums, box.dims));
    return unpermuted(builder, emit_cast(builder, means, input->layout.dtype), windows.order);
}

static Tensor *means_backward(Request *request, PoolArguments at) {
    Builder *builder = request->builder;
    Tensor *gradient = tensor_at(request, 0);
    DType dtype = gradient->layout.dtype;
    check_dtype(request, dtype, TAKES_FLOAT);
    Windows windows = windows_read(request, at, tensor_at(request, 1));
    gradient = view_permute(builder, emit_widen(builder, gradient), windows.order);
    if (!supports(request, same_shape(&gradient->layout, &windows.result),
                  "that shape of gradient")) {
        return gradient;
    }
    Tensor *shares = copy_contiguous(builder, over_areas(request, &windows, at, gradient));
    return unpermuted(builder, emit_cast(builder, windows_spread(&windows, shares), dtype),
                      windows.order);
}

static Tensor *mean_pool(Request *request) {
    return means_of(request, (PoolArguments){.kernel = 1, .ceil_mode = 4});
}

static Tensor *adaptive_mean_pool(Request *request) {
    return means_of(request, (PoolArguments){.output_size = 1});
}

static Tensor *mean_pool_backward(Request *request) {
    return means_backward(request, (PoolArguments){.image = 1, .kernel = 2, .ceil_mode = 5});
}

/* The gradient's own shape says how many windows there are. */
static Tensor *adaptive_mean_pool_backward(Request *request) {
    const Layout *gradient = &tensor_at(request, 0)->layout;
    int space = gradient->rank < request->definition->which ? 0 : request->definition->which;
    Argument counts[SPACE_DIMS];
    for (int i = 0; i < space; i++) {
        counts[i] = argument_scalar(scalar_from_size(gradient->sizes[gradient->rank - space + i]));
    }
    request->arguments[2] = argument_items(ARGUMENT_TUPLE, counts, (size_t)space);
    Tensor *result = means_backward(request, (PoolArguments){.image = 1, .output_size = 2});
    request->arguments[2] = argument_none();
    return result;
}

#define WINDOW "Tensor input, ints kernel_size, ints? stride=None, ints padding=0, "
#define MAXIMA WINDOW "ints dilation=1, bool ceil_mode=False"
#define MEANS WINDOW "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None"
#define ADAPTIVE "Tensor input, ints output_size"
#define POOLS(space)                                                                               \
    {"max_pool" #space "d_with_indices", ATEN, MAXIMA, .value = max_pool, .which = (space)},       \
        {"max_pool" #space "d_with_indices_backward", ATEN,                                        \
         "Tensor grad, " MAXIMA ", Tensor indices", .tensor = max_pool_backward,                   \
         .which = (space)},                                                                        \
        {"adaptive_max_pool" #space "d", ATEN, ADAPTIVE, .value = adaptive_max_pool,               \
         .which = (space)},                                                                        \
        {"adaptive_max_pool" #space "d_backward", ATEN,                                            \
         "Tensor grad, Tensor input, Tensor indices", .tensor = max_pool_backward,                 \
         .which = (space)},                                                                        \
        {"avg_pool" #space "d", ATEN, MEANS, .tensor = mean_pool, .which = (space)},               \
        {"avg_pool" #space "d_backward", ATEN, "Tensor grad, " MEANS,                              \
         .tensor = mean_pool_backward, .which = (space)},                                          \
        {"_adaptive_avg_pool" #space "d", ATEN, ADAPTIVE, .tensor = adaptive_mean_pool,            \
         .which = (space)},                                                                        \
    {                                                                                              \
        "_adaptive_avg_pool" #space "d_backward", ATEN, "Tensor grad, Tensor input",               \
            .tensor = adaptive_mean_pool_backward, .which = (space)                                \
    }

static const Definition definitions[] = {POOLS(2), POOLS(3)};

const Section aten_pooling = SECTION("Pools", definitions);
