#include "compiler/functions/values.h"

#include <inttypes.h>

#include "compiler/eager/transfer.h"
#include "compiler/ops/emit.h"
#include "compiler/ops/view.h"

ScalarKind number_kind(Argument argument) {
    return argument.kind == ARGUMENT_SCALAR ? argument.scalar.kind
                                            : dtype_kind(argument.tensor->layout.dtype);
}

DType python_dtype(ScalarKind kind) {
    return kind == SCALAR_FLOAT ? DTYPE_FLOAT64 : default_dtype(kind);
}

DType default_dtype(ScalarKind kind) {
    static const DType dtypes[] = {DTYPE_BOOL, DTYPE_INT64, DTYPE_FLOAT32};
    return dtypes[kind];
}

bool is_constant(Argument argument, double value) {
    if (argument.kind != ARGUMENT_SCALAR) {
        return false;
    }
    Scalar scalar = scalar_resolve(argument.scalar);
    return !scalar.expression && scalar_real(scalar) == value;
}

bool breaks_graph(Request *request, const char *reason) {
    if (request->builder->tracing) {
        builder_fail(request->builder, ERROR_UNTRACEABLE, "%s", reason);
    }
    return request->builder->tracing;
}

bool read_elements(Request *request, const Tensor *tensor, const char *reason,
                   HostTensor *elements) {
    Builder *builder = request->builder;
    Error error;
    if (!builder->failed && !breaks_graph(request, reason) &&
        !tensor_to_host(builder->context, tensor, request->arena, elements, &error)) {
        builder_fail_with(builder, &error);
    }
    return !builder->failed;
}

Scalar stored_element(const HostTensor *elements, int64_t index) {
    return (Scalar){.kind = dtype_kind(elements->dtype),
                    .value = dtype_load(elements->dtype, elements->data, index)};
}

static void check_one_element(Request *request, const Tensor *tensor) {
    int64_t count = size_hint(layout_count(&tensor->layout));
    if (count != 1) {
        builder_fail(request->builder, "RuntimeError",
                     "a Tensor with %" PRId64 " elements cannot be converted to Scalar", count);
    }
}

Scalar read_item(Request *request, const Tensor *tensor, const char *reason) {
    check_one_element(request, tensor);
    HostTensor elements;
    return read_elements(request, tensor, reason, &elements) ? stored_element(&elements, 0)
                                                             : scalar_int(0);
}

Scalar read_setting(Request *request, const Tensor *tensor, const char *reason) {
    if (tensor->is_number) {
        builder_fail(request->builder, ERROR_NEEDS_ITEM, "%s", reason);
    }
    return read_item(request, tensor, reason);
}

Argument item_of(Request *request, Tensor *tensor, const char *reason) {
    Builder *builder = request->builder;
    if (!builder->tracing || !builder->keeps_items) {
        return argument_scalar(read_item(request, tensor, reason));
    }
    check_one_element(request, tensor);
    builder->origin.reads_item = true;
    builder->recorded_origin = NULL;

    DType dtype = python_dtype(dtype_kind(tensor->layout.dtype));
    Tensor *element = view_reshape(builder, view_detach(builder, tensor), 0, NULL);
    Tensor *number = copy_contiguous(builder, emit_cast(builder, element, dtype));
    number->is_number = !builder->failed;
    return argument_tensor(number);
}

Argument values_and_indices(Request *request, Tensor *values, Tensor *indices) {
    Argument *items = ARENA_ARRAY(request->arena, Argument, 2);
    items[0] = argument_tensor(values);
    items[1] = argument_tensor(indices);
    return argument_items(ARGUMENT_VALUES_INDICES, items, 2);
}
