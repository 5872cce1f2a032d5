/* Comparisons of whole tensors. */
#include <inttypes.h>
#include <math.h>

#include "compiler/functions/literal.h"
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/formula.h"

static Argument answer(Request *request, Reduction reduction, Tensor *truths, const char *reason) {
    Tensor *truth = emit_reduce(request->builder, reduction, truths, all_dims(&truths->layout));
    return item_of(request, truth, reason);
}

static Tensor *equal_elements(Request *request) {
    Builder *builder = request->builder;
    Layout layout = common_layout(request, request->arguments, 2);
    Tensor *left = operand_as(builder, request->arguments[0], layout.dtype, &layout);
    Tensor *right = operand_as(builder, request->arguments[1], layout.dtype, &layout);
    return emit_binary(builder, PRIMITIVE_EQ, left, right);
}

static Argument equal(Request *request) {
    check_same_device(request, &tensor_at(request, 0)->layout, &tensor_at(request, 1)->layout);
    if (!same_shape(&tensor_at(request, 0)->layout, &tensor_at(request, 1)->layout)) {
        return argument_scalar(scalar_bool(false));
    }
    return answer(request, REDUCTION_MIN, equal_elements(request), "torch.equal()");
}

static Argument contains(Request *request) {
    if (breaks_graph(request, "`in` on a tensor")) {
        return argument_none();
    }
    return answer(request, REDUCTION_MAX, equal_elements(request), NULL);
}

static Argument allclose(Request *request) {
    Builder *builder = request->builder;
    check_same_dtype(request, &tensor_at(request, 0)->layout, &tensor_at(request, 1)->layout);
    Layout layout = common_layout(request, request->arguments, 2);
    DType dtype = dtype_is_floating(layout.dtype) ? dtype_widened(layout.dtype) : DTYPE_FLOAT64;

    bool grad_enabled = builder->grad_enabled;
    builder->grad_enabled = false;
    Tensor *operands[4];
    for (int i = 0; i < 4; i++) {
        operands[i] = operand_as(builder, request->arguments[i], dtype, &layout);
    }
    Tensor *close = formula_build(builder, 0,
                                  "x, y, rtol, atol -> gap = abs(x - y);"
                                  "x == y | gap < inf & gap <= atol + abs(rtol * y)",
                                  operands);
    if (flag_at(request, 4)) {
        close = FORMULA(builder, "x, y, close -> close | x != x & y != y", operands[0], operands[1],
                        close);
    }
    builder->grad_enabled = grad_enabled;
    return answer(request, REDUCTION_MIN, close, "torch.allclose()");
}

/* ---- assert_close ---- */

enum {
    ACTUAL,
    EXPECTED,
    RTOL,
    ATOL,
    EQUAL_NAN,
    CHECK_DEVICE,
    CHECK_DTYPE,
    CHECK_STRIDE,
    MESSAGE,
};

typedef struct {
    double relative;
    double absolute;
} Tolerance;

#define ASSERTION_FAILS(request, ...)                                                              \
    (is_given((request), MESSAGE)                                                                  \
         ? builder_fail((request)->builder, "AssertionError", "%s",                                \
                        (request)->arguments[MESSAGE].string)                                      \
         : builder_fail((request)->builder, "AssertionError", __VA_ARGS__))

static Tolerance default_tolerance(DType dtype) {
    switch (dtype) {
    case DTYPE_FLOAT16:
        return (Tolerance){1e-3, 1e-5};
    case DTYPE_BFLOAT16:
        return (Tolerance){1.6e-2, 1e-5};
    case DTYPE_FLOAT32:
        return (Tolerance){1.3e-6, 1e-5};
    case DTYPE_FLOAT64:
        return (Tolerance){1e-7, 1e-7};
    case DTYPE_BOOL:
    case DTYPE_UINT8:
    case DTYPE_INT8:
    case DTYPE_INT16:
    case DTYPE_INT32:
    case DTYPE_INT64:
        return (Tolerance){0, 0};
    }
    UNREACHABLE();
}

