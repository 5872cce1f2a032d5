/* Arithmetic, on tensors and numbers that broadcast and promote. */
#include <math.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"

static Tensor *binary_in(Request *request, Primitive primitive, const Layout *layout) {
    Builder *builder = request->builder;
    check_dtype(request, layout->dtype, primitive_info[primitive].takes);
    Tensor *left = operand_as(builder, request->arguments[0], layout->dtype, layout);
    Tensor *right = operand_as(builder, request->arguments[1], layout->dtype, layout);
    return emit_binary(builder, primitive, left, right);
}

static Tensor *binary(Request *request) {
    Layout layout = common_layout(request, request->arguments, 2);
    return binary_in(request, request->definition->which, &layout);
}

/* The operand, rounded to the result's dtype, in the dtype in which that is computed. */
static Tensor *widened_operand(Request *request, int index, const Layout *layout) {
    Builder *builder = request->builder;
    return emit_widen(builder,
                      operand_as(builder, request->arguments[index], layout->dtype, layout));
}

static void check_alpha(Request *request, DType dtype) {
    ScalarKind kind = number_kind(request->arguments[2]);
    if (kind == SCALAR_BOOL && dtype != DTYPE_BOOL) {
        REFUSE(request, "Boolean alpha only supported for Boolean results.");
    }
    if (kind == SCALAR_FLOAT && !dtype_is_floating(dtype)) {
        REFUSE(request, "For integral input tensors, argument alpha must not be a floating point "
                        "number.");
    }
}

static Tensor *add_scaled(Request *request, Primitive primitive) {
    Builder *builder = request->builder;
    Layout layout = common_layout(request, request->arguments, 2);
    bool logical = layout.dtype == DTYPE_BOOL;
    check_alpha(request, layout.dtype);
    if (is_constant(request->arguments[2], 1)) {
        return binary_in(request, logical ? PRIMITIVE_OR : primitive, &layout);
    }
    Tensor *left = widened_operand(request, 0, &layout);
    Tensor *right = widened_operand(request, 1, &layout);
    Tensor *alpha = setting_at(request, 2, right);
    Tensor *scaled = emit_binary(builder, logical ? PRIMITIVE_AND : PRIMITIVE_MUL, right, alpha);
    Tensor *sum = emit_binary(builder, logical ? PRIMITIVE_OR : primitive, left, scaled);
    return emit_cast(builder, sum, layout.dtype);
}

static Tensor *add(Request *request) {
    return add_scaled(request, PRIMITIVE_ADD);
}

static Tensor *subtract(Request *request) {
    if (number_kind(request->arguments[0]) == SCALAR_BOOL ||
        number_kind(request->arguments[1]) == SCALAR_BOOL) {
        return builder_fail(request->builder, "NotImplementedError",
                            "Subtraction, the `-` operator, with a bool tensor is not supported. "
                            "Use `^`, `~` or logical_not() instead.");
    }
    return add_scaled(request, PRIMITIVE_SUB);
}

/* Whether a factor or divisor keeps its own precision where the result has a half type. */
static bool stays_precise(const Request *request, const Op *op, int index, DType dtype) {
    Argument operand = request->arguments[index];
    if (!dtype_is_half(dtype)) {
        return false;
    }
    if (argument_is_number(operand)) {
        return index == 1 || op == op_primitive(PRIMITIVE_MUL) || op == op_primitive(PRIMITIVE_DIV);
    }
    return index == 1 && operand.tensor->layout.rank == 0 && operand.tensor->layout.dtype != dtype;
}

static Tensor *scale(Request *request, const Op *op, const Layout *layout) {
    Builder *builder = request->builder;
    bool precise[2] = {stays_precise(request, op, 0, layout->dtype),
                       stays_precise(request, op, 1, layout->dtype)};
    Tensor *operands[2];
    for (int i = 0; i < 2; i++) {
        DType dtype = precise[i] ? DTYPE_FLOAT32 : layout->dtype;
        operands[i] = operand_as(builder, request->arguments[i], dtype, layout);
        operands[i] = precise[1 - i] ? emit_widen(builder, operands[i]) : operands[i];
    }
    return emit_cast(builder, build(builder, op, operands, 2, NULL), layout->dtype);
}

