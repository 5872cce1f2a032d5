/* Pointwise operators that no script function matches, softmax, and their backward passes. */
#include "compiler/aten/parts.h"
#include "compiler/functions/random.h"
#include "compiler/ops/composites.h"

/* ---- By formula ---- */

/* id, signature, formula. The result is floating, in the dtype that the tensors promote to. */
// clang-format off
#define FORMULAS(X)                                                                                \
    X(tan, "Tensor x", "x -> sin(x) / cos(x)")                                                     \
    /* Half of the argument keeps the exponential finite for as long as the result is. */          \
    X(cosh, "Tensor x", "x -> h = exp(abs(x) * 0.5); h * (0.5 * h) + 0.5 / (h * h)")               \
    X(sinh, "Tensor x",                                                                            \
      "x -> h = exp(abs(x) * 0.5);"                                                                \
      "where(abs(x) < 20, 0.5 * (expm1(x) - expm1(-x)), h * (where(x < 0, -0.5, 0.5) * h))")       \
    X(atanh, "Tensor x", "x -> where(x == 0, x, 0.5 * (log1p(x) - log1p(-x)))")                    \
    X(hardsigmoid, "Tensor x", "x -> minimum(maximum(x + 3, 0), 6) / 6")                           \
    X(hardsigmoid_backward, "Tensor grad, Tensor x",                                               \
      "grad, x -> where(x > -3 & x < 3, grad / 6, 0)")                                             \
    X(threshold_backward, "Tensor grad, Tensor x, Number threshold",                               \
      "grad, x, threshold -> where(x <= threshold, 0, grad)")
// clang-format on

#define AS_ID(id, ...) FORMULA_##id,
enum {
    FORMULAS(AS_ID)
};

static Tensor *by_formula(Request *request) {
#define AS_TEXT(id, signature, formula) (formula),
    static const char *const formulas[] = {FORMULAS(AS_TEXT)};
    Builder *builder = request->builder;
    int count = 0;
    while (is_given(request, count)) {
        count++;
    }
    Layout layout = common_layout(request, request->arguments, count);
    layout.dtype = floating_dtype(layout.dtype);
    Tensor *operands[FORMULA_MAX_OPERANDS];
    for (int i = 0; i < count; i++) {
        operands[i] = operand_as(builder, request->arguments[i], layout.dtype, &layout);
    }
    Tensor *result = formula_build(builder, 0, formulas[request->definition->which], operands);
    return emit_cast(builder, result, layout.dtype);
}

/* ---- By the derivative of an operation ---- */

/* What the operation's own derivative gives for its first operand. Some read the result in its
 * place, so `known` stands for both. */
static Tensor *derivative(Request *request, const Op *op, int setting_count, DimSet dims) {
    Builder *builder = request->builder;
    Layout layout = common_layout(request, request->arguments, 2);
    check_dtype(request, layout.dtype, TAKES_FLOAT);
    Tensor *gradient = operand_as(builder, request->arguments[0], layout.dtype, &layout);
    Tensor *known = operand_as(builder, request->arguments[1], layout.dtype, &layout);
    Tensor *inputs[FORMULA_MAX_OPERANDS] = {known};
    for (int i = 0; i < setting_count; i++) {
        inputs[1 + i] = setting_at(request, 2 + i, known);
    }
    Tensor *gradients[FORMULA_MAX_OPERANDS] = {0};
    Attributes attributes = {.dims = dims};
    op->derive(&(Derivation){.builder = builder,
                             .call = {op, inputs, 1 + setting_count, &attributes},
                             .result = known,
                             .gradient = gradient,
                             .wanted = (const bool[FORMULA_MAX_OPERANDS]){true},
                             .gradients = gradients});
    return gradients[0];
}

static Tensor *composite_backward(Request *request) {
    int setting_count = 0;
    for (; is_given(request, 2 + setting_count); setting_count++) {
        Argument setting = request->arguments[2 + setting_count];
        if (setting.kind == ARGUMENT_SCALAR && setting.scalar.kind == SCALAR_BOOL) {
            break;
        }
    }
    return derivative(request, op_composite(request->definition->which), setting_count, 0);
}

static Tensor *tanh_backward(Request *request) {
    return derivative(request, op_primitive(PRIMITIVE_TANH), 0, 0);
}

static Tensor *gelu_backward(Request *request) {
    bool is_exact = string_equal(request->arguments[2].string, "none");
    return derivative(request, op_composite(is_exact ? COMPOSITE_GELU : COMPOSITE_GELU_TANH), 0, 0);
}

/* ---- Softmax ---- */

static DimSet softmax_dims(Request *request, int index) {
    const Layout *layout = &tensor_at(request, 0)->layout;
    return (1U << dim_of(request, request->arguments[index], layout->rank)) & all_dims(layout);
}

static Tensor *softmax_in(Request *request, DType dtype) {
    check_dtype(request, dtype, TAKES_FLOAT);
    Attributes over = {.dims = softmax_dims(request, 1)};
    Tensor *input = emit_cast(request->builder, tensor_at(request, 0), dtype);
    return BUILD(request->builder, op_composite(request->definition->which), &over, input);
}

static Tensor *softmax(Request *request) {
    DType dtype = tensor_at(request, 0)->layout.dtype;
    return softmax_in(request, flag_at(request, 2) ? dtype_widened(dtype) : dtype);
}

static Tensor *safe_softmax(Request *request) {
    return softmax_in(request, dtype_at(request, 2, tensor_at(request, 0)->layout.dtype));
}

