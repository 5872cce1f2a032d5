#include "compiler/functions/operands.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "compiler/ops/library.h"

const char *shape_text(Request *request, const Layout *layout) {
    Text text = {0};
    layout_print_shape(layout, &text);
    const char *copy = arena_string(request->arena, text_string(&text));
    text_free(&text);
    return copy;
}

/* ---- Types ---- */

/* The shortest dtype of the family that is longer than `size`. */
static DType next_longer(DTypeFamily family, size_t size) {
    int best = -1;
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        bool fits = dtype_info[dtype].family == family && dtype_size(dtype) > size;
        best = fits && (best < 0 || dtype_size(dtype) < dtype_size(best)) ? dtype : best;
    }
    return best;
}

/* The higher kind wins, and then the longer dtype. Two of one length, such as int8 and uint8 or the
 * half types, meet in a longer one that holds both. */
DType promote_dtypes(DType a, DType b) {
    if (a == b) {
        return a;
    }
    if (dtype_kind(a) != dtype_kind(b)) {
        return dtype_kind(a) > dtype_kind(b) ? a : b;
    }
    if (dtype_size(a) != dtype_size(b)) {
        return dtype_size(a) > dtype_size(b) ? a : b;
    }
    return next_longer(dtype_is_floating(a) ? FAMILY_FLOATING : FAMILY_SIGNED, dtype_size(a));
}

DType floating_dtype(DType dtype) {
    return dtype_is_floating(dtype) ? dtype : DTYPE_FLOAT32;
}

void check_dtype(Request *request, DType dtype, unsigned takes) {
    static const unsigned kinds[] = {TAKES_BOOL, TAKES_INTEGER, TAKES_FLOAT};
    if (!(takes & kinds[dtype_kind(dtype)])) {
        builder_fail(request->builder, "NotImplementedError", "%s is not implemented for %s",
                     request->definition->name, dtype_name(dtype));
    }
}

void check_same_dtype(Request *request, const Layout *a, const Layout *b) {
    if (a->dtype != b->dtype) {
        REFUSE(request, "%s expected its operands to have the same dtype, but got %s and %s",
               request->definition->name, dtype_name(a->dtype), dtype_name(b->dtype));
    }
}

void check_same_device(Request *request, const Layout *a, const Layout *b) {
    if (a->device != b->device) {
        REFUSE(request,
               "Expected all tensors to be on the same device, but found at least two devices, %s "
               "and %s",
               device_kind_name(a->device), device_kind_name(b->device));
    }
}

static bool is_within(Scalar value, Scalar least, Scalar most) {
    return scalar_holds(value, RELATION_GE, least) && scalar_holds(value, RELATION_LE, most);
}

static bool is_representable(Scalar value, DType dtype) {
    switch (dtype) {
    case DTYPE_UINT8:
        /* PyTorch lets a negative integer wrap. */
        return is_within(value, scalar_int(value.kind == SCALAR_FLOAT ? 0 : -UINT8_MAX),
                         scalar_int(UINT8_MAX));
    case DTYPE_INT8:
    case DTYPE_INT16:
    case DTYPE_INT32:
        return is_within(value, scalar_int(dtype_least_integer(dtype)),
                         scalar_int(dtype_info[dtype].greatest.integer));
    case DTYPE_INT64:
        return value.kind != SCALAR_FLOAT ||
               is_within(value, scalar_float(-0x1p63), scalar_float(0x1p63));
    case DTYPE_FLOAT16:
        return is_within(value, scalar_float(-65504), scalar_float(65504)) ||
               !isfinite(scalar_real(scalar_fix(value)));
    case DTYPE_BFLOAT16:
    case DTYPE_FLOAT32:
        /* Too unlikely to be worth a guard. */
        return fabs(scalar_real(value)) <= FLT_MAX || !isfinite(scalar_real(value));
    case DTYPE_BOOL:
    case DTYPE_FLOAT64:
        return true;
    }
    UNREACHABLE();
}

void check_representable(Request *request, Argument value, DType dtype) {
    if (value.kind == ARGUMENT_SCALAR && !is_representable(value.scalar, dtype)) {
        REFUSE(request, "value %g cannot be converted to type %s without overflow",
               scalar_real(value.scalar), dtype_name(dtype));
    }
}