static Tolerance tolerance_for(const Request *request, DType actual, DType expected) {
    if (is_given(request, RTOL)) {
        return (Tolerance){scalar_real(scalar_at(request, RTOL)),
                           scalar_real(scalar_at(request, ATOL))};
    }
    Tolerance first = default_tolerance(actual);
    Tolerance second = default_tolerance(expected);
    return (Tolerance){fmax(first.relative, second.relative),
                       fmax(first.absolute, second.absolute)};
}

/* How far apart the two are: 0 if they count as the same, and never NaN. */
static double distance(Scalar actual, Scalar expected, bool equal_nan) {
    if (actual.kind != SCALAR_FLOAT && expected.kind != SCALAR_FLOAT) {
        uint64_t a = (uint64_t)actual.value.integer;
        uint64_t b = (uint64_t)expected.value.integer;
        return (double)(actual.value.integer > expected.value.integer ? a - b : b - a);
    }
    double a = scalar_real(actual);
    double b = scalar_real(expected);
    if (a == b || (equal_nan && isnan(a) && isnan(b))) {
        return 0;
    }
    return isnan(a - b) ? INFINITY : fabs(a - b);
}

static const char *position_text(Request *request, const HostTensor *elements, int64_t index) {
    Layout position = {.rank = elements->rank};
    for (int dim = elements->rank - 1; dim >= 0; dim--) {
        position.sizes[dim] = index % elements->sizes[dim];
        index /= elements->sizes[dim];
    }
    return shape_text(request, &position);
}

static void compare_elements(Request *request, const HostTensor *actual,
                             const HostTensor *expected) {
    Tolerance tolerance = tolerance_for(request, actual->dtype, expected->dtype);
    bool equal_nan = flag_at(request, EQUAL_NAN);
    int64_t count = host_tensor_count(actual);
    int64_t mismatches = 0;
    int64_t worst = 0;
    double worst_gap = 0;
    for (int64_t i = 0; i < count; i++) {
        Scalar wanted = stored_element(expected, i);
        double gap = distance(stored_element(actual, i), wanted, equal_nan);
        if (gap > tolerance.absolute + tolerance.relative * fabs(scalar_real(wanted)) ||
            isinf(gap)) {
            mismatches++;
            worst = gap > worst_gap ? i : worst;
            worst_gap = fmax(gap, worst_gap);
        }
    }
    if (mismatches > 0) {
        ASSERTION_FAILS(request,
                        "Tensor-likes are not close! Mismatched elements: %" PRId64 " / %" PRId64
                        ". The greatest difference is at index %s: got %.9g, expected %.9g "
                        "(rtol=%g, atol=%g)",
                        mismatches, count, position_text(request, actual, worst),
                        scalar_real(stored_element(actual, worst)),
                        scalar_real(stored_element(expected, worst)), tolerance.relative,
                        tolerance.absolute);
    }
}

static void compare_tensors(Request *request, const Tensor *actual, const Tensor *expected) {
    const Layout *a = &actual->layout;
    const Layout *b = &expected->layout;
    if (!same_shape(a, b)) {
        ASSERTION_FAILS(request, "The values for attribute 'shape' do not match: %s != %s.",
                        shape_text(request, a), shape_text(request, b));
    } else if (flag_at(request, CHECK_STRIDE) && !layout_same_strides(a, b)) {
        ASSERTION_FAILS(request, "The values for attribute 'stride()' do not match.");
    } else if (flag_at(request, CHECK_DEVICE) && a->device != b->device) {
        ASSERTION_FAILS(request, "The values for attribute 'device' do not match: %s != %s.",
                        device_kind_name(a->device), device_kind_name(b->device));
    } else if (flag_at(request, CHECK_DTYPE) && a->dtype != b->dtype) {
        ASSERTION_FAILS(request, "The values for attribute 'dtype' do not match: %s != %s.",
                        dtype_name(a->dtype), dtype_name(b->dtype));
    }
    HostTensor elements[2];
    if (read_elements(request, actual, NULL, &elements[0]) &&
        read_elements(request, expected, NULL, &elements[1])) {
        compare_elements(request, &elements[0], &elements[1]);
    }
}