static Tensor *softmax_backward(Request *request) {
    const Op *op = op_composite(request->definition->which);
    Tensor *gradient = derivative(request, op, 0, softmax_dims(request, 2));
    return emit_cast(request->builder, gradient, request->arguments[3].dtype);
}

/* ---- The rest ---- */

static Tensor *bound(Request *request) {
    Builder *builder = request->builder;
    Layout layout = common_layout(request, request->arguments, 2);
    check_bound(request, request->arguments[1], dtype_widened(layout.dtype));
    Tensor *input = operand_as(builder, request->arguments[0], layout.dtype, &layout);
    Tensor *limit = operand_as(builder, request->arguments[1], layout.dtype, &layout);
    return emit_binary(builder, request->definition->which, input, limit);
}

static Tensor *logical_xor(Request *request) {
    Builder *builder = request->builder;
    Layout layout = common_layout(request, request->arguments, 2);
    Tensor *left = operand_as(builder, request->arguments[0], DTYPE_BOOL, &layout);
    Tensor *right = operand_as(builder, request->arguments[1], DTYPE_BOOL, &layout);
    return emit_binary(builder, PRIMITIVE_XOR, left, right);
}

static Tensor *scale_kept(Builder *builder, Tensor *values, Tensor *is_kept, Scalar scale) {
    Tensor *factor = number_like(builder, scale, values);
    Tensor *result =
        FORMULA(builder, "x, kept, scale -> x * where(kept, scale, 0)", values, is_kept, factor);
    return emit_cast(builder, result, values->layout.dtype);
}

static Argument dropout(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Scalar probability = scalar_at(request, 1);
    check_dtype(request, input->layout.dtype, TAKES_FLOAT);
    bool is_training = !is_given(request, 2) || flag_at(request, 2);
    if (!supports(request, is_training && scalar_holds(probability, RELATION_LT, scalar_int(1)),
                  "dropping nothing or everything")) {
        return argument_none();
    }
    Tensor *chance = random_chances(builder, &input->layout);
    Tensor *is_kept =
        emit_binary(builder, PRIMITIVE_LE, emit_scalar(builder, probability, chance), chance);
    Scalar share = scalar_compute(ARITHMETIC_SUB, scalar_float(1), probability);
    Scalar scale = scalar_compute(ARITHMETIC_DIV, scalar_float(1), share);
    return TUPLE(request, scale_kept(builder, input, is_kept, scale), is_kept);
}

static Tensor *dropout_backward(Request *request) {
    Layout layout = common_layout(request, request->arguments, 2);
    check_dtype(request, tensor_at(request, 0)->layout.dtype, TAKES_FLOAT);
    Tensor *is_kept = operand_as(request->builder, request->arguments[1], DTYPE_BOOL, &layout);
    return scale_kept(request->builder, tensor_at(request, 0), is_kept, scalar_at(request, 2));
}

#define AS_DEFINITION(id, signature, formula)                                                      \
    {#id, ATEN, signature, .tensor = by_formula, .which = FORMULA_##id},
#define BACKWARD(name, composite, settings)                                                        \
    {                                                                                              \
        name "_backward", ATEN, "Tensor grad, Tensor x" settings, .tensor = composite_backward,    \
                                                                  .which = COMPOSITE_##composite   \
    }
#define SOFTMAX "Tensor input, int dim, bool half_to_float"
#define SOFTMAX_BACKWARD "Tensor grad, Tensor result, int dim, dtype input_dtype"

static const Definition definitions[] = {
    BACKWARD("sigmoid", SIGMOID, ""),
    BACKWARD("silu", SILU, ""),
    BACKWARD("mish", MISH, ""),
    BACKWARD("hardswish", HARDSWISH, ""),
    BACKWARD("hardtanh", HARDTANH, ", float min_val, float max_val"),
    BACKWARD("softplus", SOFTPLUS, ", float beta, float threshold"),
    BACKWARD("leaky_relu", LEAKY_RELU, ", float negative_slope, bool self_is_result"),
    {"tanh_backward", ATEN, "Tensor grad, Tensor result", .tensor = tanh_backward},
    {"gelu_backward", ATEN, "Tensor grad, Tensor x, *, str approximate='none'",
     .tensor = gelu_backward},
    {"_softmax", ATEN, SOFTMAX, .tensor = softmax, .which = COMPOSITE_SOFTMAX},
    {"_log_softmax", ATEN, SOFTMAX, .tensor = softmax, .which = COMPOSITE_LOG_SOFTMAX},
    {"_safe_softmax", ATEN, "Tensor input, int dim, dtype? dtype=None", .tensor = safe_softmax,
     .which = COMPOSITE_MASKED_SOFTMAX},
    {"_softmax_backward_data", ATEN, SOFTMAX_BACKWARD, .tensor = softmax_backward,
     .which = COMPOSITE_SOFTMAX},
    {"_log_softmax_backward_data", ATEN, SOFTMAX_BACKWARD, .tensor = softmax_backward,
     .which = COMPOSITE_LOG_SOFTMAX},
    {"clamp_min", ATEN, "Tensor input, Operand min", .tensor = bound, .which = PRIMITIVE_MAXIMUM},
    {"clamp_max", ATEN, "Tensor input, Operand max", .tensor = bound, .which = PRIMITIVE_MINIMUM},
    {"logical_xor", ATEN, "Tensor input, Tensor other", .tensor = logical_xor},
    {"native_dropout", ATEN, "Tensor input, float p, bool? train", .value = dropout},
    {"native_dropout_backward", ATEN, "Tensor grad, Tensor mask, float scale",
     .tensor = dropout_backward},
    FORMULAS(AS_DEFINITION)};

const Section aten_pointwise = SECTION("Pointwise", definitions);
