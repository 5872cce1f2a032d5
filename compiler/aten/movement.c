/* Operators that move elements about: slices and their inverses, copies, padding and windows. */
#include "compiler/aten/parts.h"
#include "compiler/functions/slices.h"
#include "compiler/ops/library.h"
#include "compiler/ops/lookup.h"

/* ---- Copies ---- */

static Tensor *copy_in_format(Request *request, Tensor *tensor, int format_index) {
    const char *format =
        is_given(request, format_index) ? request->arguments[format_index].string : "";
    return string_equal(format, "contiguous_format")
               ? copy_contiguous(request->builder, tensor)
               : copy_like(request->builder, tensor, &tensor->layout);
}

static Tensor *clone(Request *request) {
    return copy_in_format(request, tensor_at(request, 0), 1);
}

/* The program asked for this rounding, so no kernel may skip it. */
static Tensor *converted(Builder *builder, Tensor *tensor, DType dtype, DeviceKind device) {
    Attributes cast = {.dtype = dtype, .rounding = ROUNDING_EXPLICIT};
    tensor = emit_transfer(builder, tensor, device);
    return tensor->layout.dtype == dtype
               ? tensor
               : BUILD(builder, op_primitive(PRIMITIVE_CAST), &cast, tensor);
}

static Tensor *to_copy(Request *request) {
    const Layout *own = &tensor_at(request, 0)->layout;
    return converted(request->builder, tensor_at(request, 0), dtype_at(request, 1, own->dtype),
                     device_at(request, 2, own->device));
}

/* The second argument, as the first would hold it. */
static Tensor *replacement(Request *request, const Layout *target) {
    Argument value = request->arguments[1];
    check_representable(request, value, dtype_widened(target->dtype));
    if (value.kind == ARGUMENT_TENSOR) {
        check_expandable(request, &value.tensor->layout, target);
        value.tensor = converted(request->builder, value.tensor, target->dtype, target->device);
    }
    return operand_as(request->builder, value, target->dtype, target);
}

static Tensor *copy(Request *request) {
    const Layout *target = &tensor_at(request, 0)->layout;
    return copy_like(request->builder, replacement(request, target), target);
}

static Tensor *scalar_tensor(Request *request) {
    Layout point = {dtype_at(request, 1, DTYPE_FLOAT32),
                    .device = device_at(request, 2, DEVICE_CPU)};
    check_representable(request, request->arguments[0], dtype_widened(point.dtype));
    return operand_as(request->builder, request->arguments[0], point.dtype, &point);
}

static Tensor *empty_strided(Request *request) {
    Layout shape = shape_of(request, request->arguments[0]);
    shape.device = device_at(request, 3, DEVICE_CPU);
    return build_constant(request->builder, scalar_int(0), dtype_at(request, 2, DTYPE_FLOAT32),
                          &shape);
}

/* The strides, which may be examples, say only in which order the dimensions lie. */
static Tensor *pin(Request *request) {
    Layout like = tensor_at(request, 0)->layout;
    for (int dim = 0; dim < like.rank; dim++) {
        like.strides[dim] = int_for_dim(request, 1, dim, 0);
    }
    return emit_pin(request->builder, tensor_at(request, 0), &like);
}

/* ---- Slices ---- */

/* The argument at `index` is the dimension. Either a position follows, or a start, an end and a
 * step. */
static Attributes part_of(Request *request, const Layout *whole, int index, bool is_position) {
    int dim = dim_of(request, request->arguments[index], whole->rank);
    if (!supports(request, whole->rank > 0, "a part of a 0-d tensor")) {
        return (Attributes){0};
    }
    if (!is_position) {
        return slice_within(request, whole, dim, &request->arguments[index + 1]);
    }
    Size position = position_within(request, whole, dim, scalar_at(request, index + 1));
    return (Attributes){.dim = dim, .slice = {position, 1, 1}};
}

enum {
    A_SLICE,
    A_POSITION,
};

static Tensor *take_part(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Attributes part = part_of(request, &input->layout, 1, request->definition->which);
    if (request->definition->which == A_POSITION) {
        return view_squeeze(builder, BUILD(builder, &op_slice, &part, input), 1U << part.dim);
    }
    return slice_is_whole(&part, &input->layout) ? input : BUILD(builder, &op_slice, &part, input);
}

/* The value with the dtype and the shape of that part of `whole`. */
static Tensor *fitted(Request *request, Tensor *value, const Layout *whole,
                      const Attributes *part) {
    Layout shape = *whole;
    shape.sizes[part->dim] = part->slice.length;
    if (request->definition->which == A_POSITION && value->layout.rank == whole->rank - 1) {
        value = view_unsqueeze(request->builder, value, part->dim);
    }
    check_expandable(request, &value->layout, &shape);
    return operand_as(request->builder, argument_tensor(value), whole->dtype, &shape);
}

