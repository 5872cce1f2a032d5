/* The composites: compositions that carry a derivative of their own.
 *
 * Each result has the dtype of the first operand. The other floating operands have that dtype, or
 * float32 beside a half type. Scalar settings are operands too, so that they can be symbolic.
 * composites.c names the operands. */
#pragma once

#include "compiler/ops/op.h"

/* The gradient of a layer norm's `x`, from grad, x, center, scale and unit. Where the incoming one
 * is infinite, the order of PyTorch's own terms decides between NaN and an infinity. */
#define STANDARDIZE_DERIVATIVE                                                                     \
    "level = mean(grad); tilt = level * center - mean(grad * x);"                                  \
    "where(abs(level) < inf, scale * (grad - level - unit * mean(grad * unit)),"                   \
    "      grad + tilt * x - (tilt * center + level))"

typedef enum {
    /* Pointwise. */
    COMPOSITE_SIGN,
    COMPOSITE_RECIPROCAL,
    COMPOSITE_RSQRT,
    COMPOSITE_SQUARE,
    COMPOSITE_SQUARED_ERROR,
    COMPOSITE_CUBE,
    COMPOSITE_POWER_HALF,
    COMPOSITE_POWER_MINUS_HALF,
    COMPOSITE_POWER_MINUS_1,
    COMPOSITE_POWER_MINUS_2,
    COMPOSITE_TRUNC_DIVIDE,
    COMPOSITE_LERP,
    COMPOSITE_CLAMP,
    COMPOSITE_CLAMP_MIN,
    COMPOSITE_CLAMP_MAX,
    COMPOSITE_CLAMP_BETWEEN,
    COMPOSITE_OVERWRITE,
    COMPOSITE_SHARE_GRADIENT,
    COMPOSITE_NAN_TO_NUM,
    COMPOSITE_SIGMOID,
    COMPOSITE_RELU,
    COMPOSITE_LEAKY_RELU,
    COMPOSITE_GELU,
    COMPOSITE_GELU_TANH,
    COMPOSITE_SILU,
    COMPOSITE_SOFTPLUS,
    COMPOSITE_ELU,
    COMPOSITE_HARDTANH,
    COMPOSITE_HARDSWISH,
    COMPOSITE_MISH,

    /* Over `dims`, with a contiguous result in the shape of the first operand. */
    COMPOSITE_SOFTMAX,
    COMPOSITE_MASKED_SOFTMAX,
    COMPOSITE_LOG_SOFTMAX,
    COMPOSITE_STANDARDIZE,
    COMPOSITE_RMS_SCALE,

    /* Reductions over `dims`. */
    COMPOSITE_MAX_OF_ALL,
    COMPOSITE_MIN_OF_ALL,
    COMPOSITE_MAX_AT,
    COMPOSITE_MIN_AT,
    COMPOSITE_PROD_ALONG,
    COMPOSITE_VAR,
    COMPOSITE_STD,
    COMPOSITE_LOGSUMEXP,
    COMPOSITE_CLASS_LOSS,

    COMPOSITE_COUNT,
} Composite;

const Op *op_composite(Composite composite);