static Tensor *multiply(Request *request) {
    Layout layout = common_layout(request, request->arguments, 2);
    return scale(request, op_primitive(layout.dtype == DTYPE_BOOL ? PRIMITIVE_AND : PRIMITIVE_MUL),
                 &layout);
}

static Tensor *floor_divide(Request *request) {
    Layout layout = common_layout(request, request->arguments, 2);
    check_dtype(request, layout.dtype, TAKES_NUMBER);
    return scale(request, op_primitive(PRIMITIVE_FLOOR_DIVIDE), &layout);
}

static Tensor *divide(Request *request) {
    const char *mode = is_given(request, 2) ? request->arguments[2].string : NULL;
    if (mode && string_equal(mode, "floor")) {
        return floor_divide(request);
    }
    Layout layout = common_layout(request, request->arguments, 2);
    if (!mode) {
        layout.dtype = floating_dtype(layout.dtype);
        return scale(request, op_primitive(PRIMITIVE_DIV), &layout);
    }
    if (!string_equal(mode, "trunc")) {
        return REFUSE(request,
                      "div expected rounding_mode to be one of None, 'trunc', or 'floor' but found "
                      "'%s'",
                      mode);
    }
    if (!dtype_is_floating(layout.dtype)) {
        return binary_in(request, PRIMITIVE_TRUNC_DIVIDE, &layout);
    }
    return scale(request, op_composite(COMPOSITE_TRUNC_DIVIDE), &layout);
}

/* Returns NULL unless the exponent is one of those that need no general power. */
static Tensor *special_power(Builder *builder, Tensor *base, Argument exponent) {
    static const struct {
        double exponent;
        Composite composite;
    } powers[] = {
        {2, COMPOSITE_SQUARE},         {3, COMPOSITE_CUBE},
        {0.5, COMPOSITE_POWER_HALF},   {-0.5, COMPOSITE_POWER_MINUS_HALF},
        {-1, COMPOSITE_POWER_MINUS_1}, {-2, COMPOSITE_POWER_MINUS_2},
    };
    for (size_t i = 0; i < COUNT(powers); i++) {
        /* A root differs from a power at -0 and -inf, and in float16 PyTorch takes the power. */
        bool is_root = fabs(powers[i].exponent) < 1;
        if (is_constant(exponent, powers[i].exponent) &&
            !(is_root && base->layout.dtype == DTYPE_FLOAT16)) {
            return BUILD(builder, op_composite(powers[i].composite), NULL, base);
        }
    }
    return is_constant(exponent, 1) ? base : NULL;
}

static Tensor *power(Request *request) {
    Builder *builder = request->builder;
    Argument exponent = request->arguments[1];
    Layout layout = common_layout(request, request->arguments, 2);
    if (exponent.kind == ARGUMENT_SCALAR && !dtype_is_floating(layout.dtype) &&
        scalar_holds(exponent.scalar, RELATION_LT, scalar_int(0))) {
        return REFUSE(request, "Integers to negative integer powers are not allowed.");
    }
    Tensor *base = operand_as(builder, request->arguments[0], layout.dtype, &layout);
    Tensor *special = special_power(builder, base, exponent);
    if (special) {
        return special;
    }
    check_dtype(request, layout.dtype, TAKES_NUMBER);
    Tensor *result = emit_binary(builder, PRIMITIVE_POW, base,
                                 operand_as(builder, exponent, layout.dtype, &layout));

    /* PyTorch's power of a number ignores the exponent's strides. */
    return argument_is_number(request->arguments[0]) ? with_contiguous_strides(builder, result)
                                                     : result;
}

static Tensor *square(Request *request) {
    request->arguments[1] = argument_scalar(scalar_int(2));
    return power(request);
}

static Tensor *unary(Request *request) {
    check_dtype(request, tensor_at(request, 0)->layout.dtype, TAKES_NUMBER);
    return emit_unary(request->builder, request->definition->which, tensor_at(request, 0));
}

static Tensor *positive(Request *request) {
    check_dtype(request, tensor_at(request, 0)->layout.dtype, TAKES_NUMBER);
    return tensor_at(request, 0);
}