void check_bound(Request *request, Argument bound, DType dtype) {
    check_representable(request, bound, dtype);
    if (bound.kind == ARGUMENT_SCALAR && dtype == DTYPE_UINT8 &&
        scalar_holds(bound.scalar, RELATION_LT, scalar_int(0))) {
        REFUSE(request, "a bound for uint8 must not be negative");
    }
}

/* ---- Shapes ---- */

static bool same_size(Size a, Size b) {
    return a == b || size_holds(a, RELATION_EQ, b);
}

bool same_shape(const Layout *a, const Layout *b) {
    bool same = a->rank == b->rank;
    for (int dim = 0; same && dim < a->rank; dim++) {
        same = same_size(a->sizes[dim], b->sizes[dim]);
    }
    return same;
}

void check_expandable(Request *request, const Layout *from, const Layout *to) {
    int added = to->rank - from->rank;
    bool fits = added >= 0;
    for (int dim = 0; fits && dim < from->rank; dim++) {
        fits = from->sizes[dim] == 1 || same_size(from->sizes[dim], to->sizes[dim + added]);
    }
    if (!fits) {
        REFUSE(request, "%s cannot broadcast the shape %s to %s", request->builder->origin.name,
               shape_text(request, from), shape_text(request, to));
    }
}

static Size size_from_end(const Layout *layout, int distance) {
    return distance <= layout->rank ? layout->sizes[layout->rank - distance] : 1;
}

void broadcast_with(Request *request, Layout *shape, const Layout *other) {
    Layout before = *shape;
    shape->rank = other->rank > before.rank ? other->rank : before.rank;
    for (int dim = shape->rank - 1; dim >= 0; dim--) {
        Size a = size_from_end(&before, shape->rank - dim);
        Size b = size_from_end(other, shape->rank - dim);
        if (a != 1 && b != 1 && !same_size(a, b)) {
            REFUSE(request,
                   "The size of tensor a (%" PRId64 ") must match the size of tensor b (%" PRId64
                   ") at non-singleton dimension %d: the shapes are %s and %s",
                   size_hint(a), size_hint(b), dim, shape_text(request, &before),
                   shape_text(request, other));
        }
        shape->sizes[dim] = a == 1 ? b : a;
    }
}

Layout shape_of(Request *request, Argument sizes) {
    if (sizes.count > MAX_RANK) {
        REFUSE(request, "a tensor may have at most %d dimensions", MAX_RANK);
        return (Layout){0};
    }
    Layout shape = {.rank = (int)sizes.count};
    double count = 1;
    for (int dim = 0; dim < shape.rank; dim++) {
        Size size = scalar_to_size(sizes.items[dim].scalar);
        if (size_holds(size, RELATION_LT, 0)) {
            REFUSE(request, "Trying to create tensor with negative dimension %" PRId64,
                   size_hint(size));
            return (Layout){0};
        }
        shape.sizes[dim] = size_settle(size);
        count *= fmax(1, (double)size_hint(size));
    }
    if (count >= 0x1p62) {
        REFUSE(request, "the shape %s has too many elements", shape_text(request, &shape));
        return (Layout){0};
    }
    return shape;
}

int dim_of(Request *request, Argument dim, int rank) {
    int64_t value = scalar_fix(dim.scalar).value.integer;
    int limit = rank > 0 ? rank : 1;
    if (value < -limit || value >= limit) {
        builder_fail(request->builder, "IndexError",
                     "Dimension out of range (expected to be in range of [%d, %d], but got %" PRId64
                     ")",
                     -limit, limit - 1, value);
        return 0;
    }
    return (int)(value < 0 ? value + limit : value);
}

DimSet dims_of(Request *request, Argument dims, int rank) {
    DimSet set = 0;
    for (size_t i = 0; i < dims.count; i++) {
        int dim = dim_of(request, dims.items[i], rank);
        if (set >> dim & 1) {
            REFUSE(request, "dim %d appears multiple times in the list of dims", dim);
        }
        set |= 1U << dim;
    }
    return rank > 0 ? set : 0;
}

bool is_index_dtype(DType dtype) {
    return dtype == DTYPE_INT32 || dtype == DTYPE_INT64;
}

DType position_dtype(Size extent) {
    return size_holds(extent, RELATION_LT, INT32_MAX) ? DTYPE_INT32 : DTYPE_INT64;
}

/* ---- Operands ---- */

/* Python numbers have the least say in the dtype, then 0-d tensors, and then the rest: one of less
 * weight counts only if it is of a higher kind. */
