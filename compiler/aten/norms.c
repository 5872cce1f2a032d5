/* Layer and batch normalisation, forward and backward, and the moments that other norms use. */
#include "compiler/aten/parts.h"
#include "compiler/ops/composites.h"

typedef struct {
    Tensor *mean;
    Tensor *variance;
    Tensor *scale; /* one over the deviation */
} Moments;

static Tensor *scale_of(Request *request, Tensor *variance, int eps_index) {
    Tensor *eps = number_like(request->builder, scalar_at(request, eps_index), variance);
    return FORMULA(request->builder, "variance, eps -> 1 / sqrt(variance + eps)", variance, eps);
}

static Moments moments_of(Builder *builder, Tensor *input, DimSet dims) {
    Tensor *mean = FORMULA_OVER(builder, dims, "x -> mean(x)", input);
    Tensor *variance = FORMULA_OVER(builder, dims, "x, m -> d = x - m; mean(d * d)", input, mean);
    return (Moments){mean, variance, NULL};
}

/* The variance with `correction` fewer degrees of freedom. */
static Tensor *corrected(Builder *builder, Tensor *variance, Size count, Scalar correction) {
    Scalar all = scalar_from_size(count);
    Scalar freedom = scalar_compute(ARITHMETIC_SUB, all, correction);
    freedom = scalar_compute(ARITHMETIC_MAX, freedom, scalar_int(0));
    Tensor *samples = number_like(builder, all, variance);
    return FORMULA(builder, "v, n, freedom -> v * (n / freedom)", variance, samples,
                   number_like(builder, freedom, variance));
}

static Argument variance_and_mean(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    const Layout *layout = &input->layout;
    check_dtype(request, layout->dtype, TAKES_FLOAT);
    Argument given = request->arguments[1];
    DimSet dims = is_given(request, 1) && given.count ? dims_of(request, given, layout->rank)
                                                      : all_dims(layout);
    Moments moments = moments_of(builder, input, dims);
    Scalar correction = is_given(request, 2) ? scalar_at(request, 2) : scalar_int(1);
    Tensor *results[] = {
        corrected(builder, moments.variance, reduced_count(layout, dims), correction),
        moments.mean};
    for (size_t i = 0; i < COUNT(results); i++) {
        results[i] = view_squeeze(builder, emit_cast(builder, results[i], layout->dtype),
                                  flag_at(request, 3) ? 0 : dims);
    }
    return tuple_of(request, results, COUNT(results));
}

/* ---- What the norms share ---- */

/* A norm's input, and the shape in which its parameters broadcast to that. */
typedef struct {
    Request *request;
    Tensor *input; /* widened */
    DType dtype;
    Layout parameter;
    DimSet normalized;
    DimSet shared; /* the dimensions along which a parameter repeats */
} Norm;

static Norm norm_of(Request *request, Tensor *input, DimSet normalized, DimSet shared) {
    check_dtype(request, input->layout.dtype, TAKES_FLOAT);
    supports(request, !layout_is_empty(&input->layout), "an empty input");
    Norm norm = {request,
                 emit_widen(request->builder, input),
                 input->layout.dtype,
                 input->layout,
                 normalized,
                 shared};
    for (int dim = 0; dim < input->layout.rank; dim++) {
        norm.parameter.sizes[dim] = shared >> dim & 1 ? 1 : input->layout.sizes[dim];
    }
    return norm;
}

/* The argument in that shape and in the norm's working dtype. `otherwise` stands for None. */
static Tensor *operand_in(const Norm *norm, int index, const Layout *shape, int otherwise) {
    Builder *builder = norm->request->builder;
    Tensor *given = tensor_at(norm->request, index);
    if (!given) {
        return build_constant(builder, scalar_int(otherwise), norm->input->layout.dtype, shape);
    }
    check_same_device(norm->request, &given->layout, &norm->input->layout);
    supports(norm->request,
             size_holds(layout_count(&given->layout), RELATION_EQ, layout_count(shape)),
             "a parameter of that shape");
    given = emit_cast(builder, given, norm->input->layout.dtype);
    return view_reshape(builder, given, shape->rank, shape->sizes);
}

