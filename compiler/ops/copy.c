/* The operations of view.h that make new memory. */
#include "compiler/ops/view.h"

static void infer_copy(const Attributes *attributes, const Layout *const *inputs, int count,
                       Layout *result) {
    (void)count;
    int order[MAX_RANK];
    *result = *inputs[0];
    for (int i = 0; i < result->rank; i++) {
        order[i] = (int)attributes->order[i];
    }
    layout_make_dense(result, order);
}

static void derive_copy(Derivation *derivation) {
    derivation->gradients[0] = derivation->gradient;
}

const Op op_copy = {"copy", OP_POINTWISE, .infer = infer_copy, .derive = derive_copy,
                    .saves_nothing = true};

const Op op_pin = {"pin", OP_OTHER, .infer = infer_copy};

Attributes copy_attributes(const Layout *like) {
    int order[MAX_RANK] = {0};
    layout_order(&like, 1, order);
    Attributes attributes = {.rank = like->rank};
    for (int i = 0; i < like->rank; i++) {
        attributes.order[i] = order[i];
    }
    return attributes;
}

Tensor *copy_like(Builder *builder, Tensor *tensor, const Layout *like) {
    Attributes attributes = copy_attributes(like);
    return BUILD(builder, &op_copy, &attributes, tensor);
}

Tensor *copy_contiguous(Builder *builder, Tensor *tensor) {
    Layout plain = tensor->layout;
    layout_make_dense(&plain, NULL);
    return copy_like(builder, tensor, &plain);
}

static void infer_cat(const Attributes *attributes, const Layout *const *inputs, int count,
                      Layout *result) {
    int dim = attributes->dim;
    *result = *inputs[0];
    for (int i = 1; i < count; i++) {
        result->sizes[dim] = size_add(result->sizes[dim], inputs[i]->sizes[dim]);
    }
    layout_make_dense(result, NULL);
}

static void derive_cat(Derivation *derivation) {
    int dim = derivation->call.attributes->dim;
    Size start = 0;
    for (int i = 0; i < derivation->call.input_count; i++) {
        Size length = derivation->call.inputs[i]->layout.sizes[dim];
        if (derivation->wanted[i]) {
            derivation->gradients[i] =
                view_slice(derivation->builder, derivation->gradient, dim, start, length, 1);
        }
        start = size_add(start, length);
    }
}

const Op op_cat = {"cat", OP_OTHER, .infer = infer_cat, .derive = derive_cat,
                   .saves_nothing = true};

Tensor *build_cat(Builder *builder, Tensor *const *pieces, int count, int dim) {
    return build(builder, &op_cat, pieces, count, &(Attributes){.dim = dim});
}

static void derive_slice_scatter(Derivation *derivation) {
    Builder *builder = derivation->builder;
    const Attributes *slice = derivation->call.attributes;
    if (derivation->wanted[0]) {
        const Layout *value = &derivation->call.inputs[1]->layout;
        Tensor *zeros = build_constant(builder, scalar_int(0), value->dtype, value);
        derivation->gradients[0] =
            BUILD(builder, &op_slice_scatter, slice, derivation->gradient, zeros);
    }
    if (derivation->wanted[1]) {
        derivation->gradients[1] = BUILD(builder, &op_slice, slice, derivation->gradient);
    }
}

static void infer_dense_like_first(const Attributes *attributes, const Layout *const *inputs,
                                   int count, Layout *result) {
    (void)attributes;
    (void)count;
    *result = *inputs[0];
    layout_pack(result);
}

const Op op_slice_scatter = {"slice_scatter", OP_OTHER, .infer = infer_dense_like_first,
                             .derive = derive_slice_scatter, .saves_nothing = true};

static Tensor *expand_keep_gradient(Builder *builder, const Call *call) {
    (void)builder;
    return call->inputs[0];
}

static void derive_keep_gradient(Derivation *derivation) {
    derivation->gradients[1] = derivation->gradient;
}

const Op op_keep_gradient = {"keep_gradient", OP_OTHER, .infer = infer_dense_like_first,
                             .expand = expand_keep_gradient, .derive = derive_keep_gradient};