static DType common_dtype(const Argument *operands, int count) {
    enum {
        NUMBERS,
        ZERO_DIMENSIONAL,
        DIMENSIONED,
        WEIGHTS
    };
    DType dtypes[WEIGHTS] = {DTYPE_BOOL, DTYPE_BOOL, DTYPE_BOOL};
    for (const Argument *operand = operands; operand < operands + count; operand++) {
        if (argument_is_number(*operand)) {
            dtypes[NUMBERS] = promote_dtypes(dtypes[NUMBERS], default_dtype(number_kind(*operand)));
        } else if (operand->kind == ARGUMENT_TENSOR) {
            const Layout *layout = &operand->tensor->layout;
            int weight = layout->rank > 0 ? DIMENSIONED : ZERO_DIMENSIONAL;
            dtypes[weight] = promote_dtypes(dtypes[weight], layout->dtype);
        }
    }
    DType dtype = dtypes[DIMENSIONED];
    for (int weight = ZERO_DIMENSIONAL; weight >= NUMBERS; weight--) {
        dtype = dtype_kind(dtypes[weight]) > dtype_kind(dtype) ? dtypes[weight] : dtype;
    }
    return dtype;
}

/* A 0-d CPU tensor goes with tensors on any device, and a number goes anywhere. */
static DeviceKind common_device(Request *request, const Argument *operands, int count) {
    const Layout *deciding = NULL;
    const Tensor *fallback = NULL;
    for (const Argument *operand = operands; operand < operands + count; operand++) {
        const Tensor *tensor = operand->kind == ARGUMENT_TENSOR ? operand->tensor : NULL;
        if (!tensor) {
            continue;
        }
        if (tensor->is_number ||
            (tensor->layout.rank == 0 && tensor->layout.device == DEVICE_CPU)) {
            fallback = fallback && tensor->is_number ? fallback : tensor;
        } else if (deciding) {
            check_same_device(request, deciding, &tensor->layout);
        } else {
            deciding = &tensor->layout;
        }
    }
    if (deciding) {
        return deciding->device;
    }
    return fallback ? fallback->layout.device : request->builder->default_device;
}

Layout common_layout(Request *request, const Argument *operands, int count) {
    Layout layout = {
        .dtype = common_dtype(operands, count),
        .device = common_device(request, operands, count),
    };
    for (int i = 0; i < count; i++) {
        if (operands[i].kind == ARGUMENT_TENSOR) {
            broadcast_with(request, &layout, &operands[i].tensor->layout);
        }
    }
    return layout;
}

Tensor *operand_as(Builder *builder, Argument operand, DType dtype, const Layout *like) {
    if (builder->failed) {
        return builder->placeholder;
    }
    if (operand.kind == ARGUMENT_SCALAR) {
        return build_constant(builder, operand.scalar, dtype, like);
    }
    Tensor *moved = emit_transfer(builder, operand.tensor, like->device);
    return emit_broadcast(builder, emit_cast(builder, moved, dtype), like);
}

Tensor *setting_at(Request *request, int index, const Tensor *like) {
    DType dtype = dtype_widened(like->layout.dtype);
    return operand_as(request->builder, request->arguments[index], dtype, &like->layout);
}

Tensor *with_strides_of(Builder *builder, Tensor *tensor, const Layout *like) {
    if (builder->failed) {
        return tensor;
    }
    int order[MAX_RANK];
    Layout wanted = tensor->layout;
    layout_order(&like, 1, order);
    layout_make_dense(&wanted, order);
    return layout_same_strides(&tensor->layout, &wanted) ? tensor
                                                         : copy_like(builder, tensor, like);
}

Tensor *with_contiguous_strides(Builder *builder, Tensor *tensor) {
    return layout_is_contiguous(&tensor->layout) ? tensor : copy_contiguous(builder, tensor);
}

Tensor *with_channels_last(Builder *builder, Tensor *tensor) {
    if (builder->failed) {
        return tensor;
    }
    Layout wanted = tensor->layout;
    layout_make_channels_last(&wanted);
    return with_strides_of(builder, tensor, &wanted);
}

Tensor *at_least_1d(Builder *builder, Tensor *tensor) {
    return tensor->layout.rank == 0 ? view_unsqueeze(builder, tensor, 0) : tensor;
}

Tensor *with_rank_of(Builder *builder, Tensor *tensor, const Tensor *original) {
    return original->layout.rank == 0 ? view_reshape(builder, tensor, 0, NULL) : tensor;
}