static Tensor *scatter_part(Request *request) {
    Tensor *base = tensor_at(request, 0);
    Attributes part = part_of(request, &base->layout, 2, request->definition->which);
    Tensor *value = fitted(request, tensor_at(request, 1), &base->layout, &part);
    return slice_is_whole(&part, &base->layout)
               ? copy_like(request->builder, value, &base->layout)
               : BUILD(request->builder, &op_slice_scatter, &part, base, value);
}

/* A cat, so that it is one masked load if the tensor is in memory. Both margins are settled. */
static Tensor *pad_along(Builder *builder, Tensor *tensor, int dim, const Size *margins,
                         Scalar value) {
    Tensor *pieces[3];
    int count = 0;
    for (int side = 0; side < 2; side++) {
        Layout shape = tensor->layout;
        shape.sizes[dim] = margins[side];
        if (margins[side] != 0) {
            pieces[count++] = build_constant(builder, value, shape.dtype, &shape);
        }
        if (side == 0) {
            pieces[count++] = tensor;
        }
    }
    return count == 1 ? tensor : build_cat(builder, pieces, count, dim);
}

static Tensor *part_backward(Request *request) {
    Builder *builder = request->builder;
    Tensor *gradient = tensor_at(request, 0);
    Layout whole = shape_of(request, request->arguments[1]);
    whole.dtype = gradient->layout.dtype;
    whole.device = gradient->layout.device;
    Attributes part = part_of(request, &whole, 2, request->definition->which);
    gradient = fitted(request, gradient, &whole, &part);
    if (builder->failed || part.slice.step != 1 || part.slice.length == 0) {
        Tensor *zeros = build_constant(builder, scalar_int(0), whole.dtype, &whole);
        return BUILD(builder, &op_slice_scatter, &part, zeros, gradient);
    }
    Size end = size_add(part.slice.start, part.slice.length);
    Size margins[] = {size_settle(part.slice.start),
                      size_settle(size_sub(whole.sizes[part.dim], end))};
    return pad_along(builder, gradient, part.dim, margins, scalar_int(0));
}

/* A negative margin cuts the tensor. */
static Tensor *pad_dim(Request *request, Tensor *tensor, int dim, const Argument *given) {
    Size margins[2];
    Size cuts[2];
    for (int side = 0; side < 2; side++) {
        Size margin = scalar_to_size(given[side].scalar);
        bool cuts_off = size_holds(margin, RELATION_LT, 0);
        margins[side] = cuts_off ? 0 : size_settle(margin);
        cuts[side] = cuts_off ? size_sub(0, margin) : 0;
    }
    Size length = size_sub(tensor->layout.sizes[dim], size_add(cuts[0], cuts[1]));
    if (!supports(request, size_holds(length, RELATION_GE, 0), "cutting off more than there is")) {
        return tensor;
    }
    if (cuts[0] != 0 || cuts[1] != 0) {
        tensor = view_slice(request->builder, tensor, dim, cuts[0], size_settle(length), 1);
    }
    return pad_along(request->builder, tensor, dim, margins, scalar_at(request, 2));
}

/* It works in the tensor's own order of dimensions, so that channels that are last stay so. */
static Tensor *constant_pad(Request *request) {
    Tensor *input = tensor_at(request, 0);
    Argument margins = request->arguments[1];
    int rank = input->layout.rank;
    check_representable(request, request->arguments[2], dtype_widened(input->layout.dtype));
    if (!supports(request, margins.count % 2 == 0 && margins.count <= 2 * (size_t)rank,
                  "that number of margins")) {
        return input;
    }
    int order[MAX_RANK];
    layout_order((const Layout *[]){&input->layout}, 1, order);
    Tensor *padded = view_permute(request->builder, input, order);
    for (int place = rank - 1; place >= 0 && !request->builder->failed; place--) {
        size_t first = 2 * (size_t)(rank - 1 - order[place]);
        padded =
            first < margins.count ? pad_dim(request, padded, place, &margins.items[first]) : padded;
    }
    return unpermuted(request->builder, padded, order);
}

/* ---- Views that strides alone cannot give here ---- */

