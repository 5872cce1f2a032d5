/* x[...], to read and to assign. Ints, slices, None and `...` take a view; integer tensors then
 * gather from it. */
#include "compiler/functions/in_place.h"
#include "compiler/functions/literal.h"
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/functions/selection.h"
#include "compiler/functions/slices.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/formula.h"
#include "compiler/ops/library.h"

typedef struct {
    Request *request;
    Tensor *view;
    bool assigns;
    bool copies; /* an index is of a kind that makes eager PyTorch copy */
    int dim;     /* of `view`, which the next index applies to */

    int tensor_count;
    Argument tensors[MAX_RANK];
    int tensor_dims[MAX_RANK];
} Subscript;

#define BAD_INDEX(subscript, ...)                                                                  \
    builder_fail((subscript)->request->builder, "IndexError", __VA_ARGS__)

static void take_position(Subscript *subscript, Scalar index) {
    Builder *builder = subscript->request->builder;
    int dim = subscript->dim;
    Size position = position_within(subscript->request, &subscript->view->layout, dim, index);
    Tensor *slice = view_slice(builder, subscript->view, dim, position, 1, 1);
    subscript->view = view_squeeze(builder, slice, 1U << dim);
}

static void take_slice(Subscript *subscript, const Argument *parts) {
    const Layout *whole = &subscript->view->layout;
    Attributes slice = slice_within(subscript->request, whole, subscript->dim++, parts);
    if (!slice_is_whole(&slice, whole)) {
        subscript->view = BUILD(subscript->request->builder, &op_slice, &slice, subscript->view);
    }
}

static void take_tensor(Subscript *subscript, Tensor *index) {
    Request *request = subscript->request;
    if (index->layout.dtype == DTYPE_BOOL || index->layout.dtype == DTYPE_UINT8) {
        builder_fail(request->builder, "NotImplementedError",
                     "indexing with a bool mask is not supported; use where or masked_fill");
    } else if (dtype_is_floating(index->layout.dtype) ||
               (index->layout.rank > 0 && !is_index_dtype(index->layout.dtype))) {
        BAD_INDEX(subscript, "tensors used as indices must be int32 or int64, not %s",
                  dtype_name(index->layout.dtype));
    } else if (index->layout.rank == 0 && !request->builder->tracing) {
        take_position(subscript, read_item(request, index, NULL));
    } else if (index->layout.rank == 0 &&
               (subscript->assigns || request->builder->reads_positions)) {
        builder_fail(request->builder, ERROR_NEEDS_ITEM,
                     "a tensor's value as the position of a view");
    } else {
        subscript->copies |= index->layout.rank > 0;
        subscript->tensors[subscript->tensor_count] = argument_tensor(index);
        subscript->tensor_dims[subscript->tensor_count++] = subscript->dim++;
    }
}

static bool adds_dimension(Argument index) {
    return index.kind == ARGUMENT_NONE ||
           (index.kind == ARGUMENT_SCALAR && index.scalar.kind == SCALAR_BOOL);
}

/* A bool is a mask over a new dimension of size 1. Reading gathers that, as any mask would. */
static void take_bool(Subscript *subscript, bool keeps) {
    Builder *builder = subscript->request->builder;
    subscript->view = view_unsqueeze(builder, subscript->view, subscript->dim);
    if (subscript->assigns || builder->failed) {
        subscript->view = view_slice(builder, subscript->view, subscript->dim++, 0, keeps, 1);
        return;
    }
    Layout line = {.device = subscript->view->layout.device, .rank = 1, .sizes = {keeps}};
    take_tensor(subscript, build_constant(builder, scalar_int(0), DTYPE_INT64, &line));
}

static void take_index(Subscript *subscript, Argument index) {
    Request *request = subscript->request;
    Builder *builder = request->builder;
    if (index.kind == ARGUMENT_NONE) {
        subscript->view = view_unsqueeze(builder, subscript->view, subscript->dim++);
    } else if (adds_dimension(index)) {
        take_bool(subscript, index.scalar.value.integer);
    } else if (index.kind == ARGUMENT_SCALAR && index.scalar.kind == SCALAR_INT) {
        take_position(subscript, index.scalar);
    } else if (index.kind == ARGUMENT_SLICE) {
        take_slice(subscript, index.items);
    } else if (index.kind == ARGUMENT_TENSOR) {
        take_tensor(subscript, index.tensor);
    } else if (argument_is_sequence(index)) {
        Argument dtype = {.kind = index.count ? ARGUMENT_NONE : ARGUMENT_DTYPE,
                          .dtype = DTYPE_INT64};
        take_tensor(subscript,
                    tensor_literal(request, index, dtype, subscript->view->layout.device));
    } else {
        BAD_INDEX(subscript, "only integers, slices, ellipsis, None and integer tensors are valid "
                             "indices");
    }
}

