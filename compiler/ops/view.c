/* Views. The derivative of each is the opposite movement; copy.c has the operations that copy. */
#include "compiler/ops/view.h"

#include <assert.h>

static void infer_permute(const Attributes *attributes, const Layout *const *inputs, int count,
                          Layout *result) {
    (void)count;
    *result = *inputs[0];
    for (int dim = 0; dim < result->rank; dim++) {
        result->sizes[dim] = inputs[0]->sizes[attributes->order[dim]];
        result->strides[dim] = inputs[0]->strides[attributes->order[dim]];
    }
}

static void infer_expand(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result) {
    (void)count;
    *result = *inputs[0];
    for (int dim = 0; dim < result->rank; dim++) {
        if (result->sizes[dim] == 1 && attributes->sizes[dim] != 1) {
            result->sizes[dim] = attributes->sizes[dim];
            result->strides[dim] = 0;
        }
    }
}

static void infer_reshape(const Attributes *attributes, const Layout *const *inputs, int count,
                          Layout *result) {
    (void)count;
    bool viewable = layout_view_as(inputs[0], attributes->rank, attributes->sizes, result);
    assert(viewable);
    (void)viewable;
}

static void infer_slice(const Attributes *attributes, const Layout *const *inputs, int count,
                        Layout *result) {
    (void)count;
    *result = *inputs[0];
    Size stride = result->strides[attributes->dim];
    result->offset = size_add(result->offset, size_mul(attributes->slice.start, stride));
    result->sizes[attributes->dim] = attributes->slice.length;
    result->strides[attributes->dim] = size_mul(stride, attributes->slice.step);
}

static Tensor *unpermute(Builder *builder, const Attributes *attributes, Tensor *tensor) {
    int inverse[MAX_RANK] = {0};
    for (int dim = 0; dim < attributes->rank; dim++) {
        inverse[attributes->order[dim]] = dim;
    }
    return view_permute(builder, tensor, inverse);
}

static void derive_permute(Derivation *derivation) {
    derivation->gradients[0] =
        unpermute(derivation->builder, derivation->call.attributes, derivation->gradient);
}

DimSet view_expanded_dims(const Op *op, const Layout *base, const Layout *view) {
    DimSet dims = 0;
    for (int dim = 0; op == &op_expand && dim < base->rank; dim++) {
        if (base->sizes[dim] == 1 && view->sizes[dim] != 1) {
            dims |= 1U << dim;
        }
    }
    return dims;
}

static void derive_expand(Derivation *derivation) {
    const Layout *input = &derivation->call.inputs[0]->layout;
    Attributes sum = {.dims = view_expanded_dims(&op_expand, input, &derivation->gradient->layout)};
    derivation->gradients[0] = derivation->gradient;
    if (sum.dims) {
        derivation->gradients[0] =
            BUILD(derivation->builder, op_reduction(REDUCTION_SUM), &sum, derivation->gradient);
    }
}

static void derive_reshape(Derivation *derivation) {
    const Layout *input = &derivation->call.inputs[0]->layout;
    derivation->gradients[0] =
        view_reshape(derivation->builder, derivation->gradient, input->rank, input->sizes);
}

static void derive_slice(Derivation *derivation) {
    Builder *builder = derivation->builder;
    const Layout *input = &derivation->call.inputs[0]->layout;
    Tensor *zeros = build_constant(builder, scalar_int(0), input->dtype, input);
    derivation->gradients[0] =
        BUILD(builder, &op_slice_scatter, derivation->call.attributes, zeros, derivation->gradient);
}

const Op op_permute = {"permute", OP_VIEW, .infer = infer_permute, .derive = derive_permute};
const Op op_expand = {"expand", OP_VIEW, .infer = infer_expand, .derive = derive_expand};
const Op op_reshape = {"reshape", OP_VIEW, .infer = infer_reshape, .derive = derive_reshape};
const Op op_slice = {"slice", OP_VIEW, .infer = infer_slice, .derive = derive_slice};
const Op op_detach = {"detach", OP_VIEW, .infer = infer_same_as_first};