static Tensor *with_parameter(const Norm *norm, Primitive primitive, Tensor *value, int index) {
    if (!is_given(norm->request, index)) {
        return value;
    }
    return emit_binary(norm->request->builder, primitive, value,
                       operand_in(norm, index, &norm->parameter, 0));
}

/* The weight and the bias are the arguments from `index` on. */
static Tensor *normalize(const Norm *norm, Moments moments, int index) {
    Builder *builder = norm->request->builder;
    Tensor *result = FORMULA(builder, "x, m, scale -> (x - m) * scale", norm->input, moments.mean,
                             moments.scale);
    result = with_parameter(norm, PRIMITIVE_MUL, result, index);
    return emit_cast(builder, with_parameter(norm, PRIMITIVE_ADD, result, index + 1), norm->dtype);
}

static Tensor *widened_gradient(const Norm *norm) {
    Tensor *gradient = tensor_at(norm->request, 0);
    supports(norm->request, same_shape(&gradient->layout, &norm->input->layout),
             "a gradient of another shape");
    return emit_cast(norm->request->builder, gradient, norm->input->layout.dtype);
}

/* A sum over the dimensions that share a parameter, as that parameter's gradient. */
static Tensor *as_parameter(const Norm *norm, Tensor *sum, const Tensor *parameter) {
    Builder *builder = norm->request->builder;
    sum = emit_cast(builder, sum, parameter ? parameter->layout.dtype : norm->dtype);
    return view_squeeze(builder, sum, norm->shared);
}

/* PyTorch's CUDA kernels save these without rounding them to a half type. */
static Tensor *as_saved_moment(const Norm *norm, Tensor *moment) {
    bool is_rounded = moment->layout.device == DEVICE_CPU;
    return is_rounded ? emit_cast(norm->request->builder, moment, norm->dtype) : moment;
}

/* ---- Layer norm ---- */

static Norm layer_norm_of(Request *request, int index) {
    Tensor *input = tensor_at(request, index);
    int first = input->layout.rank - (int)request->arguments[index + 1].count;
    DimSet leading = supports(request, first >= 0, "that normalized shape") ? (1U << first) - 1 : 0;
    return norm_of(request, input, all_dims(&input->layout) & ~leading, leading);
}

static Argument layer_norm(Request *request) {
    Builder *builder = request->builder;
    Norm norm = layer_norm_of(request, 0);
    Moments moments = moments_of(builder, norm.input, norm.normalized);
    moments.scale = scale_of(request, moments.variance, 4);
    Tensor *result = normalize(&norm, moments, 2);
    Tensor *mean = as_saved_moment(&norm, moments.mean);
    return TUPLE(request, result, mean, as_saved_moment(&norm, moments.scale));
}

/* A half type may come with a rounded mean, which can be far off beside the deviation. */
static Moments saved_moments(const Norm *norm, int index) {
    Layout rows = norm->input->layout;
    for (int dim = 0; dim < rows.rank; dim++) {
        rows.sizes[dim] = norm->normalized >> dim & 1 ? 1 : rows.sizes[dim];
    }
    Moments moments = {.mean = operand_in(norm, index, &rows, 0)};
    moments.scale = operand_in(norm, index + 1, &rows, 1);
    if (dtype_is_half(norm->dtype) && norm->input->layout.device == DEVICE_CPU) {
        moments.mean = moments_of(norm->request->builder, norm->input, norm->normalized).mean;
    }
    return moments;
}

