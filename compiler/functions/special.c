/* Functions of one real number, and rounding. */
#include <math.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"

static Tensor *floating_input(Request *request) {
    Tensor *input = tensor_at(request, 0);
    return emit_cast(request->builder, input, floating_dtype(input->layout.dtype));
}

static Tensor *primitive(Request *request) {
    return emit_unary(request->builder, request->definition->which, floating_input(request));
}

static Tensor *composite(Request *request) {
    const Op *op = op_composite(request->definition->which);
    Tensor *input = floating_input(request);
    return BUILD(request->builder, op, NULL, input);
}

static Tensor *to_whole(Request *request) {
    Tensor *input = tensor_at(request, 0);
    check_dtype(request, input->layout.dtype, TAKES_NUMBER);
    if (!dtype_is_floating(input->layout.dtype)) {
        return input;
    }
    return emit_unary(request->builder, request->definition->which, input);
}

static Tensor *round_to_decimals(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    double decimals = scalar_real(scalar_fix(scalar_at(request, 1)));
    if (decimals == 0) {
        return to_whole(request);
    }
    check_dtype(request, input->layout.dtype, TAKES_FLOAT);

    /* A positive power of ten is exact, where a negative one is not. */
    Scalar power = scalar_float(pow(10, fabs(decimals)));
    Primitive shift = decimals > 0 ? PRIMITIVE_MUL : PRIMITIVE_DIV;
    Primitive shift_back = decimals > 0 ? PRIMITIVE_DIV : PRIMITIVE_MUL;
    Tensor *value = emit_with_scalar(builder, shift, emit_widen(builder, input), power);
    value =
        emit_with_scalar(builder, shift_back, emit_unary(builder, PRIMITIVE_ROUND, value), power);
    return emit_cast(builder, value, input->layout.dtype);
}

#define ONE "Tensor input"

static const Definition definitions[] = {
    {"reciprocal", ALL_FORMS, ONE, .tensor = composite, .which = COMPOSITE_RECIPROCAL},
    {"sqrt", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_SQRT},
    {"rsqrt", ALL_FORMS, ONE, .tensor = composite, .which = COMPOSITE_RSQRT},
    {"exp", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_EXP},
    {"exp2", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_EXP2},
    {"expm1", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_EXPM1},
    {"log", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_LOG},
    {"log2", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_LOG2},
    {"log1p", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_LOG1P},
    {"sin", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_SIN},
    {"cos", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_COS},
    {"tanh", ALL_FORMS | FUNCTIONAL, ONE, .tensor = primitive, .which = PRIMITIVE_TANH},
    {"sigmoid", ALL_FORMS | FUNCTIONAL, ONE, .tensor = composite, .which = COMPOSITE_SIGMOID},
    {"erf", ALL_FORMS, ONE, .tensor = primitive, .which = PRIMITIVE_ERF},
    {"floor", ALL_FORMS, ONE, .tensor = to_whole, .which = PRIMITIVE_FLOOR},
    {"ceil", ALL_FORMS, ONE, .tensor = to_whole, .which = PRIMITIVE_CEIL},
    {"trunc", ALL_FORMS, ONE, .tensor = to_whole, .which = PRIMITIVE_TRUNC},
    {"round", ALL_FORMS, ONE ", *, int decimals=0", .tensor = round_to_decimals,
     .which = PRIMITIVE_ROUND},
};

const Section special_section = SECTION("Special functions and rounding", definitions);
