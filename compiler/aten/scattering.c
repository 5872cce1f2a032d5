/* Operators that write where an index says.
 *
 * Each comes down to sending lines of values along one dimension of a base. Values that meet are
 * combined in their own order, and in an assignment the last of them wins. */
#include "compiler/aten/subscript.h"
#include "compiler/functions/selection.h"
#include "compiler/ops/library.h"
#include "compiler/ops/lookup.h"

typedef struct {
    bool assigns;
    Reduction reduction;
    bool averages;
    bool drops_base; /* where any value arrives */
} Combination;

static const Combination assignment = {.assigns = true};
static const Combination addition = {.reduction = REDUCTION_SUM};

/* The values have the base's dtype, and its sizes apart from `dim`. The index has their rank, and
 * broadcasts to them. */
typedef struct {
    Builder *builder;
    Tensor *base;
    int dim;
    Tensor *index;
    Tensor *values;
} Sending;

static Tensor *reduce_by_index(const Sending *sending, Reduction reduction, Tensor *values) {
    Builder *builder = sending->builder;
    Attributes attributes = {
        .dim = sending->dim, .rank = values->layout.rank, .reduction = reduction};
    for (int dim = 0; dim < attributes.rank; dim++) {
        attributes.sizes[dim] = (dim == sending->dim ? sending->base : values)->layout.sizes[dim];
    }
    Tensor *index = emit_broadcast(builder, sending->index, &values->layout);
    return BUILD(builder, &op_scatter, &attributes, values, index);
}

/* The shape of the index, with a place for each value along `dim`. */
static Layout index_lines(const Sending *sending) {
    Layout lines = sending->index->layout;
    lines.sizes[sending->dim] = sending->values->layout.sizes[sending->dim];
    return lines;
}

/* For each place, the position of the last value that goes there, or a negative number. */
static Tensor *last_arrivals(const Sending *sending) {
    Layout lines = index_lines(sending);
    Tensor *positions = emit_positions(sending->builder, &lines, sending->dim, DTYPE_INT64);
    return reduce_by_index(sending, REDUCTION_MAX,
                           emit_broadcast(sending->builder, positions, &lines));
}

/* One value for each line needs no search, and fuses. */
static Tensor *assign(const Sending *sending) {
    Builder *builder = sending->builder;
    const Layout *whole = &sending->base->layout;
    if (sending->values->layout.sizes[sending->dim] == 1) {
        Tensor *index = emit_checked_index(builder, sending->index, whole->sizes[sending->dim]);
        Tensor *positions = emit_positions(builder, whole, sending->dim, DTYPE_INT64);
        return emit_where(builder, emit_binary(builder, PRIMITIVE_EQ, positions, index),
                          sending->values, sending->base);
    }
    Tensor *arrivals = last_arrivals(sending);
    Lookup lookup = lookup_begin(builder, sending->values, whole->rank, whole->sizes);
    for (int dim = 0; dim < whole->rank; dim++) {
        lookup_follow(&lookup, dim, dim, dim != sending->dim);
    }
    lookup_move(&lookup, sending->dim, arrivals);
    lookup_require(&lookup, FORMULA(builder, "last -> last >= 0", arrivals));
    return emit_where(builder, lookup.mask, lookup_finish(&lookup), sending->base);
}

static Tensor *count_arrivals(const Sending *sending, DType dtype) {
    Layout lines = index_lines(sending);
    Tensor *ones = build_constant(sending->builder, scalar_int(1), DTYPE_INT64, &lines);
    return emit_cast(sending->builder, reduce_by_index(sending, REDUCTION_SUM, ones), dtype);
}

static Tensor *combine(const Sending *sending, Combination how) {
    Builder *builder = sending->builder;
    DType dtype = sending->base->layout.dtype;
    Reduction reduction =
        dtype == DTYPE_BOOL ? reduction_info[how.reduction].on_bools : how.reduction;
    Tensor *base = emit_widen(builder, sending->base);
    Tensor *result = reduce_by_index(sending, reduction, emit_widen(builder, sending->values));
    Tensor *counts =
        count_arrivals(sending, dtype_is_floating(dtype) ? base->layout.dtype : DTYPE_INT64);
    if (how.drops_base) {
        result = emit_where(builder, FORMULA(builder, "n -> n > 0", counts), result, base);
    } else {
        result = emit_binary(builder, reduction_info[reduction].combiner, base, result);
        counts = FORMULA(builder, "n -> n + 1", counts);
    }
    if (how.averages) {
        result = FORMULA(builder, "total, n -> total / maximum(n, 1)", result, counts);
    }
    return emit_cast(builder, result, dtype);
}