static Tensor *flip(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    const Layout *layout = &input->layout;
    DimSet flipped = dims_of(request, request->arguments[1], layout->rank);
    Lookup lookup = lookup_begin(builder, input, layout->rank, layout->sizes);
    for (int dim = 0; dim < layout->rank; dim++) {
        if (flipped >> dim & 1) {
            Tensor *positions = emit_positions(builder, layout, dim, DTYPE_INT64);
            lookup_shift(&lookup, dim, size_sub(layout->sizes[dim], 1));
            lookup_move(&lookup, dim, emit_unary(builder, PRIMITIVE_NEG, positions));
        } else {
            lookup_follow(&lookup, dim, dim, 1);
        }
    }
    return lookup_finish(&lookup);
}

static Tensor *repeat(Request *request) {
    Builder *builder = request->builder;
    Tensor *tensor = tensor_at(request, 0);
    Layout counts = shape_of(request, request->arguments[1]);
    if (!supports(request, counts.rank >= tensor->layout.rank && counts.rank < MAX_RANK,
                  "that number of counts")) {
        return tensor;
    }
    while (tensor->layout.rank < counts.rank && !builder->failed) {
        tensor = view_unsqueeze(builder, tensor, 0);
    }
    for (int dim = 0; dim < counts.rank && !builder->failed; dim++) {
        if (counts.sizes[dim] != 1) {
            Layout joined = tensor->layout;
            joined.sizes[dim] = size_mul(joined.sizes[dim], counts.sizes[dim]);
            tensor = view_unsqueeze(builder, tensor, dim);
            Layout repeated = tensor->layout;
            repeated.sizes[dim] = counts.sizes[dim];
            tensor = view_reshape(builder, emit_broadcast(builder, tensor, &repeated), joined.rank,
                                  joined.sizes);
        }
    }
    return tensor;
}

static Tensor *unfold(Request *request) {
    Tensor *input = tensor_at(request, 0);
    Layout shape = input->layout;
    int dim = dim_of(request, request->arguments[1], shape.rank);
    Size length = scalar_to_size(scalar_at(request, 2));
    Size step = scalar_to_size(scalar_at(request, 3));
    if (!supports(request,
                  shape.rank > 0 && shape.rank < MAX_RANK && size_holds(step, RELATION_GT, 0) &&
                      size_holds(length, RELATION_GE, 0) &&
                      size_holds(length, RELATION_LE, shape.sizes[dim]),
                  "that window")) {
        return input;
    }
    shape.sizes[dim] = size_settle(size_add(size_div(size_sub(shape.sizes[dim], length), step), 1));
    shape.sizes[shape.rank] = size_settle(length);
    Lookup lookup = lookup_begin(request->builder, input, shape.rank + 1, shape.sizes);
    for (int i = 0; i < shape.rank; i++) {
        lookup_follow(&lookup, i, i, i == dim ? step : 1);
    }
    lookup_follow(&lookup, dim, shape.rank, 1);
    return lookup_finish(&lookup);
}

typedef struct {
    int dims[2];
    Size starts[2];
    Layout shape; /* the other dimensions, and then the diagonal */
} Diagonal;

/* The offset and the two dimensions are the arguments from `index` on. */
static Diagonal diagonal_of(Request *request, const Layout *whole, int index) {
    Diagonal diagonal = {.shape.device = whole->device};
    int64_t offset = scalar_fix(scalar_at(request, index)).value.integer;
    Size lengths[2];
    for (int i = 0; i < 2; i++) {
        int64_t start = i ? offset : -offset;
        diagonal.dims[i] = dim_of(request, request->arguments[index + 1 + i], whole->rank);
        diagonal.starts[i] = start > 0 ? start : 0;
        lengths[i] = size_sub(whole->sizes[diagonal.dims[i]], diagonal.starts[i]);
    }
    if (!supports(request, diagonal.dims[0] != diagonal.dims[1], "a diagonal of one dimension")) {
        return diagonal;
    }
    Size length = lengths[size_holds(lengths[1], RELATION_LT, lengths[0])];
    Layout *shape = &diagonal.shape;
    for (int dim = 0; dim < whole->rank; dim++) {
        if (dim != diagonal.dims[0] && dim != diagonal.dims[1]) {
            shape->sizes[shape->rank++] = whole->sizes[dim];
        }
    }
    shape->sizes[shape->rank++] = size_holds(length, RELATION_GT, 0) ? size_settle(length) : 0;
    return diagonal;
}