static Argument layer_norm_backward(Request *request) {
    enum {
        MEAN = 3,
        WEIGHT = 5,
        BIAS,
        WANTED
    };
    Builder *builder = request->builder;
    Norm norm = layer_norm_of(request, 1);
    Moments moments = saved_moments(&norm, MEAN);
    Tensor *gradient = widened_gradient(&norm);
    Tensor *unit =
        FORMULA(builder, "x, m, scale -> (x - m) * scale", norm.input, moments.mean, moments.scale);
    Tensor *results[3] = {0};
    if (is_wanted(request, WANTED, 0)) {
        Tensor *weighted = with_parameter(&norm, PRIMITIVE_MUL, gradient, WEIGHT);
        results[0] = FORMULA_OVER(builder, norm.normalized,
                                  "grad, x, center, scale, unit ->" STANDARDIZE_DERIVATIVE,
                                  weighted, norm.input, moments.mean, moments.scale, unit);
        results[0] = emit_cast(builder, results[0], norm.dtype);
    }
    if (is_wanted(request, WANTED, 1) && is_given(request, WEIGHT)) {
        Tensor *sum =
            FORMULA_OVER(builder, norm.shared, "g, unit -> sum(g * unit)", gradient, unit);
        results[1] = as_parameter(&norm, sum, tensor_at(request, WEIGHT));
    }
    if (is_wanted(request, WANTED, 2) && is_given(request, BIAS)) {
        Tensor *sum = emit_reduce(builder, REDUCTION_SUM, gradient, norm.shared);
        results[2] = as_parameter(&norm, sum, tensor_at(request, BIAS));
    }
    return tuple_of(request, results, COUNT(results));
}

/* ---- Batch norm ---- */

enum {
    WEIGHT = 1,
    RUNNING = 3, /* the mean, and then the variance */
};

static Norm batch_norm_of(Request *request, int index) {
    Tensor *input = tensor_at(request, index);
    supports(request, input->layout.rank >= 2, "an input with no channels");
    DimSet others = all_dims(&input->layout) & ~(1U << 1);
    return norm_of(request, input, others, others);
}

static Moments running_moments(const Norm *norm, int eps_index) {
    Moments moments = {.mean = operand_in(norm, RUNNING, &norm->parameter, 0)};
    moments.variance = operand_in(norm, RUNNING + 1, &norm->parameter, 1);
    moments.scale = scale_of(norm->request, moments.variance, eps_index);
    return moments;
}

/* On the CPU, nothing is saved for backward. */
static Argument batch_norm_in_inference(Request *request) {
    Norm norm = batch_norm_of(request, 0);
    supports(request, norm.input->layout.device == DEVICE_CPU, "that device");
    Tensor *result = normalize(&norm, running_moments(&norm, 6), WEIGHT);
    Tensor *nothing =
        build_constant(request->builder, scalar_int(0), norm.dtype, &(Layout){.rank = 1});
    return TUPLE(request, result, nothing, nothing);
}

static Tensor *updated(const Norm *norm, int index, Tensor *latest, Scalar momentum) {
    Builder *builder = norm->request->builder;
    Tensor *old = operand_in(norm, index, &norm->parameter, 0);
    Tensor *mixed = FORMULA(builder, "old, latest, share -> share * latest + (1 - share) * old",
                            old, latest, number_like(builder, momentum, latest));
    return as_parameter(norm, mixed, tensor_at(norm->request, index));
}

/* `which` is the index of the argument `training`, which the momentum and eps follow. With running
 * statistics before it, their new values are two more results. */
static Argument batch_norm_in_training(Request *request) {
    Builder *builder = request->builder;
    int training = request->definition->which;
    Norm norm = batch_norm_of(request, 0);
    supports(request, flag_at(request, training), "inference");
    Moments moments = moments_of(builder, norm.input, norm.normalized);
    moments.scale = scale_of(request, moments.variance, training + 2);
    Tensor *results[5] = {normalize(&norm, moments, WEIGHT)};
    results[1] = view_squeeze(builder, as_saved_moment(&norm, moments.mean), norm.shared);
    results[2] = view_squeeze(builder, as_saved_moment(&norm, moments.scale), norm.shared);
    if (training == RUNNING) {
        return tuple_of(request, results, 3);
    }
    Size count = reduced_count(&norm.input->layout, norm.normalized);
    Tensor *unbiased = corrected(builder, moments.variance, count, scalar_int(1));
    results[3] = updated(&norm, RUNNING, moments.mean, scalar_at(request, training + 1));
    results[4] = updated(&norm, RUNNING + 1, unbiased, scalar_at(request, training + 1));
    return tuple_of(request, results, COUNT(results));
}

