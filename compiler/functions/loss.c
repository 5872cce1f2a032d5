/* Loss functions. */
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"
#include "compiler/ops/formula.h"

typedef enum {
    EACH,
    SUM,
    MEAN,
} LossReduction;

/* The older `size_average` and `reduce` outrank `reduction` when either is given. */
static LossReduction summary_of(Request *request, int size_average, int reduce, int reduction) {
    if (is_given(request, size_average) || is_given(request, reduce)) {
        if (is_given(request, reduce) && !flag_at(request, reduce)) {
            return EACH;
        }
        return is_given(request, size_average) && !flag_at(request, size_average) ? SUM : MEAN;
    }
    static const char *const names[] = {[EACH] = "none", [SUM] = "sum", [MEAN] = "mean"};
    const char *name = request->arguments[reduction].string;
    for (LossReduction summary = EACH; summary <= MEAN; summary++) {
        if (string_equal(name, names[summary])) {
            return summary;
        }
    }
    builder_fail(request->builder, "ValueError", "%s is not a valid value for reduction", name);
    return EACH;
}

static Tensor *sum_of_all(Builder *builder, Tensor *tensor) {
    Tensor *sum = emit_reduce(builder, REDUCTION_SUM, tensor, all_dims(&tensor->layout));
    return view_reshape(builder, sum, 0, NULL);
}

/* A mean divides by the total of `weights`, or without them by the number of losses. */
static Tensor *summarize(Builder *builder, Tensor *losses, LossReduction summary, Tensor *weights) {
    if (summary == EACH) {
        return losses;
    }
    Tensor *sum = sum_of_all(builder, losses);
    if (summary == SUM) {
        return sum;
    }
    Tensor *divisor =
        weights ? sum_of_all(builder, weights)
                : emit_scalar(builder, scalar_from_size(layout_count(&losses->layout)), sum);
    return emit_binary(builder, PRIMITIVE_DIV, sum, divisor);
}

static Tensor *mse_loss(Request *request) {
    Builder *builder = request->builder;
    LossReduction summary = summary_of(request, 2, 3, 4);
    Layout layout = common_layout(request, request->arguments, 2);
    layout.dtype =
        promote_dtypes(tensor_at(request, 0)->layout.dtype, tensor_at(request, 1)->layout.dtype);
    check_dtype(request, layout.dtype, TAKES_FLOAT);
    DType wide = dtype_widened(layout.dtype);
    Tensor *input = operand_as(builder, request->arguments[0], wide, &layout);
    Tensor *target = operand_as(builder, request->arguments[1], wide, &layout);
    Tensor *losses = BUILD(builder, op_composite(COMPOSITE_SQUARED_ERROR), NULL, input, target);

    Tensor *weights = tensor_at(request, 5);
    if (weights) {
        if (!same_shape(&weights->layout, &layout)) {
            return builder_fail(builder, "ValueError",
                                "Weights and input must have the same size.");
        }
        check_same_device(request, &layout, &weights->layout);
        weights = setting_at(request, 5, losses);
        losses = emit_binary(builder, PRIMITIVE_MUL, losses, weights);
    }
    return emit_cast(builder, summarize(builder, losses, summary, weights), layout.dtype);
}

/* ---- Cross entropy ---- */

enum {
    INPUT,
    TARGET,
    WEIGHT,
    SIZE_AVERAGE,
    IGNORE_INDEX,
    REDUCE,
    REDUCTION,
    SMOOTHING,
};

/* Every tensor here has the rank of the logits, and is float32 in place of a half type. */
typedef struct {
    Request *request;
    Tensor *logits;
    int dim; /* of the classes */
    Attributes over;
    Tensor *class_weights; /* may be NULL */
    Tensor *losses;        /* of each sample */
    Tensor *weights;       /* of each sample, in a mean; may be NULL */
} Entropy;