static Tensor *send(Request *request, Sending sending, Combination how) {
    const Layout *whole = &sending.base->layout;
    bool is_floating = dtype_is_floating(whole->dtype);
    if (!supports(request, is_floating || !how.averages, "a mean of integers") ||
        layout_is_empty(&sending.values->layout) ||
        !supports(request, !layout_is_empty(whole), "a scatter into nothing")) {
        return sending.base;
    }
    return how.assigns ? assign(&sending) : combine(&sending, how);
}

/* ---- scatter and its kin ---- */

static Combination combination_named(Request *request, Argument name) {
    static const struct {
        const char *name;
        Combination how;
    } known[] = {
        {"sum", {.reduction = REDUCTION_SUM}},
        {"add", {.reduction = REDUCTION_SUM}},
        {"prod", {.reduction = REDUCTION_PROD}},
        {"multiply", {.reduction = REDUCTION_PROD}},
        {"amax", {.reduction = REDUCTION_MAX}},
        {"amin", {.reduction = REDUCTION_MIN}},
        {"mean", {.reduction = REDUCTION_SUM, .averages = true}},
    };
    for (size_t i = 0; name.kind == ARGUMENT_STRING && i < COUNT(known); i++) {
        if (string_equal(name.string, known[i].name)) {
            return known[i].how;
        }
    }
    supports(request, name.kind == ARGUMENT_NONE, "that reduction");
    return assignment;
}

/* The corner of the tensor with these sizes, apart from the dimension `kept`. */
static Tensor *corner(Request *request, Tensor *tensor, const Layout *shape, int kept) {
    for (int dim = 0; dim < shape->rank && !request->builder->failed; dim++) {
        Size own = tensor->layout.sizes[dim];
        if (dim != kept && !size_holds(shape->sizes[dim], RELATION_EQ, own) &&
            supports(request, size_holds(shape->sizes[dim], RELATION_LT, own),
                     "so large an index")) {
            tensor = view_slice(request->builder, tensor, dim, 0, shape->sizes[dim], 1);
        }
    }
    return tensor;
}

/* The tensor, with `value` in the corner that it fills from the dimension `dim` on. */
static Tensor *with_corner(Builder *builder, Tensor *tensor, Tensor *value, int dim) {
    if (builder->failed || dim == tensor->layout.rank) {
        return value;
    }
    Attributes slice = {.dim = dim, .slice = {0, value->layout.sizes[dim], 1}};
    if (size_known_equal(slice.slice.length, tensor->layout.sizes[dim])) {
        return with_corner(builder, tensor, value, dim + 1);
    }
    value = with_corner(builder, BUILD(builder, &op_slice, &slice, tensor), value, dim + 1);
    return BUILD(builder, &op_slice_scatter, &slice, tensor, value);
}

static Tensor *scatter_as(Request *request, Combination how) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Tensor *base = at_least_1d(builder, input);
    int dim = dim_of(request, request->arguments[1], base->layout.rank);
    Tensor *index = at_least_1d(builder, index_at(request, 2, base));
    Argument source = request->arguments[3];
    bool is_tensor = source.kind == ARGUMENT_TENSOR;
    source.tensor = is_tensor ? at_least_1d(builder, source.tensor) : source.tensor;
    int rank = base->layout.rank;
    if (layout_is_empty(&index->layout) ||
        !supports(request,
                  index->layout.rank == rank && (!is_tensor || source.tensor->layout.rank == rank),
                  "an index of another rank")) {
        return input;
    }
    source.tensor = is_tensor ? corner(request, source.tensor, &index->layout, -1) : source.tensor;
    Tensor *values = operand_as(builder, source, base->layout.dtype, &index->layout);
    Tensor *reached = corner(request, base, &index->layout, dim);
    Tensor *result = send(request, (Sending){builder, reached, dim, index, values}, how);
    return with_rank_of(builder, with_corner(builder, base, result, 0), input);
}

static Tensor *scatter(Request *request) {
    Combination how = combination_named(request, request->arguments[4]);
    how.drops_base = is_given(request, 5) && !flag_at(request, 5);
    return scatter_as(request, how);
}

static Tensor *scatter_add(Request *request) {
    return scatter_as(request, addition);
}

/* ---- Whole slices ---- */

static Tensor *send_slices(Request *request, Tensor *values, Combination how) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Tensor *base = at_least_1d(builder, input);
    int dim = dim_of(request, request->arguments[1], base->layout.rank);
    Tensor *index = line_along(builder, index_at(request, 2, base), base->layout.rank, dim);
    Layout shape = base->layout;
    shape.sizes[dim] = index->layout.sizes[dim];
    values = at_least_1d(builder, emit_cast(builder, values, shape.dtype));
    supports(request, same_shape(&values->layout, &shape), "that shape of source");
    return with_rank_of(builder, send(request, (Sending){builder, base, dim, index, values}, how),
                        input);
}