static Tensor *take_diagonal(Request *request) {
    Tensor *input = tensor_at(request, 0);
    Diagonal diagonal = diagonal_of(request, &input->layout, 1);
    if (request->builder->failed) {
        return input;
    }
    int last = diagonal.shape.rank - 1;
    Lookup lookup = lookup_begin(request->builder, input, last + 1, diagonal.shape.sizes);
    for (int dim = 0, other = 0; dim < input->layout.rank; dim++) {
        bool is_crossed = dim == diagonal.dims[0] || dim == diagonal.dims[1];
        lookup_follow(&lookup, dim, is_crossed ? last : other++, 1);
        lookup_shift(&lookup, dim, is_crossed ? diagonal.starts[dim == diagonal.dims[1]] : 0);
    }
    return lookup_finish(&lookup);
}

static Tensor *scatter_diagonal(Request *request) {
    Builder *builder = request->builder;
    Tensor *base = tensor_at(request, 0);
    const Layout *whole = &base->layout;
    Diagonal diagonal = diagonal_of(request, whole, 2);
    Tensor *value = emit_cast(builder, tensor_at(request, 1), whole->dtype);
    if (!supports(request, same_shape(&value->layout, &diagonal.shape), "that shape of value")) {
        return base;
    }
    Lookup lookup = lookup_begin(builder, value, whole->rank, whole->sizes);
    for (int dim = 0, other = 0; dim < whole->rank; dim++) {
        if (dim != diagonal.dims[0] && dim != diagonal.dims[1]) {
            lookup_follow(&lookup, other++, dim, 1);
        }
    }
    int last = diagonal.shape.rank - 1;
    lookup_follow(&lookup, last, diagonal.dims[0], 1);
    lookup_shift(&lookup, last, -diagonal.starts[0]);
    Tensor *row = emit_positions(builder, whole, diagonal.dims[0], DTYPE_INT64);
    Tensor *column = emit_positions(builder, whole, diagonal.dims[1], DTYPE_INT64);
    Tensor *offset = number_like(builder, scalar_int(diagonal.starts[1] - diagonal.starts[0]), row);
    lookup_require(&lookup, FORMULA(builder, "row, column, offset -> column - row == offset", row,
                                    column, offset));
    return emit_where(builder, lookup.mask, lookup_finish(&lookup), base);
}

#define CREATED ", *, dtype? dtype=None, device? device=None"
#define SLICE "int dim=0, int? start=None, int? end=None, int step=1"
#define POSITION "int dim, int index"
#define DIAGONAL "int offset=0, int dim1=0, int dim2=1"

static const Definition definitions[] = {
    {"clone", ATEN, "Tensor input, *, str? memory_format=None", .tensor = clone},
    {"_to_copy", ATEN, "Tensor input" CREATED, .tensor = to_copy},
    {"copy", ATEN, "Tensor input, Operand src, bool non_blocking=False", .tensor = copy},
    {"fill", ATEN, "Tensor input, Operand value", .tensor = copy},
    {"scalar_tensor", ATEN, "Number value" CREATED, .tensor = scalar_tensor},
    {"empty_strided", ATEN, "ints size, any stride" CREATED, .tensor = empty_strided},
    {"empty_permuted", ATEN, "ints size, any physical_layout" CREATED, .tensor = empty_strided},
    {"copy_strided", ATEN, "Tensor input, ints stride", .tensor = pin},
    {"slice", ATEN | ALIASES, "Tensor input, " SLICE, .tensor = take_part, .which = A_SLICE},
    {"select", ATEN | ALIASES, "Tensor input, " POSITION, .tensor = take_part, .which = A_POSITION},
    {"slice_scatter", ATEN, "Tensor input, Tensor src, " SLICE, .tensor = scatter_part,
     .which = A_SLICE},
    {"select_scatter", ATEN, "Tensor input, Tensor src, " POSITION, .tensor = scatter_part,
     .which = A_POSITION},
    {"slice_backward", ATEN, "Tensor grad, ints input_sizes, " SLICE, .tensor = part_backward,
     .which = A_SLICE},
    {"select_backward", ATEN, "Tensor grad, ints input_sizes, " POSITION, .tensor = part_backward,
     .which = A_POSITION},
    {"constant_pad_nd", ATEN, "Tensor input, ints pad, float value=0", .tensor = constant_pad},
    {"flip", ATEN, "Tensor input, ints dims", .tensor = flip},
    {"repeat", ATEN, "Tensor input, ints repeats", .tensor = repeat},
    {"unfold", ATEN, "Tensor input, int dimension, int size, int step", .tensor = unfold},
    {"diagonal", ATEN, "Tensor input, " DIAGONAL, .tensor = take_diagonal},
    {"diagonal_scatter", ATEN, "Tensor input, Tensor src, " DIAGONAL, .tensor = scatter_diagonal},
};

const Section aten_movement = SECTION("Movement", definitions);
