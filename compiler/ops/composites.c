#include "compiler/ops/composites.h"

#include "compiler/ops/formula.h"

static void infer_pointwise(const Attributes *attributes, const Layout *const *inputs, int count,
                            Layout *result) {
    op_infer(op_primitive(PRIMITIVE_ADD), attributes, inputs, count, result);
    result->dtype = inputs[0]->dtype;
}

static void infer_reduced(const Attributes *attributes, const Layout *const *inputs, int count,
                          Layout *result) {
    (void)count;
    op_infer(op_reduction(REDUCTION_SUM), attributes, inputs, 1, result);
}

/* id, name, operands, value, and the derivative for each operand that has one */
#define COMPOSITE(kind, infer_rule, id, op_name, names, formula, ...)                              \
    [COMPOSITE_##id] = {                                                                           \
        .op = {(op_name), (kind), .infer = (infer_rule), .expand = formula_expand,                 \
               .derive = formula_derive},                                                          \
        .operands = (names),                                                                       \
        .value = (formula),                                                                        \
        .derivatives = {__VA_ARGS__},                                                              \
    }
#define POINTWISE(...) COMPOSITE(OP_POINTWISE, infer_pointwise, __VA_ARGS__)
#define ROWWISE(...) COMPOSITE(OP_OTHER, infer_like_first, __VA_ARGS__)
#define REDUCING(...) COMPOSITE(OP_REDUCTION, infer_reduced, __VA_ARGS__)

static const char softmax_derivative[] = "result * (grad - sum(grad * result))";

/* Unlike amax, max counts every NaN as a tie. */
static const char shared_with_nans[] =
    "hit = x == result | x != x; where(hit, grad / sum(where(hit, 1, 0)), 0)";

static const char only_where_chosen[] = "where(position == chosen, grad, 0)";