/* Takes the view, and leaves the tensors among the indices for later. */
static Subscript apply_subscript(Request *request, bool assigns) {
    Tensor *input = tensor_at(request, 0);
    const Argument *key = &request->arguments[1];
    bool is_tuple = key->kind == ARGUMENT_TUPLE || key->kind == ARGUMENT_SHAPE;
    const Argument *indices = is_tuple ? key->items : key;
    size_t count = is_tuple ? key->count : 1;

    Subscript subscript = {.request = request, .view = input, .assigns = assigns};
    int64_t skipped = input->layout.rank;
    for (size_t i = 0; i < count; i++) {
        skipped -= !adds_dimension(indices[i]) && indices[i].kind != ARGUMENT_ELLIPSIS;
    }
    if (skipped < 0) {
        BAD_INDEX(&subscript, "too many indices for a tensor of shape %s",
                  shape_text(request, &input->layout));
    }
    for (size_t i = 0; i < count && !request->builder->failed; i++) {
        if (indices[i].kind == ARGUMENT_ELLIPSIS) {
            subscript.dim += (int)skipped;
            skipped = 0;
        } else {
            take_index(&subscript, indices[i]);
        }
    }
    return subscript;
}

/* The indices count from the end if negative, and together name one place in their dimensions. */
static Tensor *combine_indices(const Subscript *subscript) {
    Request *request = subscript->request;
    Builder *builder = request->builder;
    const Layout *source = &subscript->view->layout;
    Layout shape = {.device = source->device};
    for (int i = 0; i < subscript->tensor_count; i++) {
        const Tensor *index = subscript->tensors[i].tensor;
        if (index->layout.device != DEVICE_CPU && !index->is_number) {
            check_same_device(request, source, &index->layout);
        }
        broadcast_with(request, &shape, &index->layout);
    }

    Tensor *combined = NULL;
    for (int i = 0; i < subscript->tensor_count; i++) {
        Tensor *index = operand_as(builder, subscript->tensors[i], DTYPE_INT64, &shape);
        Size size = source->sizes[subscript->tensor_dims[i]];
        Tensor *extent = emit_scalar(builder, scalar_from_size(size), index);
        index = FORMULA(builder, "i, n -> where(i < 0 & i >= -n, i + n, i)", index, extent);
        if (subscript->tensor_count > 1) {
            index = FORMULA(builder, "i, n -> check_index(i, i >= 0 & i < n)", index, extent);
        }
        combined = combined
                       ? FORMULA(builder, "outer, n, i -> outer * n + i", combined, extent, index)
                       : index;
    }
    return combined;
}

/* Merges the indexed dimensions into one: where they are if they are neighbours, and else in front.
 */
static Tensor *merge_indexed_dims(const Subscript *subscript, int *merged) {
    Builder *builder = subscript->request->builder;
    const Layout *source = &subscript->view->layout;
    const int *dims = subscript->tensor_dims;
    int count = subscript->tensor_count;
    *merged = dims[count - 1] - dims[0] == count - 1 ? dims[0] : 0;
    if (count == 1) {
        return subscript->view;
    }

    DimSet indexed = 0;
    int order[MAX_RANK];
    Size sizes[MAX_RANK];
    for (int i = 0; i < count; i++) {
        indexed |= 1U << dims[i];
        order[*merged + i] = dims[i];
    }
    sizes[*merged] = reduced_count(source, indexed);
    for (int dim = 0, other = 0; dim < source->rank; dim++) {
        if (!(indexed >> dim & 1)) {
            order[other < *merged ? other : other + count] = dim;
            sizes[other < *merged ? other : other + 1] = source->sizes[dim];
            other++;
        }
    }
    Tensor *permuted = view_permute(builder, subscript->view, order);
    return view_reshape(builder, permuted, source->rank - count + 1, sizes);
}

