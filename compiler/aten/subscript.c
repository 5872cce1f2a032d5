#include "compiler/aten/subscript.h"

bool indices_cover(const Indices *indices, int dim) {
    bool covers = false;
    for (int i = 0; i < indices->count; i++) {
        covers |= indices->dims[i] == dim;
    }
    return covers;
}

static void add_index(Request *request, Indices *indices, Tensor *index, const Layout *indexed,
                      int dim) {
    Builder *builder = request->builder;
    check_same_device(request, indexed, &index->layout);
    broadcast_with(request, &indices->index_shape, &index->layout);
    index = emit_cast(builder, index, DTYPE_INT64);
    Tensor *extent = number_like(builder, scalar_from_size(indexed->sizes[dim]), index);
    indices->dims[indices->count] = dim;
    indices->indices[indices->count++] =
        FORMULA(builder, "i, n -> where(i < 0, i + n, i)", index, extent);
}

static void find_shape(Indices *indices, const Layout *indexed) {
    bool are_neighbours =
        indices->dims[indices->count - 1] - indices->dims[0] == indices->count - 1;
    indices->first = are_neighbours ? indices->dims[0] : 0;
    Layout *shape = &indices->shape;
    *shape = (Layout){indexed->dtype, .device = indexed->device};
    for (int dim = 0; dim < indexed->rank; dim++) {
        for (int i = 0; dim == indices->first && i < indices->index_shape.rank; i++) {
            shape->sizes[shape->rank++] = indices->index_shape.sizes[i];
        }
        if (!indices_cover(indices, dim)) {
            shape->sizes[shape->rank++] = indexed->sizes[dim];
        }
    }
}

Indices indices_read(Request *request, int position, const Layout *indexed) {
    Argument list = request->arguments[position];
    Indices indices = {.index_shape.device = indexed->device};
    bool fits = argument_is_sequence(list) && list.count <= (size_t)indexed->rank;
    for (int dim = 0; fits && (size_t)dim < list.count; dim++) {
        Argument item = list.items[dim];
        fits = item.kind == ARGUMENT_NONE ||
               (item.kind == ARGUMENT_TENSOR && is_index_dtype(item.tensor->layout.dtype));
        if (fits && item.kind == ARGUMENT_TENSOR) {
            add_index(request, &indices, item.tensor, indexed, dim);
        }
    }
    fits = fits && indices.count > 0 &&
           indexed->rank - indices.count + indices.index_shape.rank <= MAX_RANK;
    if (supports(request, fits, "that list of indices")) {
        find_shape(&indices, indexed);
    }
    return indices;
}

Tensor *strided_view_of(Request *request, int position, Layout *view) {
    Tensor *input = tensor_at(request, 0);
    Argument strides = request->arguments[position + 1];
    *view = shape_of(request, request->arguments[position]);
    view->device = input->layout.device;
    view->offset =
        is_given(request, position + 2) ? scalar_to_size(scalar_at(request, position + 2)) : 0;
    bool fits = strides.count == (size_t)view->rank && layout_is_dense(&input->layout) &&
                !layout_is_empty(view) && size_holds(view->offset, RELATION_GE, 0);
    Size last = view->offset;
    for (int dim = 0; fits && dim < view->rank; dim++) {
        view->strides[dim] = scalar_to_size(strides.items[dim].scalar);
        fits = size_holds(view->strides[dim], RELATION_GE, 0);
        last = size_add(last, size_mul(size_sub(view->sizes[dim], 1), view->strides[dim]));
    }
    Size count = layout_count(&input->layout);
    if (!supports(request, fits && size_holds(last, RELATION_LT, count),
                  "a view that reaches past the tensor's own elements")) {
        return input;
    }
    int order[MAX_RANK];
    layout_order((const Layout *[]){&input->layout}, 1, order);
    return view_reshape(request->builder, view_permute(request->builder, input, order), 1, &count);
}
