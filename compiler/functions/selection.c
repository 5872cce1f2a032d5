#include "compiler/functions/selection.h"

#include <inttypes.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/library.h"

static Tensor *cumsum(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    DType own = input->layout.dtype;
    DType dtype = dtype_at(request, 2, dtype_is_floating(own) ? own : DTYPE_INT64);
    check_dtype(request, dtype, TAKES_NUMBER);
    Attributes along = {.dim = dim_of(request, request->arguments[1], input->layout.rank)};
    Tensor *line = at_least_1d(builder, emit_cast(builder, input, dtype));
    return with_rank_of(builder, BUILD(builder, &op_cumsum, &along, line), input);
}

static Argument sort(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Attributes along = {
        .dim = dim_of(request, request->arguments[1], input->layout.rank),
        .reversed = flag_at(request, 2),
    };
    Tensor *line = at_least_1d(builder, input);
    Tensor *order =
        with_strides_of(builder, BUILD(builder, &op_argsort, &along, line), &line->layout);
    Tensor *values =
        with_strides_of(builder, emit_gather(builder, line, along.dim, order), &line->layout);
    values = with_rank_of(builder, values, input);
    return values_and_indices(request, values, with_rank_of(builder, order, input));
}

static Argument topk(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    check_dtype(request, input->layout.dtype, TAKES_NUMBER);
    Attributes along = {
        .dim = dim_of(request, request->arguments[2], input->layout.rank),
        .reversed = flag_at(request, 3),
    };
    Tensor *line = at_least_1d(builder, input);
    Size k = scalar_to_size(scalar_at(request, 1));
    if (size_holds(k, RELATION_LT, 0) ||
        size_holds(k, RELATION_GT, line->layout.sizes[along.dim])) {
        REFUSE(request, "selected index k out of range: k is %" PRId64 " and the shape is %s",
               size_hint(k), shape_text(request, &input->layout));
        return argument_none();
    }

    Tensor *order = BUILD(builder, &op_argsort, &along, line);
    k = input->layout.rank == 0 ? 1 : size_settle(k);
    order = copy_contiguous(builder, view_slice(builder, order, along.dim, 0, k, 1));
    Tensor *values = with_rank_of(builder, emit_gather(builder, line, along.dim, order), input);
    return values_and_indices(request, values, with_rank_of(builder, order, input));
}

Tensor *index_at(Request *request, int position, const Tensor *source) {
    Tensor *index = tensor_at(request, position);
    check_same_device(request, &source->layout, &index->layout);
    if (!is_index_dtype(index->layout.dtype)) {
        return REFUSE(request, "%s expected int32 or int64 indices, but got %s",
                      request->definition->name, dtype_name(index->layout.dtype));
    }
    return emit_cast(request->builder, index, DTYPE_INT64);
}

void check_dense_gradient(Request *request, int position) {
    if (flag_at(request, position)) {
        builder_fail(request->builder, "NotImplementedError", "sparse gradients are not supported");
    }
}

static Tensor *gather(Request *request) {
    Builder *builder = request->builder;
    check_dense_gradient(request, 3);
    int dim = dim_of(request, request->arguments[1], tensor_at(request, 0)->layout.rank);
    Tensor *source = at_least_1d(builder, tensor_at(request, 0));
    Tensor *index = at_least_1d(builder, index_at(request, 2, source));
    bool fits = index->layout.rank == source->layout.rank;
    for (int i = 0; fits && i < index->layout.rank; i++) {
        fits = i == dim || layout_is_empty(&index->layout) ||
               size_holds(index->layout.sizes[i], RELATION_LE, source->layout.sizes[i]);
    }
    if (!fits) {
        return REFUSE(request,
                      "gather needs an index of the input's rank that is no larger apart from "
                      "dimension %d, but the input is %s and the index %s",
                      dim, shape_text(request, &source->layout),
                      shape_text(request, &index->layout));
    }
    return with_rank_of(builder, emit_gather(builder, source, dim, index), tensor_at(request, 2));
}

Tensor *select_slices(Builder *builder, Tensor *source, int dim, Tensor *index) {
    const Layout *from = &source->layout;
    int rank = from->rank - 1 + index->layout.rank;
    if (builder->failed || rank > MAX_RANK) {
        return builder_fail(builder, "RuntimeError", "a tensor may have at most %d dimensions",
                            MAX_RANK);
    }
    Layout gathered = *from;
    Size line[MAX_RANK];
    gathered.sizes[dim] = layout_count(&index->layout);
    for (int i = 0; i < from->rank; i++) {
        line[i] = i == dim ? gathered.sizes[dim] : 1;
    }
    Tensor *spread =
        emit_broadcast(builder, view_reshape(builder, index, from->rank, line), &gathered);

    Size sizes[MAX_RANK];
    int after = dim + index->layout.rank;
    for (int i = 0; i < rank; i++) {
        sizes[i] = i < dim     ? from->sizes[i]
                   : i < after ? index->layout.sizes[i - dim]
                               : from->sizes[i - after + dim + 1];
    }
    return view_reshape(builder, emit_gather(builder, source, dim, spread), rank, sizes);
}

static Tensor *index_select(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    int dim = dim_of(request, request->arguments[1], input->layout.rank);
    Tensor *index = at_least_1d(builder, index_at(request, 2, input));
    if (index->layout.rank > 1 || (input->layout.rank == 0 && index->layout.sizes[0] != 1)) {
        return builder_fail(
            builder, "IndexError",
            "index_select cannot take an index of shape %s for an input of shape %s",
            shape_text(request, &index->layout), shape_text(request, &input->layout));
    }
    return with_rank_of(builder, select_slices(builder, at_least_1d(builder, input), dim, index),
                        input);
}

static const Definition definitions[] = {
    {"cumsum", ALL_FORMS | TAPE_ONLY | LINEAR, "Tensor input, int dim, *, dtype? dtype=None",
     .tensor = cumsum},
    {"sort", ANYWHERE | TAPE_ONLY,
     "Tensor input, int dim=-1, bool descending=False, *, bool? stable=False", .value = sort},
    {"topk", ANYWHERE | TAPE_ONLY,
     "Tensor input, int k, int dim=-1, bool largest=True, bool sorted=True", .value = topk},
    {"gather", ANYWHERE, "Tensor input, int dim, Tensor index, *, bool sparse_grad=False",
     .tensor = gather},
    {"index_select", ANYWHERE, "Tensor input, int dim, Tensor index", .tensor = index_select},
};

const Section selection_section = SECTION("Data-dependent", definitions);