// clang-format off
static const FormulaOp composites[COMPOSITE_COUNT] = {
    POINTWISE(SIGN, "sign", "x",
              "where(x > 0, 1, where(x < 0, -1, 0))",
              "0"),
    POINTWISE(RECIPROCAL, "reciprocal", "x",
              "1 / x",
              "-grad * (result * result)"),
    POINTWISE(RSQRT, "rsqrt", "x",
              "1 / sqrt(x)",
              "-0.5 * grad * (result * result * result)"),
    POINTWISE(SQUARE, "square", "x",
              "x * x",
              "grad * (2 * x)"),
    POINTWISE(SQUARED_ERROR, "squared_error", "x, y",
              "gap = x - y; gap * gap",
              "grad * (2 * (x - y))", "grad * (2 * (y - x))"),
    POINTWISE(CUBE, "cube", "x",
              "x * x * x",
              "grad * (3 * (x * x))"),
    POINTWISE(POWER_HALF, "power_half", "x",
              "sqrt(x)",
              "grad * (0.5 / sqrt(x))"),
    POINTWISE(POWER_MINUS_HALF, "power_minus_half", "x",
              "1 / sqrt(x)",
              "grad * (-0.5 / (x * sqrt(x)))"),
    POINTWISE(POWER_MINUS_1, "power_minus_1", "x",
              "1 / x",
              "grad * (-1 / (x * x))"),
    POINTWISE(POWER_MINUS_2, "power_minus_2", "x",
              "1 / (x * x)",
              "grad * (-2 / (x * x * x))"),
    POINTWISE(TRUNC_DIVIDE, "trunc_divide", "x, y",
              "trunc(x / y)",
              "0", "0"),
    POINTWISE(LERP, "lerp", "start, end, weight",
              "gap = end - start;"
              "where(abs(weight) < 0.5, start + weight * gap, end - gap * (1 - weight))",
              "grad * (1 - weight)", "grad * weight", "grad * (end - start)"),
    /* At a bound that is a number the gradient is 0. A bound that is a tensor takes half. */
    POINTWISE(CLAMP, "clamp", "x, low, high",
              "minimum(maximum(x, low), high)",
              "where(x > low & x < high, grad, 0)"),
    POINTWISE(CLAMP_MIN, "clamp_min", "x, low",
              "maximum(x, low)",
              "where(x > low, grad, 0)"),
    POINTWISE(CLAMP_MAX, "clamp_max", "x, high",
              "minimum(x, high)",
              "where(x < high, grad, 0)"),
    POINTWISE(CLAMP_BETWEEN, "clamp_between", "x, low, high",
              "minimum(maximum(x, low), high)",
              "tied = (x == low | x == high) & low < high;"
              "where(x < low | x > high, 0, where(tied, grad * 0.5, grad))",
              "where(x < low & low <= high, grad, where(x == low & low < high, grad * 0.5, 0))",
              "where(x > high | high < low, grad, where(x == high & low < high, grad * 0.5, 0))"),
    POINTWISE(OVERWRITE, "overwrite", "value, old",
              "value",
              "grad", "0"),
    POINTWISE(SHARE_GRADIENT, "share_gradient", "x, shares",
              "x",
              "where(shares == 0, 0, grad / shares)"),
    POINTWISE(NAN_TO_NUM, "nan_to_num", "x, nan, high, low",
              "where(x != x, nan, where(x == inf, high, where(x == -inf, low, x)))",
              "grad * where(abs(x) < inf, 1, 0)"),
    POINTWISE(SIGMOID, "sigmoid", "x",
              "1 / (1 + exp(-x))",
              "grad * (1 - result) * result"),
    POINTWISE(RELU, "relu", "x",
              "maximum(x, 0)",
              "where(result <= 0, 0, grad)"),
    POINTWISE(LEAKY_RELU, "leaky_relu", "x, slope",
              "where(x > 0, x, x * slope)",
              "where(x > 0, grad, grad * slope)"),
    POINTWISE(GELU, "gelu", "x",
              "x * 0.5 * (1 + erf(x * sqrt_half))",
              "density = one_over_sqrt_two_pi * exp(x * x * -0.5);"
              "grad * (0.5 * (1 + erf(x * sqrt_half)) + x * density)"),
    POINTWISE(GELU_TANH, "gelu_tanh", "x",
              "0.5 * x * (1 + tanh(sqrt_two_over_pi * (x + 0.044715 * (x * x * x))))",
              "t = tanh(sqrt_two_over_pi * (x + 0.044715 * (x * x * x)));"
              "slope = sqrt_two_over_pi * (1 + 0.134145 * (x * x));"
              "grad * (0.5 * (1 + t) + 0.5 * x * (1 - t * t) * slope)"),
    POINTWISE(SILU, "silu", "x",
              "x / (1 + exp(-x))",
              "s = 1 / (1 + exp(-x)); grad * s * (1 + x * (1 - s))"),
    POINTWISE(SOFTPLUS, "softplus", "x, beta, threshold",
              "z = x * beta; where(z > threshold, x, log1p(exp(z)) / beta)",
              "z = x * beta; e = exp(z); where(z > threshold, grad, grad * e / (e + 1))"),
    POINTWISE(ELU, "elu", "x, alpha",
              "where(x <= 0, expm1(x) * alpha, x)",
              "where(x > 0, grad, grad * alpha * exp(x))"),
    POINTWISE(HARDTANH, "hardtanh", "x, low, high",
              "minimum(maximum(x, low), high)",
              "where(x > low & x < high, grad, 0)"),
    POINTWISE(HARDSWISH, "hardswish", "x",
              "x * minimum(maximum(x + 3, 0), 6) / 6",
              "where(x <= -3, 0, where(x >= 3, grad, grad * (x / 3 + 0.5)))"),
    POINTWISE(MISH, "mish", "x",
              "x * tanh(log1p(exp(x)))",
              "t = tanh(log1p(exp(x))); grad * (t + x / (1 + exp(-x)) * (1 - t * t))"),

    ROWWISE(SOFTMAX, "softmax", "x",
            "e = exp(x - amax(x)); e * (1 / sum(e))",
            softmax_derivative),
    /* A row that is all -inf gives zeros, as attention needs. */
    ROWWISE(MASKED_SOFTMAX, "masked_softmax", "x",
            "peak = amax(x); masked = peak == -inf; e = exp(x - where(masked, 0, peak));"
            "e * where(masked, 0, 1 / sum(e))",
            softmax_derivative),
    ROWWISE(LOG_SOFTMAX, "log_softmax", "x",
            "shifted = x - amax(x); shifted - log(sum(exp(shifted)))",
            "grad - exp(result) * sum(grad)"),
    /* In these two, and in class_loss, the row's statistics come in without a history: the
     * derivative for x accounts for them, and backward need not compute them again. */
    ROWWISE(STANDARDIZE, "standardize", "x, center, scale",
            "(x - center) * scale",
            "unit = (x - center) * scale;" STANDARDIZE_DERIVATIVE),
    ROWWISE(RMS_SCALE, "rms_scale", "x, scale",
            "x * scale",
            "unit = x * scale; scale * (grad - unit * mean(grad * unit))"),

    REDUCING(MAX_OF_ALL, "max_of_all", "x", "amax(x)", shared_with_nans),
    REDUCING(MIN_OF_ALL, "min_of_all", "x", "amin(x)", shared_with_nans),
    REDUCING(MAX_AT, "max_at", "x, position, chosen", "amax(x)", only_where_chosen),
    REDUCING(MIN_AT, "min_at", "x, position, chosen", "amin(x)", only_where_chosen),
    /* PyTorch divides the product by each factor, unless some row, any row, holds a zero. */
    REDUCING(PROD_ALONG, "prod_along", "x, zero_anywhere",
             "prod(x)",
             "zero = where(x == 0, 1, 0); huge = where(abs(x) == inf, 1, 0);"
             "lost = where(x != x, 1, 0); tame = where(zero + huge + lost == 0, x, where(x < 0, -1, 1));"
             "others = prod(tame) / tame * where(sum(zero) > zero, 0, 1) * where(sum(huge) > huge, inf, 1);"
             "grad * where(zero_anywhere == 0, result / x, where(sum(lost) > lost, result, others))"),
    REDUCING(VAR, "var", "x, divisor",
             "centered = x - mean(x); sum(centered * centered) / divisor",
             "grad * (2 / divisor) * (x - mean(x))"),
    /* The mean of equal values may round to another, and the derivative would magnify that. */
    REDUCING(STD, "std", "x, divisor",
             "width = amax(x) - amin(x); centered = x - mean(x);"
             "sqrt(where(width == 0, 0, sum(centered * centered)) / divisor)",
             "where(result == 0, 0, grad / result) / divisor * (x - mean(x))"),
    REDUCING(LOGSUMEXP, "logsumexp", "x",
             "peak = amax(x); shift = where(abs(peak) == inf, 0, peak);"
             "log(sum(exp(x - shift))) + shift",
             "grad * exp(x - result)"),
    REDUCING(CLASS_LOSS, "class_loss", "x, peak, total, position, target",
             "log(total) - (sum(where(position == target, x, 0)) - peak)",
             "exp(x - peak) * (grad / total) - where(position == target, grad, 0)"),
};
// clang-format on

const Op *op_composite(Composite composite) {
    return &composites[composite].op;
}
