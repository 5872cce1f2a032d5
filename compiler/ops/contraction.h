/* Attention and convolution as whole library calls, in float32 on the CPU.
 *
 * They have no derivatives, since a host's graph brings its own backward pass, and only a graph can
 * hold them. No operand is empty. kernels/device.h says what each computes. */
#pragma once

#include "compiler/ops/op.h"

enum {
    MAX_SIDE_RESULTS = 2,
};

/* (call): a further result of a library call, which is computed only if this node is used.
 * `result_index` says which. The attributes describe it as they do a source. */
extern const Op op_side_result;

/* Operands go by batch, head, position and feature. Results lie with their heads inside their
 * positions, which is how the next product wants them. `scalar` is the scale.
 *
 * (query, key, value, perhaps a mask): the result. Its side result is the log totals, as
 * [batch, position, head, 1]. */
extern const Op op_attention;

/* (query, key, value, gradient, log totals, expectations, perhaps a mask): the query's gradient.
 * The side results are those of the key and the value, as [batch, position, query's head, feature].
 */
extern const Op op_attention_backward;

/* `rank` and `sizes` describe the result of each, and `window` has its last dimensions. Images come
 * out with their channels innermost, whatever their operands' strides. What follows takes that
 * order over, so a whole network stays in it. */
extern const Op op_convolution;         /* (input, weights) */
extern const Op op_convolution_input;   /* (gradient, weights): the input's gradient */
extern const Op op_convolution_weights; /* (gradient, input): the weights' gradient */
