#include "compiler/eager/compute.h"

#include "compiler/eager/offload.h"
#include "compiler/eager/reference/reference.h"
#include "compiler/eager/transfer.h"
#include "compiler/ops/library.h"
#include "compiler/ops/view.h"

static bool run_constant(Context *context, const Call *call, Tensor *result, Error *error) {
    Tensor element = *result;
    element.layout.rank = 0;
    return layout_is_empty(&result->layout) ||
           eager_fill(context, &element, call->attributes->scalar.value, error);
}

static bool run_cat(Context *context, const Call *call, Tensor *result, Error *error) {
    int dim = call->attributes->dim;
    Tensor piece = *result;
    for (int i = 0; i < call->input_count; i++) {
        piece.layout.sizes[dim] = call->inputs[i]->layout.sizes[dim];
        if (!eager_copy(context, &piece, call->inputs[i], error)) {
            return false;
        }
        piece.layout.offset += piece.layout.sizes[dim] * piece.layout.strides[dim];
    }
    return true;
}

static bool run_slice_scatter(Context *context, const Call *call, Tensor *result, Error *error) {
    Layout layout;
    op_infer(&op_slice, call->attributes, (const Layout *[]){&result->layout}, 1, &layout);
    Tensor *slice = tensor_on(result->storage, &layout);
    bool ok = eager_copy(context, result, call->inputs[0], error) &&
              eager_copy(context, slice, call->inputs[1], error);
    tensor_release(slice);
    return ok;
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
        .bias = call->input_count > 2 ? tensor_data(call->inputs[2]) : NULL,
    };
    Device *device = context_device(context, layout->device, error);
    return device && device->methods->multiply(device, &product, error);
}

static bool run_library_call(Context *context, const Call *call, Tensor *result, Error *error) {
    Tensor *const *inputs = call->inputs;
    int dim = call->attributes->dim;
    bool reversed = call->attributes->reversed;
    bool offloads = is_offloaded(result);
    switch ((LibraryCall)call->op->which) {
    case LIBRARY_MATMUL:
        return run_matmul(context, call, result, error);
    case LIBRARY_CUMSUM:
        if (offloads) {
            return offload_lines(LINE_CUMSUM, call, result, error);
        }
        reference_cumsum(inputs[0], dim, reversed, result);
        return true;
    case LIBRARY_ARGSORT:
        return offloads ? offload_lines(LINE_ARGSORT, call, result, error)
                        : reference_argsort(inputs[0], dim, reversed, result, error);
    case LIBRARY_GATHER:
        return offloads ? offload_lines(LINE_GATHER, call, result, error)
                        : reference_gather(inputs[0], dim, inputs[1], result, error);
    case LIBRARY_SCATTER:
        return offloads ? offload_lines(LINE_SCATTER, call, result, error)
                        : reference_scatter_add(inputs[0], dim, inputs[1], result, error);
    case LIBRARY_TRANSFER:
        return eager_copy(context, result, inputs[0], error);
    case LIBRARY_ATTENTION: /* only compiled graphs hold these */
    case LIBRARY_ATTENTION_BACKWARD:
    case LIBRARY_CONVOLUTION:
    case LIBRARY_CONVOLUTION_INPUT:
    case LIBRARY_CONVOLUTION_WEIGHTS:
        break;
    }
    UNREACHABLE();
}

bool eager_compute(Context *context, const Call *call, Tensor *result, Error *error) {
    const Op *op = call->op;
    if (op->kind == OP_LIBRARY) {
        return run_library_call(context, call, result, error);
    }
    if (op == &op_constant) {
        return run_constant(context, call, result, error);
    }
    if (op == &op_copy) {
        return eager_copy(context, result, call->inputs[0], error);
    }
    if (op == &op_cat) {
        return run_cat(context, call, result, error);
    }
    if (op == &op_slice_scatter) {
        return run_slice_scatter(context, call, result, error);
    }
    if (is_offloaded(result)) {
        return offload_call(call, result, error);
    }
    if (op == &op_iota) {
        reference_iota(result);
        return true;
    }
    if (op->kind == OP_REDUCTION) {
        return reference_reduce(op->which, call->inputs[0], result, error);
    }
    Fault fault = reference_primitive(op->which, call->inputs, result);
    return fault == FAULT_NONE || device_fault(fault, error);
}