static Tensor *number_as_tensor(Request *request, Argument number) {
    Argument dtype = {.kind = ARGUMENT_DTYPE, .dtype = python_dtype(number.scalar.kind)};
    return tensor_literal(request, number, dtype, DEVICE_CPU);
}

static void compare(Request *request, Argument actual, Argument expected);

static void compare_dicts(Request *request, Argument actual, Argument expected) {
    Map wanted = {0};
    for (size_t i = 0; i < expected.count; i += 2) {
        map_put_string(&wanted, expected.items[i].string, (void *)&expected.items[i + 1]);
    }
    for (size_t i = 0; i < actual.count && !request->builder->failed; i += 2) {
        const Argument *value = map_get_string(&wanted, actual.items[i].string);
        if (value) {
            compare(request, actual.items[i + 1], *value);
        } else {
            ASSERTION_FAILS(request, "The keys of the mappings do not match: '%s' is unexpected",
                            actual.items[i].string);
        }
    }
    if (actual.count != expected.count) {
        ASSERTION_FAILS(request, "The keys of the mappings do not match: got %zu, expected %zu",
                        actual.count / 2, expected.count / 2);
    }
    map_free(&wanted);
}

static void compare(Request *request, Argument actual, Argument expected) {
    if (actual.kind == ARGUMENT_DICT && expected.kind == ARGUMENT_DICT) {
        compare_dicts(request, actual, expected);
    } else if (argument_is_sequence(actual) && argument_is_sequence(expected)) {
        if (actual.count != expected.count) {
            ASSERTION_FAILS(request, "The length of the sequences mismatch: %zu != %zu",
                            actual.count, expected.count);
        }
        for (size_t i = 0; i < actual.count && !request->builder->failed; i++) {
            compare(request, actual.items[i], expected.items[i]);
        }
    } else if (actual.kind == ARGUMENT_TENSOR && expected.kind == ARGUMENT_TENSOR) {
        compare_tensors(request, actual.tensor, expected.tensor);
    } else if (actual.kind == ARGUMENT_SCALAR && expected.kind == ARGUMENT_SCALAR) {
        Tensor *first = number_as_tensor(request, actual);
        compare_tensors(request, first, number_as_tensor(request, expected));
    } else if (actual.kind != ARGUMENT_NONE || expected.kind != ARGUMENT_NONE) {
        builder_fail(
            request->builder, "TypeError",
            "assert_close compares two tensors, two numbers, or two sequences or dicts of them");
    }
}

static Argument assert_close(Request *request) {
    if (is_given(request, RTOL) != is_given(request, ATOL)) {
        builder_fail(request->builder, "ValueError",
                     "Both 'rtol' and 'atol' must be either specified or omitted");
    } else if (!breaks_graph(request, "torch.testing.assert_close()")) {
        compare(request, request->arguments[ACTUAL], request->arguments[EXPECTED]);
    }
    return argument_none();
}

static const Definition definitions[] = {
    {"equal", ANYWHERE, "Tensor input, Tensor other", .value = equal},
    {"allclose", ANYWHERE,
     "Tensor input, Tensor other, Number rtol=1e-5, Number atol=1e-8, bool equal_nan=False",
     .value = allclose},
    {"__contains__", METHOD, "Tensor input, Operand element", .value = contains},
    {"testing.assert_close", TORCH,
     "any actual, any expected, *, float? rtol=None, float? atol=None, bool equal_nan=False, "
     "bool check_device=True, bool check_dtype=True, bool check_stride=False, str? msg=None, "
     "bool check_layout=True, bool allow_subclasses=True",
     .value = assert_close},
};

const Section check_section = SECTION("Checks", definitions);
