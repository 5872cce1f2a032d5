/* Reductions. Most take `dim` as their second argument and `keepdim` as their third. */
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"
#include "compiler/ops/formula.h"

/* None means all dimensions, and so does an empty tuple. */
static DimSet reduced_dims(Request *request) {
    const Layout *input = &tensor_at(request, 0)->layout;
    Argument dim = request->arguments[1];
    if (dim.kind == ARGUMENT_SCALAR) {
        return dims_of(request, argument_items(ARGUMENT_TUPLE, &dim, 1), input->rank);
    }
    bool all = dim.kind == ARGUMENT_NONE || dim.count == 0;
    return all ? all_dims(input) : dims_of(request, dim, input->rank);
}

static Tensor *drop_dims(Request *request, Tensor *reduced, DimSet dims, bool keep) {
    return keep || dims == 0 ? reduced : view_squeeze(request->builder, reduced, dims);
}

static Tensor *finish(Request *request, Tensor *reduced, DimSet dims) {
    return drop_dims(request, reduced, dims, flag_at(request, 2));
}

/* ---- Sums and products ---- */

static Tensor *accumulate(Builder *builder, Reduction reduction, Tensor *input, DimSet dims) {
    if (input->layout.dtype == DTYPE_BOOL) {
        reduction = reduction == REDUCTION_SUM ? REDUCTION_MAX : REDUCTION_MIN;
    }
    return emit_reduce(builder, reduction, input, dims);
}

static DType accumulated_dtype(const Tensor *input) {
    return dtype_is_floating(input->layout.dtype) ? input->layout.dtype : DTYPE_INT64;
}

static Tensor *total(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    DimSet dims = reduced_dims(request);
    input = emit_cast(builder, input, dtype_at(request, 3, accumulated_dtype(input)));
    return finish(request, accumulate(builder, request->definition->which, input, dims), dims);
}

static Tensor *product(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    input = emit_cast(builder, input, dtype_at(request, 3, accumulated_dtype(input)));
    if (!is_given(request, 1) || !builder->grad_enabled || !input->requires_grad) {
        return total(request);
    }
    Attributes over = {.dims = reduced_dims(request)};
    builder->grad_enabled = false;
    Tensor *zero_anywhere =
        FORMULA_OVER(builder, all_dims(&input->layout), "x -> sum(where(x == 0, 1, 0))", input);
    builder->grad_enabled = true;
    Tensor *result =
        BUILD(builder, op_composite(COMPOSITE_PROD_ALONG), &over, input, zero_anywhere);
    return finish(request, result, over.dims);
}

static Tensor *mean(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    DType dtype = dtype_at(request, 3, input->layout.dtype);
    check_dtype(request, dtype, TAKES_FLOAT);
    DimSet dims = reduced_dims(request);
    Tensor *wide = emit_cast(builder, input, dtype_widened(dtype));
    Tensor *average = FORMULA_OVER(builder, dims, "x -> mean(x)", wide);
    return finish(request, emit_cast(builder, average, dtype), dims);
}

static Tensor *sum_to_size(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Layout target = shape_of(request, request->arguments[1]);
    check_expandable(request, &target, &input->layout);
    if (builder->failed) {
        return input;
    }

    int leading = input->layout.rank - target.rank;
    DimSet dropped = (1U << leading) - 1;
    DimSet dims = dropped;
    for (int dim = leading; dim < input->layout.rank; dim++) {
        if (target.sizes[dim - leading] == 1 && input->layout.sizes[dim] != 1) {
            dims |= 1U << dim;
        }
    }
    if (dims == 0 && target.rank > 0) {
        return input;
    }
    Tensor *wide = emit_cast(builder, input, accumulated_dtype(input));
    Tensor *sum =
        dims ? emit_reduce(builder, REDUCTION_SUM, wide, dims) : copy_contiguous(builder, wide);
    return drop_dims(request, sum, dropped, false);
}

static Tensor *any_or_all(Request *request) {
    Builder *builder = request->builder;
    bool none = request->arguments[1].kind == ARGUMENT_TUPLE && request->arguments[1].count == 0;
    DimSet dims = none ? 0 : reduced_dims(request);
    Tensor *truth = emit_cast(builder, tensor_at(request, 0), DTYPE_BOOL);
    Tensor *verdict = emit_reduce(builder, request->definition->which, truth, dims);

    /* PyTorch once had uint8 for bool, and still answers in it. */
    if (tensor_at(request, 0)->layout.dtype == DTYPE_UINT8) {
        verdict = emit_cast(builder, verdict, DTYPE_UINT8);
    }
    return finish(request, verdict, dims);
}

