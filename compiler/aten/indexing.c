/* Operators that read where an index or a set of strides says. */
#include "compiler/aten/subscript.h"
#include "compiler/functions/selection.h"
#include "compiler/ops/lookup.h"

/* Gives the index the trailing dimensions of size 1 with which it broadcasts to its place. */
static Tensor *in_place(Builder *builder, Tensor *index, const Indices *indices) {
    int trailing = indices->shape.rank - indices->first - indices->index_shape.rank;
    for (int i = 0; i < trailing; i++) {
        index = view_unsqueeze(builder, index, index->layout.rank);
    }
    return index;
}

static Tensor *take_indexed(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Indices indices = indices_read(request, 1, &input->layout);
    if (builder->failed) {
        return input;
    }
    Lookup lookup = lookup_begin(builder, input, indices.shape.rank, indices.shape.sizes);
    for (int dim = 0, next = 0; dim < input->layout.rank; dim++) {
        next += dim == indices.first ? indices.index_shape.rank : 0;
        if (!indices_cover(&indices, dim)) {
            lookup_follow(&lookup, dim, next++, 1);
        }
    }
    for (int i = 0; i < indices.count; i++) {
        lookup_index(&lookup, indices.dims[i], in_place(builder, indices.indices[i], &indices));
    }
    return lookup_finish(&lookup);
}

static Tensor *embedding(Request *request) {
    Tensor *table = tensor_at(request, 0);
    if (!supports(request, table->layout.rank == 2, "a table that is not a matrix")) {
        return table;
    }
    return select_slices(request->builder, table, 0, index_at(request, 1, table));
}

static Tensor *as_strided(Request *request) {
    Layout view;
    Tensor *memory = strided_view_of(request, 1, &view);
    if (request->builder->failed) {
        return memory;
    }
    Lookup lookup = lookup_begin(request->builder, memory, view.rank, view.sizes);
    for (int dim = 0; dim < view.rank; dim++) {
        lookup_follow(&lookup, 0, dim, view.strides[dim]);
    }
    lookup_shift(&lookup, 0, view.offset);
    return lookup_finish(&lookup);
}

static const Definition definitions[] = {
    {"index", ATEN, "Tensor input, any indices", .tensor = take_indexed},
    {"_unsafe_index", ATEN, "Tensor input, any indices", .tensor = take_indexed},
    {"embedding", ATEN,
     "Tensor weight, Tensor indices, int padding_idx=-1, bool scale_grad_by_freq=False, "
     "bool sparse=False",
     .tensor = embedding},
    {"as_strided", ATEN, "Tensor input, " STRIDED_VIEW, .tensor = as_strided},
};

const Section aten_indexing = SECTION("Indexing", definitions);