static Tensor *index_add(Request *request) {
    Builder *builder = request->builder;
    Tensor *values = tensor_at(request, 3);
    if (!is_constant(request->arguments[4], 1) &&
        supports(request, values->layout.dtype != DTYPE_BOOL, "scaling bools")) {
        Tensor *alpha = setting_at(request, 4, values);
        values = emit_binary(builder, PRIMITIVE_MUL, emit_widen(builder, values), alpha);
    }
    return send_slices(request, values, addition);
}

static Tensor *index_copy(Request *request) {
    return send_slices(request, tensor_at(request, 3), assignment);
}

static Tensor *index_reduce(Request *request) {
    Combination how = combination_named(request, request->arguments[4]);
    how.drops_base = !flag_at(request, 5);
    return send_slices(request, tensor_at(request, 3), how);
}

/* ---- index_put ---- */

/* x[mask] = value, with one value for all. NULL if the call is not that. */
static Tensor *put_by_mask(Request *request) {
    Builder *builder = request->builder;
    Tensor *base = tensor_at(request, 0);
    Argument list = request->arguments[1];
    Tensor *value = tensor_at(request, 2);
    Tensor *mask =
        argument_is_sequence(list) && list.count == 1 && list.items[0].kind == ARGUMENT_TENSOR
            ? list.items[0].tensor
            : NULL;
    if (!mask || mask->layout.dtype != DTYPE_BOOL || mask->layout.rank > base->layout.rank ||
        layout_count(&value->layout) != 1 || flag_at(request, 3)) {
        return NULL;
    }
    Layout leading = base->layout;
    leading.rank = mask->layout.rank;
    supports(request, same_shape(&mask->layout, &leading), "that shape of mask");
    while (mask->layout.rank < base->layout.rank && !builder->failed) {
        mask = view_unsqueeze(builder, mask, mask->layout.rank);
    }
    value = emit_cast(builder, view_reshape(builder, value, 0, NULL), base->layout.dtype);
    return emit_where(builder, mask, value, base);
}

/* One index into all the indexed dimensions, taken as one. */
static Tensor *joined_index(Builder *builder, const Indices *indices, const Layout *whole) {
    Tensor *joined = NULL;
    for (int i = 0; i < indices->count; i++) {
        Size size = whole->sizes[indices->dims[i]];
        Tensor *index = indices->indices[i];
        index = indices->count > 1 ? emit_checked_index(builder, index, size) : index;
        Tensor *extent = number_like(builder, scalar_from_size(size), index);
        joined = joined ? FORMULA(builder, "outer, n, i -> outer * n + i", joined, extent, index)
                        : index;
    }
    return emit_broadcast(builder, joined, &indices->index_shape);
}

/* The tensor with `count` dimensions, from `first` on, made into one. */
static Tensor *joined_dims(Builder *builder, Tensor *tensor, int first, int count) {
    const Layout *layout = &tensor->layout;
    Size sizes[MAX_RANK];
    int rank = layout->rank - count + 1;
    for (int dim = 0; dim < rank; dim++) {
        sizes[dim] = dim == first ? reduced_count(layout, ((1U << count) - 1) << first)
                                  : layout->sizes[dim < first ? dim : dim + count - 1];
    }
    return view_reshape(builder, tensor, rank, sizes);
}

static Tensor *index_put(Request *request) {
    Builder *builder = request->builder;
    Tensor *base = tensor_at(request, 0);
    Tensor *by_mask = put_by_mask(request);
    if (by_mask) {
        return by_mask;
    }
    Indices indices = indices_read(request, 1, &base->layout);
    check_expandable(request, &tensor_at(request, 2)->layout, &indices.shape);
    Tensor *values = operand_as(builder, request->arguments[2], base->layout.dtype, &indices.shape);
    if (builder->failed) {
        return base;
    }
    int order[MAX_RANK];
    for (int dim = 0, other = 0, indexed = 0; dim < base->layout.rank; dim++) {
        if (indices_cover(&indices, dim)) {
            order[indices.first + indexed++] = dim;
        } else {
            order[other < indices.first ? other : other + indices.count] = dim;
            other++;
        }
    }
    Tensor *turned = view_permute(builder, base, order);
    Sending sending = {builder, .dim = indices.first};
    sending.base = joined_dims(builder, turned, indices.first, indices.count);
    sending.values = joined_dims(builder, values, indices.first, indices.index_shape.rank);
    sending.index = line_along(builder, joined_index(builder, &indices, &base->layout),
                               sending.base->layout.rank, indices.first);
    Tensor *result = send(request, sending, flag_at(request, 3) ? addition : assignment);
    return unpermuted(
        builder, view_reshape(builder, result, turned->layout.rank, turned->layout.sizes), order);
}