static Tensor *logsumexp(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Attributes over = {.dims = reduced_dims(request)};
    input = emit_cast(builder, input, floating_dtype(input->layout.dtype));
    Tensor *result = BUILD(builder, op_composite(COMPOSITE_LOGSUMEXP), &over, input);
    return finish(request, result, over.dims);
}

/* ---- Variance ---- */

static Tensor *spread(Request *request, Argument correction, bool keep) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    check_dtype(request, input->layout.dtype, TAKES_FLOAT);
    Attributes over = {.dims = reduced_dims(request)};

    Scalar count = scalar_from_size(reduced_count(&input->layout, over.dims));
    Scalar freedom = scalar_compute(ARITHMETIC_SUB, count, correction.scalar);
    freedom = scalar_compute(ARITHMETIC_MAX, freedom, scalar_int(0));
    Layout reduced = input->layout;
    for (int dim = 0; dim < reduced.rank; dim++) {
        reduced.sizes[dim] = over.dims >> dim & 1 ? 1 : reduced.sizes[dim];
    }
    Tensor *divisor = build_constant(builder, freedom, dtype_widened(reduced.dtype), &reduced);
    Tensor *result =
        BUILD(builder, op_composite(request->definition->which), &over, input, divisor);
    return drop_dims(request, result, over.dims, keep);
}

static Tensor *spread_corrected(Request *request) {
    Argument one = argument_scalar(scalar_int(1));
    return spread(request, is_given(request, 2) ? request->arguments[2] : one, flag_at(request, 3));
}

static Tensor *spread_of_all(Request *request) {
    Argument unbiased = request->arguments[1];
    request->arguments[1] = argument_none();
    return spread(request, unbiased, false);
}

/* ---- Extremes ---- */

static DimSet nonempty_dims(Request *request) {
    const Layout *input = &tensor_at(request, 0)->layout;
    DimSet dims = reduced_dims(request);
    if (reduced_count(input, dims) == 0) {
        builder_fail(request->builder, is_given(request, 1) ? "IndexError" : "RuntimeError",
                     "%s cannot reduce over a dimension of size 0, and the shape is %s",
                     request->definition->name, shape_text(request, input));
    }
    return dims;
}

static Tensor *extreme(Request *request) {
    DimSet dims = nonempty_dims(request);
    Tensor *input = tensor_at(request, 0);
    return finish(request, emit_reduce(request->builder, request->definition->which, input, dims),
                  dims);
}

static Tensor *extreme_of_all(Request *request) {
    Attributes over = {.dims = nonempty_dims(request)};
    const Op *op = op_composite(request->definition->which);
    return finish(request, BUILD(request->builder, op, &over, tensor_at(request, 0)), over.dims);
}

/* Each element's place among those that are reduced with it, counted in row-major order. */
static Tensor *positions_within(Builder *builder, const Layout *layout, DimSet dims) {
    Layout line = {.device = layout->device, .rank = 1, .sizes = {reduced_count(layout, dims)}};
    Tensor *positions = emit_positions(builder, &line, 0, position_dtype(line.sizes[0]));
    Size sizes[MAX_RANK];
    for (int dim = 0; dim < layout->rank; dim++) {
        sizes[dim] = dims >> dim & 1 ? layout->sizes[dim] : 1;
    }
    return view_reshape(builder, positions, layout->rank, sizes);
}

/* The first place that holds the extreme. NaN is the extreme wherever there is one. */
static Tensor *first_extreme(Request *request, Tensor *positions, DimSet dims) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    bool grad_enabled = builder->grad_enabled;
    builder->grad_enabled = false;
    Tensor *best = emit_reduce(builder, request->definition->which, input, dims);
    builder->grad_enabled = grad_enabled;

    Tensor *hit = emit_binary(builder, PRIMITIVE_EQ, input, best);
    if (dtype_is_floating(input->layout.dtype)) {
        Tensor *is_nan = emit_binary(builder, PRIMITIVE_NE, input, input);
        hit = emit_binary(builder, PRIMITIVE_OR, hit, is_nan);
    }
    int64_t last = positions->layout.dtype == DTYPE_INT32 ? INT32_MAX : INT64_MAX;
    Tensor *never =
        build_constant(builder, scalar_int(last), positions->layout.dtype, &hit->layout);
    return emit_reduce(builder, REDUCTION_MIN, emit_where(builder, hit, positions, never), dims);
}

