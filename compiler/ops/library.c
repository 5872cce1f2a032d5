#include "compiler/ops/library.h"

#include <string.h>

#include "compiler/ops/emit.h"
#include "compiler/ops/view.h"

/* ---- matmul ---- */

static void infer_matmul(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result) {
    (void)attributes;
    (void)count;
    Size sizes[] = {inputs[0]->sizes[0], inputs[0]->sizes[1], inputs[1]->sizes[2]};
    *result = layout_contiguous(inputs[0]->dtype, inputs[0]->device, 3, sizes);
}

/* left x right, or its transpose computed and turned back, whichever has the memory order of
 * `like`. So the gradient of a transposed weight needs no copy to become its .grad. */
static Tensor *multiply_like(Builder *builder, Tensor *left, Tensor *right, const Layout *like) {
    if (like->strides[1] != 1 || like->strides[2] == 1) {
        return BUILD(builder, &op_matmul, NULL, left, right);
    }
    Tensor *first = view_transpose(builder, right, 1, 2);
    Tensor *second = view_transpose(builder, left, 1, 2);
    return view_transpose(builder, BUILD(builder, &op_matmul, NULL, first, second), 1, 2);
}

static void derive_matmul(Derivation *derivation) {
    Builder *builder = derivation->builder;
    Tensor *gradient = derivation->gradient;
    Tensor *const *inputs = derivation->call.inputs;
    if (derivation->wanted[0]) {
        Tensor *right = view_transpose(builder, saved_input(derivation, 1), 1, 2);
        derivation->gradients[0] = multiply_like(builder, gradient, right, &inputs[0]->layout);
    }
    if (derivation->wanted[1]) {
        Tensor *left = view_transpose(builder, saved_input(derivation, 0), 1, 2);
        derivation->gradients[1] = multiply_like(builder, left, gradient, &inputs[1]->layout);
    }
}

const Op op_matmul = {
    .name = "matmul",
    .kind = OP_LIBRARY,
    .which = LIBRARY_MATMUL,
    .infer = infer_matmul,
    .derive = derive_matmul,
    .wants_contiguous = 1U << 2,
};

/* ---- cumsum and argsort ---- */

static void derive_cumsum(Derivation *derivation) {
    const Attributes *forward = derivation->call.attributes;
    Attributes backward = {.dim = forward->dim, .reversed = !forward->reversed};
    derivation->gradients[0] =
        BUILD(derivation->builder, &op_cumsum, &backward, derivation->gradient);
}

const Op op_cumsum = {
    .name = "cumsum",
    .kind = OP_LIBRARY,
    .which = LIBRARY_CUMSUM,
    .infer = infer_like_first,
    .derive = derive_cumsum,
};

static void infer_argsort(const Attributes *attributes, const Layout *const *inputs, int count,
                          Layout *result) {
    infer_like_first(attributes, inputs, count, result);
    result->dtype = DTYPE_INT64;
}

const Op op_argsort = {
    .name = "argsort",
    .kind = OP_LIBRARY,
    .which = LIBRARY_ARGSORT,
    .infer = infer_argsort,
};

/* ---- gather and scatter ---- */

static void infer_gather(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result) {
    (void)attributes;
    (void)count;
    *result =
        layout_contiguous(inputs[0]->dtype, inputs[0]->device, inputs[1]->rank, inputs[1]->sizes);
}

static void derive_gather(Derivation *derivation) {
    Builder *builder = derivation->builder;
    const Layout *source = &derivation->call.inputs[0]->layout;
    Attributes attributes = {.dim = derivation->call.attributes->dim, .rank = source->rank};
    memcpy(attributes.sizes, source->sizes, sizeof attributes.sizes);

    Tensor *index = saved_input(derivation, 1);
    Tensor *values = emit_widen(builder, derivation->gradient);
    Tensor *totals = BUILD(builder, &op_scatter, &attributes, values, index);
    derivation->gradients[0] = emit_cast(builder, totals, source->dtype);
}

const Op op_gather = {
    .name = "gather",
    .kind = OP_LIBRARY,
    .which = LIBRARY_GATHER,
    .infer = infer_gather,
    .derive = derive_gather,
};

Tensor *emit_gather(Builder *builder, Tensor *source, int dim, Tensor *index) {
    return BUILD(builder, &op_gather, &(Attributes){.dim = dim}, source, index);
}

static void infer_scatter(const Attributes *attributes, const Layout *const *inputs, int count,
                          Layout *result) {
    (void)count;
    *result =
        layout_contiguous(inputs[0]->dtype, inputs[0]->device, attributes->rank, attributes->sizes);
}

const Op op_scatter = {
    .name = "scatter",
    .kind = OP_LIBRARY,
    .which = LIBRARY_SCATTER,
    .infer = infer_scatter,
};

/* ---- transfer ---- */

static void infer_transfer(const Attributes *attributes, const Layout *const *inputs, int count,
                           Layout *result) {
    op_infer(op_primitive(PRIMITIVE_NEG), attributes, inputs, count, result);
    result->device = attributes->device;
}

static void derive_transfer(Derivation *derivation) {
    DeviceKind device = derivation->call.inputs[0]->layout.device;
    derivation->gradients[0] = emit_transfer(derivation->builder, derivation->gradient, device);
}

const Op op_transfer = {
    .name = "transfer",
    .kind = OP_LIBRARY,
    .which = LIBRARY_TRANSFER,
    .infer = infer_transfer,
    .derive = derive_transfer,
};

Tensor *emit_transfer(Builder *builder, Tensor *tensor, DeviceKind device) {
    if (tensor->layout.device == device) {
        return tensor;
    }
    return BUILD(builder, &op_transfer, &(Attributes){.device = device}, tensor);
}
