#include "compiler/ops/library.h"

#include <string.h>

#include "compiler/eager/eager.h"
#include "compiler/eager/offload.h"
#include "compiler/eager/reference/reference.h"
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

static Matrices matrices_of(const Tensor *tensor) {
    const Size *strides = tensor->layout.strides;
    return (Matrices){tensor_data(tensor), strides[0], strides[1], strides[2]};
}

static bool run_matmul(Context *context, const Call *call, Tensor *result, Error *error) {
    const Layout *layout = &result->layout;
    int64_t depth = call->inputs[0]->layout.sizes[2];
    if (layout_is_empty(layout)) {
        return true;
    }
    if (depth == 0) {
        return eager_fill(context, result, (Number){0}, error);
    }

    MatrixProduct product = {
        .dtype = layout->dtype,
        .batch = layout->sizes[0],
        .rows = layout->sizes[1],
        .depth = depth,
        .columns = layout->sizes[2],
        .left = matrices_of(call->inputs[0]),
        .right = matrices_of(call->inputs[1]),
        .out = tensor_data(result),
    };
    Device *device = context_device(context, layout->device, error);
    return device && device->methods->multiply(device, &product, error);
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
    .infer = infer_matmul,
    .run = run_matmul,
    .derive = derive_matmul,
};

/* ---- cumsum and argsort ---- */

static bool run_cumsum(Context *context, const Call *call, Tensor *result, Error *error) {
    (void)context;
    if (is_offloaded(result)) {
        return offload_lines(LINE_CUMSUM, call, result, error);
    }
    reference_cumsum(call->inputs[0], call->attributes->dim, call->attributes->mode, result);
    return true;
}

static void derive_cumsum(Derivation *derivation) {
    const Attributes *forward = derivation->call.attributes;
    Attributes backward = {.dim = forward->dim, .mode = !forward->mode};
    derivation->gradients[0] =
        BUILD(derivation->builder, &op_cumsum, &backward, derivation->gradient);
}

const Op op_cumsum = {
    .name = "cumsum",
    .kind = OP_LIBRARY,
    .infer = infer_like_first,
    .run = run_cumsum,
    .derive = derive_cumsum,
};

static void infer_argsort(const Attributes *attributes, const Layout *const *inputs, int count,
                          Layout *result) {
    infer_like_first(attributes, inputs, count, result);
    result->dtype = DTYPE_INT64;
}

static bool run_argsort(Context *context, const Call *call, Tensor *result, Error *error) {
    (void)context;
    if (is_offloaded(result)) {
        return offload_lines(LINE_ARGSORT, call, result, error);
    }
    const Attributes *attributes = call->attributes;
    return reference_argsort(call->inputs[0], attributes->dim, attributes->mode, result, error);
}

const Op op_argsort = {
    .name = "argsort",
    .kind = OP_LIBRARY,
    .infer = infer_argsort,
    .run = run_argsort,
};

/* ---- gather and scatter-add ---- */

static void infer_gather(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result) {
    (void)attributes;
    (void)count;
    *result =
        layout_contiguous(inputs[0]->dtype, inputs[0]->device, inputs[1]->rank, inputs[1]->sizes);
}

static bool run_gather(Context *context, const Call *call, Tensor *result, Error *error) {
    (void)context;
    if (is_offloaded(result)) {
        return offload_lines(LINE_GATHER, call, result, error);
    }
    return reference_gather(call->inputs[0], call->attributes->dim, call->inputs[1], result, error);
}

static void derive_gather(Derivation *derivation) {
    Builder *builder = derivation->builder;
    const Layout *source = &derivation->call.inputs[0]->layout;
    Attributes attributes = {.dim = derivation->call.attributes->dim, .rank = source->rank};
    memcpy(attributes.sizes, source->sizes, sizeof attributes.sizes);

    Tensor *index = saved_input(derivation, 1);
    Tensor *values = emit_widen(builder, derivation->gradient);
    Tensor *totals = BUILD(builder, &op_scatter_add, &attributes, values, index);
    derivation->gradients[0] = emit_cast(builder, totals, source->dtype);
}

const Op op_gather = {
    .name = "gather",
    .kind = OP_LIBRARY,
    .infer = infer_gather,
    .run = run_gather,
    .derive = derive_gather,
};

Tensor *emit_gather(Builder *builder, Tensor *source, int dim, Tensor *index) {
    return BUILD(builder, &op_gather, &(Attributes){.dim = dim}, source, index);
}

static void infer_scatter_add(const Attributes *attributes, const Layout *const *inputs, int count,
                              Layout *result) {
    (void)count;
    *result =
        layout_contiguous(inputs[0]->dtype, inputs[0]->device, attributes->rank, attributes->sizes);
}

static bool run_scatter_add(Context *context, const Call *call, Tensor *result, Error *error) {
    (void)context;
    if (is_offloaded(result)) {
        return offload_lines(LINE_SCATTER_ADD, call, result, error);
    }
    int dim = call->attributes->dim;
    return reference_scatter_add(call->inputs[0], dim, call->inputs[1], result, error);
}

const Op op_scatter_add = {
    .name = "scatter_add",
    .kind = OP_LIBRARY,
    .infer = infer_scatter_add,
    .run = run_scatter_add,
};

/* ---- transfer ---- */

static void infer_transfer(const Attributes *attributes, const Layout *const *inputs, int count,
                           Layout *result) {
    op_infer(op_primitive(PRIMITIVE_NEG), attributes, inputs, count, result);
    result->device = attributes->device;
}

static bool run_transfer(Context *context, const Call *call, Tensor *result, Error *error) {
    return eager_copy(context, result, call->inputs[0], error);
}

static void derive_transfer(Derivation *derivation) {
    DeviceKind device = derivation->call.inputs[0]->layout.device;
    derivation->gradients[0] = emit_transfer(derivation->builder, derivation->gradient, device);
}

const Op op_transfer = {
    .name = "transfer",
    .kind = OP_LIBRARY,
    .infer = infer_transfer,
    .run = run_transfer,
    .derive = derive_transfer,
};

Tensor *emit_transfer(Builder *builder, Tensor *tensor, DeviceKind device) {
    if (tensor->layout.device == device) {
        return tensor;
    }
    return BUILD(builder, &op_transfer, &(Attributes){.device = device}, tensor);
}
