#include "compiler/ops/op.h"

#include "compiler/ops/builder.h"
#include "compiler/tensor/tape.h"

static DType pointwise_dtype(const Op *op, const Attributes *attributes, const Layout *first,
                             const Layout *last) {
    if (op->expand) {
        return last->dtype;
    }
    switch (primitive_info[op->which].typing) {
    case TYPING_SAME:
    case TYPING_CHOOSES:
        return last->dtype;
    case TYPING_COMPARES:
        return DTYPE_BOOL;
    case TYPING_CHECKS:
        return first->dtype;
    case TYPING_CONVERTS:
    case TYPING_DRAWS:
        return attributes->dtype;
    }
    UNREACHABLE();
}

static void infer_pointwise(const Op *op, const Attributes *attributes, const Layout *const *inputs,
                            int count, Layout *result) {
    *result = *inputs[0];
    result->dtype = pointwise_dtype(op, attributes, inputs[0], inputs[count - 1]);
    bool all_contiguous = true;
    for (int i = 0; all_contiguous && i < count; i++) {
        Layout plain = *inputs[i];
        layout_make_dense(&plain, NULL);
        all_contiguous = layout_same_strides(&plain, inputs[i]);
    }
    int order[MAX_RANK];
    if (!all_contiguous) {
        layout_order(inputs, count, order);
    }
    layout_make_dense(result, all_contiguous ? NULL : order);
}

static void infer_reduction(const Attributes *attributes, const Layout *input, Layout *result) {
    *result = *input;
    for (int dim = 0; dim < result->rank; dim++) {
        if (attributes->dims & (1U << dim)) {
            result->sizes[dim] = 1;
        }
    }
    layout_make_dense(result, NULL);
}

void op_infer(const Op *op, const Attributes *attributes, const Layout *const *inputs, int count,
              Layout *result) {
    *result = (Layout){0};
    if (op->infer) {
        op->infer(attributes, inputs, count, result);
    } else if (op->kind == OP_POINTWISE) {
        infer_pointwise(op, attributes, inputs, count, result);
    } else if (op->kind == OP_REDUCTION) {
        infer_reduction(attributes, inputs[0], result);
    } else {
        *result = layout_contiguous(attributes->dtype, attributes->device, attributes->rank,
                                    attributes->sizes);
    }
}

void infer_like_first(const Attributes *attributes, const Layout *const *inputs, int count,
                      Layout *result) {
    (void)attributes;
    (void)count;
    *result = *inputs[0];
    layout_make_dense(result, NULL);
}

void infer_same_as_first(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result) {
    (void)attributes;
    (void)count;
    *result = *inputs[0];
}

static Tensor *read_saved(Derivation *derivation, Tensor *tensor, uint32_t bit) {
    if (derivation->stale & bit) {
        Error error;
        tape_error_modified(&tensor->layout, derivation->call.op->name, &error);
        return builder_fail_with(derivation->builder, &error);
    }
    return tensor;
}

Tensor *saved_input(Derivation *derivation, int index) {
    return read_saved(derivation, derivation->call.inputs[index], 1U << index);
}

Tensor *saved_result(Derivation *derivation) {
    return read_saved(derivation, derivation->result, STALE_RESULT);
}
