#include "compiler/ops/builder.h"

#include "base/memory.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/view.h"

enum {
    FEW_INPUTS = 8,
};

void builder_init(Builder *builder, const BuilderMethods *methods, Context *context) {
    Layout scalar = {.dtype = DTYPE_FLOAT32};
    *builder = (Builder){.methods = methods, .context = context, .grad_enabled = true};
    builder->placeholder = tensor_on(NULL, &scalar);
    builder->placeholder->storage = storage_new(NULL, 0, NULL);
}

void builder_destroy(Builder *builder) {
    builder_release(builder, 0);
    ARRAY_FREE(&builder->pool);
    tensor_release(builder->placeholder);
    builder->placeholder = NULL;
}

void builder_begin_operation(Builder *builder, const char *name) {
    if (!builder->keeps_origin) {
        builder->origin = (Origin){name, .stack = builder->origin.stack};
        builder->recorded_origin = NULL;
    }
}

Tensor *builder_fail_with(Builder *builder, const Error *error) {
    if (!builder->failed) {
        builder->failed = true;
        builder->error = *error;
    }
    return builder->placeholder;
}

Tensor *builder_fail(Builder *builder, const char *kind, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_vraise(&error, kind, format, arguments);
    va_end(arguments);
    return builder_fail_with(builder, &error);
}

bool builder_take_error(Builder *builder, Error *error) {
    if (!builder->failed) {
        return true;
    }
    *error = builder->error;
    builder->failed = false;
    return false;
}

Tensor *builder_keep(Builder *builder, Tensor *tensor) {
    ARRAY_PUSH(&builder->pool, tensor);
    return tensor;
}

size_t builder_mark(const Builder *builder) {
    return builder->pool.count;
}

void builder_release(Builder *builder, size_t mark) {
    while (builder->pool.count > mark) {
        tensor_release(ARRAY_POP(&builder->pool));
    }
}

static void infer(const Call *call, Layout *layout) {
    const Layout *few[FEW_INPUTS] = {0};
    const Layout **inputs = few;
    if (call->input_count > FEW_INPUTS) {
        inputs = NEW_ARRAY(const Layout *, call->input_count);
    }
    for (int i = 0; i < call->input_count; i++) {
        inputs[i] = &call->inputs[i]->layout;
    }
    op_infer(call->op, call->attributes, inputs, call->input_count, layout);
    if (inputs != few) {
        free(inputs);
    }
}

static bool needs_gradient(const Builder *builder, const Call *call, const Layout *layout) {
    if (!builder->grad_enabled || !call->op->derive || !dtype_is_floating(layout->dtype)) {
        return false;
    }
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i]->requires_grad) {
            return true;
        }
    }
    return false;
}

static void link_view(const Builder *builder, const Call *call, Tensor *result) {
    Tensor *parent = call->inputs[0];
    bool severed = call->op == &op_detach || (!builder->grad_enabled && parent->requires_grad);
    result->storage = storage_retain(parent->storage);

    /* Real memory is shared in any case, so only a history needs the link. */
    if (severed && !builder->tracing) {
        return;
    }
    result->view = NEW(View);
    *result->view = (View){.parent = tensor_retain(parent),
                           .op = call->op,
                           .attributes = *call->attributes,
                           .version = parent->storage->version,
                           .severed = severed};
}

Tensor *build(Builder *builder, const Op *op, Tensor *const *inputs, int input_count,
              const Attributes *attributes) {
    static const Attributes none;
    for (int i = 0; i < input_count; i++) {
        alias_refresh(builder, inputs[i]);
    }
    if (builder->failed) {
        return builder->placeholder;
    }
    Call call = {op, inputs, input_count, attributes ? attributes : &none};
    Layout layout;
    infer(&call, &layout);
    Tensor *result = builder_keep(builder, tensor_on(NULL, &layout));
    result->requires_grad = needs_gradient(builder, &call, &layout);
    if (op->kind == OP_VIEW) {
        link_view(builder, &call, result);
    }
    Error error;
    if (!builder->methods->compute(builder, &call, result, &error)) {
        return builder_fail_with(builder, &error);
    }
    return result;
}

Tensor *build_expansion(Builder *builder, const Call *call, const Layout *layout) {
    bool grad_enabled = builder->grad_enabled;
    builder->grad_enabled = false;
    Tensor *result = call->op->expand(builder, call);
    bool is_fresh = result->layout.offset == 0 && layout_same_strides(&result->layout, layout);
    for (int i = 0; i < call->input_count; i++) {
        is_fresh = is_fresh && result->storage != call->inputs[i]->storage;
    }
    if (!is_fresh) {
        result = copy_like(builder, result, layout);
    }
    builder->grad_enabled = grad_enabled;
    return result;
}

static Scalar convert(Scalar value, DType dtype) {
    if (dtype_is_floating(dtype)) {
        return scalar_compute(ARITHMETIC_TO_FLOAT, value, value);
    }
    if (dtype == DTYPE_BOOL) {
        return scalar_int(scalar_holds(value, RELATION_NE, scalar_int(0)));
    }
    return scalar_compute(ARITHMETIC_TRUNCATE, value, value);
}

Attributes constant_attributes(Scalar value, DType dtype, const Layout *like) {
    Attributes attributes = {.dtype = dtype,
                             .device = like->device,
                             .rank = like->rank,
                             .scalar = convert(value, dtype)};
    for (int dim = 0; dim < like->rank; dim++) {
        attributes.sizes[dim] = like->sizes[dim];
    }
    return attributes;
}

Tensor *build_constant(Builder *builder, Scalar value, DType dtype, const Layout *like) {
    Attributes attributes = constant_attributes(value, dtype, like);
    return build(builder, &op_constant, NULL, 0, &attributes);
}