static Tensor *class_weights(Request *request, const Layout *logits, int dim) {
    Tensor *weight = tensor_at(request, WEIGHT);
    if (!weight) {
        return NULL;
    }
    check_same_device(request, logits, &weight->layout);
    check_same_dtype(request, logits, &weight->layout);
    if (!same_shape(&weight->layout, &(Layout){.rank = 1, .sizes = {logits->sizes[dim]}})) {
        return REFUSE(request,
                      "weight of shape %s does not match the classes of an input of shape %s",
                      shape_text(request, &weight->layout), shape_text(request, logits));
    }
    Size sizes[MAX_RANK];
    for (int i = 0; i < logits->rank; i++) {
        sizes[i] = i == dim ? logits->sizes[dim] : 1;
    }
    return view_reshape(request->builder, emit_widen(request->builder, weight), logits->rank,
                        sizes);
}

/* The weighted log-probability of every class. */
static Tensor *weighted_logs(const Entropy *entropy) {
    Builder *builder = entropy->request->builder;
    Tensor *logs =
        BUILD(builder, op_composite(COMPOSITE_LOG_SOFTMAX), &entropy->over, entropy->logits);
    return entropy->class_weights
               ? emit_binary(builder, PRIMITIVE_MUL, logs, entropy->class_weights)
               : logs;
}

/* Mixes in the loss against a uniform target. */
static void smooth(Entropy *entropy) {
    Request *request = entropy->request;
    Argument amount = request->arguments[SMOOTHING];
    if (is_constant(amount, 0) || !scalar_holds(amount.scalar, RELATION_GT, scalar_int(0))) {
        return;
    }
    if (scalar_holds(amount.scalar, RELATION_GT, scalar_int(1))) {
        REFUSE(request, "label_smoothing must be between 0.0 and 1.0. Got: %g",
               scalar_real(amount.scalar));
    }
    Tensor *logs = weighted_logs(entropy);
    Tensor *share = setting_at(request, SMOOTHING, entropy->losses);
    entropy->losses =
        FORMULA_OVER(request->builder, entropy->over.dims,
                     "losses, logs, share -> (1 - share) * losses - share * mean(logs)",
                     entropy->losses, logs, share);
}

static void against_probabilities(Entropy *entropy) {
    Request *request = entropy->request;
    check_dtype(request, tensor_at(request, TARGET)->layout.dtype, TAKES_FLOAT);
    if (scalar_holds(scalar_at(request, IGNORE_INDEX), RELATION_GE, scalar_int(0))) {
        REFUSE(request, "ignore_index is not supported for floating point target");
    }
    Tensor *logs = weighted_logs(entropy);
    Tensor *target = setting_at(request, TARGET, logs);
    entropy->losses = FORMULA_OVER(request->builder, entropy->over.dims,
                                   "logs, target -> -sum(logs * target)", logs, target);
    smooth(entropy);
}

/* The class of each sample, with size 1 in the place of the classes. */
static Tensor *target_classes(const Entropy *entropy) {
    Request *request = entropy->request;
    Tensor *target = tensor_at(request, TARGET);
    const Layout *logits = &entropy->logits->layout;
    if (target->layout.dtype != DTYPE_INT64) {
        return REFUSE(request, "cross_entropy expected the target to be int64, but got %s",
                      dtype_name(target->layout.dtype));
    }
    bool kept_dim = logits->rank == 1 && target->layout.rank == 1;
    Tensor *classes = kept_dim || target->layout.rank != logits->rank - 1
                          ? target
                          : view_unsqueeze(request->builder, target, entropy->dim);
    Layout wanted = *logits;
    wanted.sizes[entropy->dim] = 1;
    if ((classes == target && !kept_dim) || !same_shape(&classes->layout, &wanted)) {
        return builder_fail(request->builder, "ValueError",
                            "cross_entropy got an input of shape %s and a target of shape %s",
                            shape_text(request, logits), shape_text(request, &target->layout));
    }
    return classes;
}

/* Finds each sample's class by comparing positions with it, which fuses where a gather would not.
 */