Tensor *view_permute(Builder *builder, Tensor *tensor, const int *order) {
    Attributes attributes = {.rank = tensor->layout.rank};
    for (int dim = 0; dim < attributes.rank; dim++) {
        attributes.order[dim] = order[dim];
    }
    return BUILD(builder, &op_permute, &attributes, tensor);
}

Tensor *view_transpose(Builder *builder, Tensor *tensor, int first, int second) {
    int order[MAX_RANK];
    for (int dim = 0; dim < MAX_RANK; dim++) {
        order[dim] = dim == first ? second : dim == second ? first : dim;
    }
    return view_permute(builder, tensor, order);
}

Tensor *view_slice(Builder *builder, Tensor *tensor, int dim, Size start, Size length, Size step) {
    Attributes attributes = {.dim = dim, .slice = {start, length, step}};
    return BUILD(builder, &op_slice, &attributes, tensor);
}

Tensor *view_detach(Builder *builder, Tensor *tensor) {
    return BUILD(builder, &op_detach, NULL, tensor);
}

static Attributes shape_attributes(int rank, const Size *sizes) {
    Attributes attributes = {.rank = rank};
    for (int dim = 0; dim < rank; dim++) {
        attributes.sizes[dim] = sizes[dim];
    }
    return attributes;
}

Tensor *view_expand(Builder *builder, Tensor *tensor, int rank, const Size *sizes) {
    int added = rank - tensor->layout.rank;
    if (added > 0) {
        Size padded[MAX_RANK];
        for (int dim = 0; dim < rank; dim++) {
            padded[dim] = dim < added ? 1 : tensor->layout.sizes[dim - added];
        }
        tensor = view_reshape(builder, tensor, rank, padded);
    }
    Attributes attributes = shape_attributes(rank, sizes);
    return BUILD(builder, &op_expand, &attributes, tensor);
}

Tensor *view_reshape(Builder *builder, Tensor *tensor, int rank, const Size *sizes) {
    Layout view;
    if (!builder->failed && !layout_view_as(&tensor->layout, rank, sizes, &view)) {
        tensor = copy_contiguous(builder, tensor);
    }
    Attributes attributes = shape_attributes(rank, sizes);
    return BUILD(builder, &op_reshape, &attributes, tensor);
}

Tensor *view_squeeze(Builder *builder, Tensor *tensor, DimSet dims) {
    Size sizes[MAX_RANK];
    int rank = 0;
    for (int dim = 0; dim < tensor->layout.rank; dim++) {
        if (!(dims & (1U << dim))) {
            sizes[rank++] = tensor->layout.sizes[dim];
        }
    }
    return view_reshape(builder, tensor, rank, sizes);
}

Tensor *view_unsqueeze(Builder *builder, Tensor *tensor, int dim) {
    int rank = tensor->layout.rank + 1;
    if (rank > MAX_RANK) {
        return builder_fail(builder, "RuntimeError", "a tensor may have at most %d dimensions",
                            MAX_RANK);
    }
    Size sizes[MAX_RANK];
    for (int to = 0, from = 0; to < rank; to++) {
        sizes[to] = to == dim ? 1 : tensor->layout.sizes[from++];
    }
    return view_reshape(builder, tensor, rank, sizes);
}

Tensor *view_scatter(Builder *builder, const Op *op, const Attributes *attributes, Tensor *base,
                     Tensor *value) {
    if (op == &op_permute) {
        return unpermute(builder, attributes, value);
    }
    if (op == &op_reshape) {
        return view_reshape(builder, value, base->layout.rank, base->layout.sizes);
    }
    if (op == &op_slice) {
        return BUILD(builder, &op_slice_scatter, attributes, base, value);
    }
    return value;
}