/* The result is ordered like a pointwise one of the source, which says nothing of the dimensions
 * that the index brings, and of the index, which says nothing of the others. */
static Tensor *with_strides_of_lookup(Builder *builder, Tensor *selected, const Layout *source,
                                      int dim, const Layout *index) {
    Layout by_source = selected->layout;
    Layout by_index = selected->layout;
    int after = dim + index->rank;
    for (int i = 0; i < selected->layout.rank; i++) {
        bool is_indexed = i >= dim && i < after;
        by_source.strides[i] = is_indexed ? 0 : source->strides[i < dim ? i : i - after + dim + 1];
        by_index.strides[i] = is_indexed ? index->strides[i - dim] : 0;
    }
    int order[MAX_RANK];
    layout_order((const Layout *[]){&by_source, &by_index}, 2, order);
    Layout wanted = selected->layout;
    layout_make_dense(&wanted, order);
    return with_strides_of(builder, selected, &wanted);
}

static Tensor *get_item(Request *request) {
    Builder *builder = request->builder;
    Subscript subscript = apply_subscript(request, false);
    if (builder->failed || subscript.tensor_count == 0) {
        Tensor *input = tensor_at(request, 0);
        return subscript.view == input ? view_transpose(builder, input, 0, 0) : subscript.view;
    }
    Tensor *index = combine_indices(&subscript);
    int dim;
    Tensor *source = merge_indexed_dims(&subscript, &dim);
    Tensor *selected = select_slices(builder, source, dim, index);
    if (builder->failed) {
        return selected;
    }
    if (subscript.copies) {
        return with_strides_of_lookup(builder, selected, &source->layout, dim, &index->layout);
    }
    alias_note_copied_view(selected, subscript.view);
    return selected;
}

/* The value may have more dimensions than its target, if they are leading ones of size 1. */
static Tensor *without_leading_ones(Builder *builder, Tensor *value, int rank) {
    DimSet dims = 0;
    for (int dim = 0; dim < value->layout.rank - rank && value->layout.sizes[dim] == 1; dim++) {
        dims |= 1U << dim;
    }
    return dims ? view_squeeze(builder, value, dims) : value;
}

/* `x[i] += y` writes to x[i] in place, and then assigns x[i] to itself. */
static bool is_same_view(const Tensor *target, Argument value) {
    const Tensor *other = value.kind == ARGUMENT_TENSOR ? value.tensor : NULL;
    return other && other->view && other->storage == target->storage &&
           other->storage->version > 0 && other->requires_grad == target->requires_grad &&
           layout_same_shape(&other->layout, &target->layout) &&
           layout_same_strides(&other->layout, &target->layout) &&
           size_known_equal(other->layout.offset, target->layout.offset);
}

static Argument set_item(Request *request) {
    Builder *builder = request->builder;
    Subscript subscript = apply_subscript(request, true);
    if (subscript.tensor_count > 0) {
        builder_fail(builder, builder->tracing ? ERROR_UNTRACEABLE : "NotImplementedError",
                     "assignment through a tensor of indices is not supported");
    }
    Tensor *target = subscript.view;
    Argument value = request->arguments[2];
    if (builder->tracing && is_same_view(target, value)) {
        return argument_none();
    }
    check_representable(request, value, dtype_widened(target->layout.dtype));
    if (value.kind == ARGUMENT_TENSOR) {
        value.tensor = without_leading_ones(builder, value.tensor, target->layout.rank);
        check_expandable(request, &value.tensor->layout, &target->layout);

        /* Once expanded, a part of the target may be assigned to all of it. */
        if (value.tensor->storage == target->storage) {
            value.tensor = emit_broadcast(builder, value.tensor, &target->layout);
        }
    }
    if (!builder->failed) {
        alias_write(builder, target, replacement_for(request, target, value));
    }
    return argument_none();
}

static const Definition definitions[] = {
    {"__getitem__", METHOD | ALIASES, "Tensor input, any key", .tensor = get_item},
    {"__setitem__", METHOD, "Tensor input, any key, Operand value", .value = set_item},
};

const Section indexing_section = SECTION("Indexing", definitions);