static void against_classes(Entropy *entropy) {
    Request *request = entropy->request;
    Builder *builder = request->builder;
    Tensor *logits = entropy->logits;
    DimSet dims = entropy->over.dims;
    Size count = logits->layout.sizes[entropy->dim];
    DType narrow = position_dtype(count);

    Tensor *target = target_classes(entropy);
    Tensor *ignored =
        emit_with_scalar(builder, PRIMITIVE_EQ, target, scalar_at(request, IGNORE_INDEX));
    Tensor *limit = emit_scalar(builder, scalar_from_size(count), target);
    target = FORMULA(builder, "t, ignored, limit -> check_index(t, ignored | t >= 0 & t < limit)",
                     target, ignored, limit);
    target = emit_cast(builder, target, narrow);
    Tensor *position = emit_positions(builder, &logits->layout, entropy->dim, narrow);

    bool grad_enabled = builder->grad_enabled;
    builder->grad_enabled = false;
    Tensor *peak = emit_reduce(builder, REDUCTION_MAX, logits, dims);
    Tensor *total = FORMULA_OVER(builder, dims, "x, peak -> sum(exp(x - peak))", logits, peak);
    builder->grad_enabled = grad_enabled;
    entropy->losses = BUILD(builder, op_composite(COMPOSITE_CLASS_LOSS), &entropy->over, logits,
                            peak, total, position, target);

    Tensor *weights = emit_scalar(builder, scalar_int(1), entropy->losses);
    if (entropy->class_weights) {
        weights = FORMULA_OVER(builder, dims, "w, position, t -> sum(where(position == t, w, 0))",
                               entropy->class_weights, position, target);
        entropy->losses = emit_binary(builder, PRIMITIVE_MUL, entropy->losses, weights);
    }
    smooth(entropy);
    entropy->losses =
        FORMULA(builder, "x, ignored -> where(ignored, 0, x)", entropy->losses, ignored);
    entropy->weights = FORMULA(builder, "x, ignored -> where(ignored, 0, x)", weights, ignored);
}

static Tensor *cross_entropy(Request *request) {
    Builder *builder = request->builder;
    const Layout *input = &tensor_at(request, INPUT)->layout;
    const Layout *target = &tensor_at(request, TARGET)->layout;
    LossReduction summary = summary_of(request, SIZE_AVERAGE, REDUCE, REDUCTION);
    check_dtype(request, input->dtype, TAKES_FLOAT);
    check_same_device(request, input, target);
    if (input->rank == 0) {
        return REFUSE(request, "cross_entropy needs an input with at least 1 dimension");
    }

    Entropy entropy = {.request = request, .dim = input->rank == 1 ? 0 : 1};
    entropy.over.dims = 1U << entropy.dim;
    entropy.logits = emit_widen(builder, tensor_at(request, INPUT));
    entropy.class_weights = class_weights(request, input, entropy.dim);
    if (builder->failed) {
        return builder->placeholder;
    }
    DType dtype = input->dtype;
    bool has_probabilities = same_shape(input, target);
    if (has_probabilities) {
        dtype = promote_dtypes(dtype, target->dtype);
        entropy.logits = emit_cast(builder, entropy.logits, dtype_widened(dtype));
        entropy.class_weights =
            entropy.class_weights ? emit_cast(builder, entropy.class_weights, dtype_widened(dtype))
                                  : NULL;
        against_probabilities(&entropy);
    } else {
        against_classes(&entropy);
    }
    Tensor *losses =
        summary == EACH ? view_squeeze(builder, entropy.losses, entropy.over.dims) : entropy.losses;
    if (summary == EACH && !has_probabilities) {
        losses = with_contiguous_strides(builder, losses);
    }
    return emit_cast(builder, summarize(builder, losses, summary, entropy.weights), dtype);
}

static const Definition definitions[] = {
    {"cross_entropy", FUNCTIONAL,
     "Tensor input, Tensor target, Tensor? weight=None, bool? size_average=None, "
     "int ignore_index=-100, bool? reduce=None, str reduction='mean', float label_smoothing=0.0",
     .tensor = cross_entropy},
    {"mse_loss", FUNCTIONAL,
     "Tensor input, Tensor target, bool? size_average=None, bool? reduce=None, "
     "str reduction='mean', Tensor? weight=None",
     .tensor = mse_loss},
};

const Section loss_section = SECTION("Losses", definitions);