/* ---- Others ---- */

static Tensor *as_strided_scatter(Request *request) {
    Builder *builder = request->builder;
    Layout view;
    Tensor *memory = strided_view_of(request, 2, &view);
    Tensor *values = emit_cast(builder, tensor_at(request, 1), memory->layout.dtype);
    if (!supports(request, same_shape(&values->layout, &view), "that shape of source")) {
        return memory;
    }
    Tensor *places = build_constant(builder, scalar_from_size(view.offset), DTYPE_INT64, &view);
    for (int dim = 0; dim < view.rank; dim++) {
        Tensor *positions = emit_positions(builder, &view, dim, DTYPE_INT64);
        Tensor *stride = number_like(builder, scalar_from_size(view.strides[dim]), places);
        places = FORMULA(builder, "at, i, stride -> at + i * stride", places, positions, stride);
    }
    Sending sending = {builder, memory, .index = line_along(builder, places, 1, 0)};
    sending.values = line_along(builder, values, 1, 0);
    Tensor *result = send(request, sending, assignment);

    const Layout *whole = &tensor_at(request, 0)->layout;
    int order[MAX_RANK];
    Size sizes[MAX_RANK];
    layout_order(&whole, 1, order);
    for (int dim = 0; dim < whole->rank; dim++) {
        sizes[dim] = whole->sizes[order[dim]];
    }
    return unpermuted(builder, view_reshape(builder, result, whole->rank, sizes), order);
}

static Tensor *embedding_backward(Request *request) {
    Builder *builder = request->builder;
    Tensor *gradient = tensor_at(request, 0);
    Tensor *index = line_along(builder, index_at(request, 1, gradient), 2, 0);
    const Layout *given = &gradient->layout;
    Size width = given->rank ? given->sizes[given->rank - 1] : 0;
    Layout rows = {.device = given->device, .rank = 2, .sizes = {index->layout.sizes[0], width}};
    Layout table = rows;
    table.sizes[0] =
        shape_of(request, argument_items(ARGUMENT_TUPLE, &request->arguments[2], 1)).sizes[0];
    check_dtype(request, given->dtype, TAKES_FLOAT);
    if (!supports(request,
                  !layout_is_empty(&rows) && !layout_is_empty(&table) &&
                      size_holds(layout_count(&rows), RELATION_EQ, layout_count(given)),
                  "that shape of gradient")) {
        return gradient;
    }
    Tensor *values = emit_widen(builder, view_reshape(builder, gradient, 2, rows.sizes));
    if (!is_constant(request->arguments[3], -1)) {
        Tensor *is_padding = emit_with_scalar(builder, PRIMITIVE_EQ, index, scalar_at(request, 3));
        values = FORMULA(builder, "x, is_padding -> where(is_padding, 0, x)", values, is_padding);
    }
    Tensor *zeros = build_constant(builder, scalar_int(0), given->dtype, &table);
    Sending sending = {builder, zeros, 0, index, values};
    Tensor *totals = reduce_by_index(&sending, REDUCTION_SUM, values);
    if (flag_at(request, 4)) {
        Tensor *counts = count_arrivals(&sending, totals->layout.dtype);
        totals = FORMULA(builder, "total, n -> total / maximum(n, 1)", totals, counts);
    }
    return emit_cast(builder, totals, given->dtype);
}

#define ALONG "Tensor input, int dim, Tensor index, "
#define REDUCING ALONG "Tensor src, str reduce, *, bool include_self=True"
#define PUT "Tensor input, any indices, Tensor values, bool accumulate=False"

static const Definition definitions[] = {
    {"scatter", ATEN, ALONG "Operand src, *, str? reduce=None", .tensor = scatter},
    {"scatter_reduce", ATEN, REDUCING, .tensor = scatter},
    {"scatter_add", ATEN, ALONG "Tensor src", .tensor = scatter_add},
    {"index_add", ATEN, ALONG "Tensor source, *, Number alpha=1", .tensor = index_add},
    {"index_copy", ATEN, ALONG "Tensor source", .tensor = index_copy},
    {"index_reduce", ATEN, REDUCING, .tensor = index_reduce},
    {"index_put", ATEN, PUT, .tensor = index_put},
    {"_unsafe_index_put", ATEN, PUT, .tensor = index_put},
    {"as_strided_scatter", ATEN, "Tensor input, Tensor src, " STRIDED_VIEW,
     .tensor = as_strided_scatter},
    {"embedding_dense_backward", ATEN,
     "Tensor grad, Tensor indices, int num_weights, int padding_idx, bool scale_grad_by_freq",
     .tensor = embedding_backward},
};

const Section aten_scattering = SECTION("Scattering", definitions);