static Tensor *place_of_extreme(Request *request) {
    Builder *builder = request->builder;
    const Layout *input = &tensor_at(request, 0)->layout;
    check_dtype(request, input->dtype, TAKES_NUMBER);
    DimSet dims = nonempty_dims(request);
    Tensor *place = first_extreme(request, positions_within(builder, input, dims), dims);
    return finish(request, emit_cast(builder, place, DTYPE_INT64), dims);
}

static Argument extreme_and_place(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Attributes over = {.dims = nonempty_dims(request)};
    Tensor *positions = positions_within(builder, &input->layout, over.dims);
    Tensor *place = first_extreme(request, positions, over.dims);

    bool greatest = request->definition->which == REDUCTION_MAX;
    const Op *op = op_composite(greatest ? COMPOSITE_MAX_AT : COMPOSITE_MIN_AT);
    Tensor *value = finish(request, BUILD(builder, op, &over, input, positions, place), over.dims);
    Tensor *index = finish(request, emit_cast(builder, place, DTYPE_INT64), over.dims);
    return values_and_indices(request, value, index);
}

#define OVER_DIMS "Tensor input, ints? dim=None, bool keepdim=False"
#define OVER_ONE_DIM "Tensor input, int? dim=None, bool keepdim=False"
#define OVER_GIVEN_DIM "Tensor input, int dim, bool keepdim=False"
#define WITH_DTYPE ", *, dtype? dtype=None"
#define CORRECTED "Tensor input, ints? dim=None, *, float? correction=None, bool keepdim=False"
#define UNBIASED "Tensor input, ints? dim, bool unbiased=True, bool keepdim=False"
#define ALL_UNBIASED "Tensor input, bool unbiased"

static const Definition definitions[] = {
    {"sum", ANYWHERE, OVER_DIMS WITH_DTYPE, .tensor = total, .which = REDUCTION_SUM},
    {"mean", ANYWHERE, OVER_DIMS WITH_DTYPE, .tensor = mean},
    {"prod", ANYWHERE, OVER_ONE_DIM WITH_DTYPE, .tensor = product, .which = REDUCTION_PROD},
    {"amax", ANYWHERE, OVER_DIMS, .tensor = extreme, .which = REDUCTION_MAX},
    {"amin", ANYWHERE, OVER_DIMS, .tensor = extreme, .which = REDUCTION_MIN},
    {"max", ANYWHERE, "Tensor input", .tensor = extreme_of_all, .which = COMPOSITE_MAX_OF_ALL},
    {"max", ANYWHERE, OVER_GIVEN_DIM, .value = extreme_and_place, .which = REDUCTION_MAX},
    {"min", ANYWHERE, "Tensor input", .tensor = extreme_of_all, .which = COMPOSITE_MIN_OF_ALL},
    {"min", ANYWHERE, OVER_GIVEN_DIM, .value = extreme_and_place, .which = REDUCTION_MIN},
    {"argmax", ANYWHERE, OVER_ONE_DIM, .tensor = place_of_extreme, .which = REDUCTION_MAX},
    {"argmin", ANYWHERE, OVER_ONE_DIM, .tensor = place_of_extreme, .which = REDUCTION_MIN},
    {"var", ANYWHERE, CORRECTED, .tensor = spread_corrected, .which = COMPOSITE_VAR},
    {"var", ANYWHERE, UNBIASED, .tensor = spread_corrected, .which = COMPOSITE_VAR},
    {"var", ANYWHERE, ALL_UNBIASED, .tensor = spread_of_all, .which = COMPOSITE_VAR},
    {"std", ANYWHERE, CORRECTED, .tensor = spread_corrected, .which = COMPOSITE_STD},
    {"std", ANYWHERE, UNBIASED, .tensor = spread_corrected, .which = COMPOSITE_STD},
    {"std", ANYWHERE, ALL_UNBIASED, .tensor = spread_of_all, .which = COMPOSITE_STD},
    {"any", ANYWHERE, OVER_DIMS, .tensor = any_or_all, .which = REDUCTION_MAX},
    {"all", ANYWHERE, OVER_DIMS, .tensor = any_or_all, .which = REDUCTION_MIN},
    {"logsumexp", ANYWHERE, "Tensor input, ints dim, bool keepdim=False", .tensor = logsumexp},
    {"sum_to_size", METHOD | ALIASES, "Tensor input, ints... size", .tensor = sum_to_size},
};

const Section reduction_section = SECTION("Reductions", definitions);