static Tensor *sign(Request *request) {
    Tensor *input = tensor_at(request, 0);
    if (input->layout.dtype == DTYPE_BOOL) {
        return input;
    }
    return BUILD(request->builder, op_composite(COMPOSITE_SIGN), NULL, input);
}

static Tensor *lerp(Request *request) {
    Builder *builder = request->builder;
    const Layout *start = &tensor_at(request, 0)->layout;
    Argument weight = request->arguments[2];
    Layout layout = common_layout(request, request->arguments, 3);
    check_dtype(request, argument_is_number(weight) ? start->dtype : layout.dtype, TAKES_FLOAT);
    check_same_dtype(request, start, &tensor_at(request, 1)->layout);
    DType weight_dtype = dtype_widened(layout.dtype);
    if (weight.kind == ARGUMENT_TENSOR && weight.tensor->layout.rank > 0) {
        check_same_dtype(request, start, &weight.tensor->layout);
        weight_dtype = layout.dtype;
    }

    Tensor *operands[3];
    for (int i = 0; i < 3; i++) {
        DType dtype = i == 2 ? weight_dtype : layout.dtype;
        operands[i] = operand_as(builder, request->arguments[i], dtype, &layout);
    }
    return build(builder, op_composite(COMPOSITE_LERP), operands, 3, NULL);
}

/* input + value * tensor1 * tensor2, or with a division as the last step. */
static Tensor *add_combined(Request *request) {
    Builder *builder = request->builder;
    Primitive combination = request->definition->which;
    Layout layout = common_layout(request, request->arguments, 3);
    check_dtype(request, layout.dtype, TAKES_NUMBER);
    if (combination == PRIMITIVE_DIV && number_kind(request->arguments[1]) != SCALAR_FLOAT &&
        number_kind(request->arguments[2]) != SCALAR_FLOAT) {
        return REFUSE(request, "Integer division with addcdiv is not supported");
    }

    Tensor *input = widened_operand(request, 0, &layout);
    Tensor *term = widened_operand(request, 1, &layout);
    if (!is_constant(request->arguments[3], 1)) {
        term = emit_binary(builder, PRIMITIVE_MUL, term, setting_at(request, 3, term));
    }
    term = emit_binary(builder, combination, term, widened_operand(request, 2, &layout));
    return emit_cast(builder, emit_binary(builder, PRIMITIVE_ADD, input, term), layout.dtype);
}

#define TWO "Operand input, Operand other"
#define COMBINED "Tensor input, Tensor tensor1, Tensor tensor2, *, Number value=1"

static const Definition definitions[] = {
    {"add", ALL_FORMS | LINEAR, TWO ", *, Number alpha=1", .tensor = add},
    {"sub", ALL_FORMS | LINEAR, TWO ", *, Number alpha=1", .tensor = subtract},
    {"mul", ALL_FORMS, TWO, .tensor = multiply},
    {"div", ALL_FORMS, TWO ", *, str? rounding_mode=None", .tensor = divide},
    {"floor_divide", ALL_FORMS, TWO, .tensor = floor_divide},
    {"remainder", ALL_FORMS, TWO, .tensor = binary, .which = PRIMITIVE_REMAINDER},
    {"fmod", ALL_FORMS, "Tensor input, Operand other", .tensor = binary, .which = PRIMITIVE_FMOD},
    {"pow", ALL_FORMS, "Operand input, Operand exponent", .tensor = power},
    {"square", ALL_FORMS, "Tensor input", .tensor = square},
    {"neg", ALL_FORMS | LINEAR, "Tensor input", .tensor = unary, .which = PRIMITIVE_NEG},
    {"__pos__", METHOD | ALIASES, "Tensor input", .tensor = positive},
    {"abs", ALL_FORMS, "Tensor input", .tensor = unary, .which = PRIMITIVE_ABS},
    {"sign", ALL_FORMS, "Tensor input", .tensor = sign},
    {"lerp", ALL_FORMS, "Tensor input, Tensor end, Operand weight", .tensor = lerp},
    {"addcmul", ALL_FORMS | LINEAR, COMBINED, .tensor = add_combined, .which = PRIMITIVE_MUL},
    {"addcdiv", ALL_FORMS | LINEAR, COMBINED, .tensor = add_combined, .which = PRIMITIVE_DIV},
};

const Section arithmetic_section = SECTION("Arithmetic", definitions);
