/* softmax and the norms. */
#include <float.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"
#include "compiler/ops/formula.h"

static Tensor *softmax(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    int rank = input->layout.rank;
    DType dtype = dtype_at(request, 2, input->layout.dtype);
    check_dtype(request, dtype, TAKES_FLOAT);

    /* PyTorch's old choice for F.softmax without a dimension. */
    int dim = rank == 0 || rank == 1 || rank == 3 ? 0 : 1;
    if (is_given(request, 1)) {
        dim = dim_of(request, request->arguments[1], rank);
    }
    Attributes over = {.dims = (1U << dim) & all_dims(&input->layout)};
    input = emit_cast(builder, input, dtype);
    return BUILD(builder, op_composite(request->definition->which), &over, input);
}

/* Checks the input against `normalized_shape`, and the parameters that follow it. */
static DimSet normalized_dims(Request *request, int parameter_count) {
    const Layout *input = &tensor_at(request, 0)->layout;
    check_dtype(request, input->dtype, TAKES_FLOAT);
    Layout shape = shape_of(request, request->arguments[1]);
    int first = input->rank - shape.rank;
    bool fits = shape.rank > 0 && first >= 0;
    for (int dim = 0; fits && dim < shape.rank; dim++) {
        fits = size_holds(shape.sizes[dim], RELATION_EQ, input->sizes[first + dim]);
    }
    if (!fits) {
        REFUSE(request, "%s expected an input whose shape ends in normalized_shape=%s, but got %s",
               request->definition->name, shape_text(request, &shape), shape_text(request, input));
        return 0;
    }

    for (int i = 2; i < 2 + parameter_count; i++) {
        const Tensor *parameter = tensor_at(request, i);
        if (parameter && !same_shape(&parameter->layout, &shape)) {
            REFUSE(request, "Expected %s to be of same shape as normalized_shape=%s, but got %s",
                   i == 2 ? "weight" : "bias", shape_text(request, &shape),
                   shape_text(request, &parameter->layout));
        }
        if (parameter) {
            check_same_device(request, input, &parameter->layout);
        }
    }
    return all_dims(input) & ~((1U << first) - 1);
}

static Tensor *apply_parameter(Request *request, Primitive primitive, Tensor *value, int index) {
    if (!is_given(request, index)) {
        return value;
    }
    return emit_binary(request->builder, primitive, value, setting_at(request, index, value));
}

static Tensor *layer_norm(Request *request) {
    Builder *builder = request->builder;
    const Layout *input = &tensor_at(request, 0)->layout;
    Attributes over = {.dims = normalized_dims(request, 2)};
    for (int i = 2; i <= 3; i++) {
        if (is_given(request, i) &&
            tensor_at(request, i)->layout.dtype != dtype_widened(input->dtype)) {
            check_same_dtype(request, input, &tensor_at(request, i)->layout);
        }
    }
    Tensor *wide = emit_widen(builder, tensor_at(request, 0));

    bool grad_enabled = builder->grad_enabled;
    builder->grad_enabled = false;
    Tensor *center = FORMULA_OVER(builder, over.dims, "x -> mean(x)", wide);
    Tensor *eps = setting_at(request, 4, center);
    Tensor *scale = FORMULA_OVER(builder, over.dims,
                                 "x, center, eps -> d = x - center; 1 / sqrt(mean(d * d) + eps)",
                                 wide, center, eps);
    builder->grad_enabled = grad_enabled;

    Tensor *result =
        BUILD(builder, op_composite(COMPOSITE_STANDARDIZE), &over, wide, center, scale);
    result = apply_parameter(request, PRIMITIVE_MUL, result, 2);
    result = apply_parameter(request, PRIMITIVE_ADD, result, 3);
    return emit_cast(builder, result, input->dtype);
}

static Tensor *rms_norm(Request *request) {
    Builder *builder = request->builder;
    DType dtype = tensor_at(request, 0)->layout.dtype;
    Attributes over = {.dims = normalized_dims(request, 1)};
    Tensor *wide = emit_widen(builder, tensor_at(request, 0));
    if (!is_given(request, 3)) {
        double epsilon = dtype == DTYPE_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
        request->arguments[3] = argument_scalar(scalar_float(epsilon));
    }

    bool grad_enabled = builder->grad_enabled;
    builder->grad_enabled = false;
    Tensor *power = FORMULA_OVER(builder, over.dims, "x -> mean(x * x)", wide);
    Tensor *eps = setting_at(request, 3, power);
    Tensor *scale = FORMULA(builder, "power, eps -> 1 / sqrt(power + eps)", power, eps);
    builder->grad_enabled = grad_enabled;

    Tensor *result = BUILD(builder, op_composite(COMPOSITE_RMS_SCALE), &over, wide, scale);
    result = emit_cast(builder, apply_parameter(request, PRIMITIVE_MUL, result, 2), dtype);
    return layout_is_channels_last(&tensor_at(request, 0)->layout)
               ? with_channels_last(builder, result)
               : result;
}

#define ALONG_DIM "Tensor input, int dim, dtype? dtype=None"
#define ALONG_ANY_DIM "Tensor input, int? dim=None, *, dtype? dtype=None"
#define NORMALIZED "Tensor input, ints normalized_shape, Tensor? weight=None"

static const Definition definitions[] = {
    {"softmax", ANYWHERE, ALONG_DIM, .tensor = softmax, .which = COMPOSITE_SOFTMAX},
    {"softmax", FUNCTIONAL, ALONG_ANY_DIM, .tensor = softmax, .which = COMPOSITE_SOFTMAX},
    {"log_softmax", ANYWHERE, ALONG_DIM, .tensor = softmax, .which = COMPOSITE_LOG_SOFTMAX},
    {"log_softmax", FUNCTIONAL, ALONG_ANY_DIM, .tensor = softmax, .which = COMPOSITE_LOG_SOFTMAX},
    {"layer_norm", TORCH | FUNCTIONAL, NORMALIZED ", Tensor? bias=None, Number eps=1e-5",
     .tensor = layer_norm},
    {"rms_norm", TORCH | FUNCTIONAL, NORMALIZED ", Number? eps=None", .tensor = rms_norm},
};

const Section normalization_section = SECTION("Normalisation", definitions);