static Argument batch_norm_backward(Request *request) {
    enum {
        OWN_WEIGHT = 2,
        SAVED = 5,
        TRAINING = 7,
        EPS,
        WANTED
    };
    Builder *builder = request->builder;
    Norm norm = batch_norm_of(request, 1);
    bool is_training = flag_at(request, TRAINING);
    Moments moments = is_training ? saved_moments(&norm, SAVED) : running_moments(&norm, EPS);
    Tensor *gradient = widened_gradient(&norm);
    Tensor *centered = emit_binary(builder, PRIMITIVE_SUB, norm.input, moments.mean);
    Tensor *total = emit_reduce(builder, REDUCTION_SUM, gradient, norm.shared);
    Tensor *slope = FORMULA_OVER(builder, norm.shared, "g, d, scale -> sum(g * d) * scale",
                                 gradient, centered, moments.scale);
    if (is_training) {
        Scalar count = scalar_from_size(reduced_count(&norm.input->layout, norm.shared));
        Tensor *samples = number_like(builder, count, total);
        Tensor *tilt =
            FORMULA(builder, "s, scale, n -> s * scale / n", slope, moments.scale, samples);
        gradient = FORMULA(builder, "g, d, tilt, total, n -> g - total / n - d * tilt", gradient,
                           centered, tilt, total, samples);
    }
    Tensor *gain = with_parameter(&norm, PRIMITIVE_MUL, moments.scale, OWN_WEIGHT);
    const Tensor *weight = tensor_at(request, OWN_WEIGHT);
    Tensor *results[3];
    results[0] =
        emit_cast(builder, emit_binary(builder, PRIMITIVE_MUL, gradient, gain), norm.dtype);
    results[1] = as_parameter(&norm, slope, weight);
    results[2] = as_parameter(&norm, total, weight);
    for (size_t i = 0; i < COUNT(results); i++) {
        results[i] = is_wanted(request, WANTED, i) ? results[i] : NULL;
    }
    return tuple_of(request, results, COUNT(results));
}

#define AFFINE "Tensor input, Tensor? weight, Tensor? bias, "
#define STATISTICS "Tensor running_mean, Tensor running_var, "
#define SETTINGS "float momentum, float eps"

static const Definition definitions[] = {
    {"var_mean", ATEN,
     "Tensor input, ints? dim=None, *, float? correction=None, bool keepdim=False",
     .value = variance_and_mean},
    {"native_layer_norm", ATEN,
     "Tensor input, ints normalized_shape, Tensor? weight, Tensor? bias, float eps",
     .value = layer_norm},
    {"native_layer_norm_backward", ATEN,
     "Tensor grad, Tensor input, ints normalized_shape, Tensor mean, Tensor rstd, Tensor? weight, "
     "Tensor? bias, any output_mask",
     .value = layer_norm_backward},
    {"_native_batch_norm_legit_no_training", ATEN, AFFINE STATISTICS SETTINGS,
     .value = batch_norm_in_inference},
    {"_native_batch_norm_legit", ATEN, AFFINE "bool training, " SETTINGS,
     .value = batch_norm_in_training, .which = RUNNING},
    {"_native_batch_norm_legit_functional", ATEN, AFFINE STATISTICS "bool training, " SETTINGS,
     .value = batch_norm_in_training, .which = RUNNING + 2},
    {"native_batch_norm_backward", ATEN,
     "Tensor grad, Tensor input, Tensor? weight, Tensor? running_mean, Tensor? running_var, "
     "Tensor? save_mean, Tensor? save_invstd, bool train, float eps, any output_mask",
     .value = batch_norm_backward},
};

const Section aten_norms = SECTION("Norms", definitions);
