/* Functions that choose between values, element by element. */
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/composites.h"
#include "compiler/ops/formula.h"

static Tensor *extreme_of_two(Request *request) {
    Builder *builder = request->builder;
    Layout layout = common_layout(request, request->arguments, 2);
    Tensor *left = operand_as(builder, request->arguments[0], layout.dtype, &layout);
    Tensor *right = operand_as(builder, request->arguments[1], layout.dtype, &layout);
    return emit_binary(builder, request->definition->which, left, right);
}

static const Op *clamp_op(const Request *request, bool by_numbers) {
    if (!is_given(request, 2)) {
        return by_numbers ? op_composite(COMPOSITE_CLAMP_MIN) : op_primitive(PRIMITIVE_MAXIMUM);
    }
    if (!is_given(request, 1)) {
        return by_numbers ? op_composite(COMPOSITE_CLAMP_MAX) : op_primitive(PRIMITIVE_MINIMUM);
    }
    return op_composite(by_numbers ? COMPOSITE_CLAMP : COMPOSITE_CLAMP_BETWEEN);
}

static Tensor *clamp(Request *request) {
    Builder *builder = request->builder;
    if (!is_given(request, 1) && !is_given(request, 2)) {
        return REFUSE(request, "torch.clamp: At least one of 'min' or 'max' must not be None");
    }
    Layout layout = common_layout(request, request->arguments, 3);
    bool by_numbers = false;
    Tensor *operands[3];
    int count = 0;
    for (int i = 0; i < 3; i++) {
        if (is_given(request, i)) {
            by_numbers |= argument_is_number(request->arguments[i]);
            check_bound(request, request->arguments[i], layout.dtype);
            operands[count++] = operand_as(builder, request->arguments[i], layout.dtype, &layout);
        }
    }
    return build(builder, clamp_op(request, by_numbers), operands, count, NULL);
}

static void check_condition(Request *request, const Tensor *condition) {
    if (condition->layout.dtype != DTYPE_BOOL) {
        REFUSE(request, "%s needs a bool tensor as its condition, but got %s",
               request->definition->name, dtype_name(condition->layout.dtype));
    }
}

static Tensor *where(Request *request) {
    Builder *builder = request->builder;
    check_condition(request, tensor_at(request, 0));
    Layout layout = common_layout(request, request->arguments, 3);
    Tensor *condition = operand_as(builder, request->arguments[0], DTYPE_BOOL, &layout);
    Tensor *chosen = operand_as(builder, request->arguments[1], layout.dtype, &layout);
    Tensor *other = operand_as(builder, request->arguments[2], layout.dtype, &layout);
    return emit_where(builder, condition, chosen, other);
}

static Tensor *where_method(Request *request) {
    Argument input = request->arguments[0];
    request->arguments[0] = request->arguments[1];
    request->arguments[1] = input;
    return where(request);
}

static Tensor *masked_fill(Request *request) {
    Builder *builder = request->builder;
    check_condition(request, tensor_at(request, 1));
    Layout layout = common_layout(request, request->arguments, 2);
    DType dtype = tensor_at(request, 0)->layout.dtype;
    check_representable(request, request->arguments[2], dtype);
    Tensor *input = operand_as(builder, request->arguments[0], dtype, &layout);
    Tensor *mask = operand_as(builder, request->arguments[1], DTYPE_BOOL, &layout);
    Tensor *value = operand_as(builder, request->arguments[2], dtype, &layout);
    return with_contiguous_strides(builder, emit_where(builder, mask, value, input));
}

static Tensor *nan_to_num(Request *request) {
    Tensor *operands[4] = {tensor_at(request, 0)};
    DType dtype = operands[0]->layout.dtype;
    if (!dtype_is_floating(dtype)) {
        return operands[0];
    }
    double largest = dtype_info[dtype].greatest.real;
    double defaults[4] = {[2] = largest, [3] = -largest};
    for (int i = 1; i < 4; i++) {
        if (!is_given(request, i)) {
            request->arguments[i] = argument_scalar(scalar_float(defaults[i]));
        }
        operands[i] = setting_at(request, i, operands[0]);
    }
    return build(request->builder, op_composite(COMPOSITE_NAN_TO_NUM), operands, 4, NULL);
}

static Tensor *is_nan(Request *request) {
    Tensor *input = tensor_at(request, 0);
    return emit_binary(request->builder, PRIMITIVE_NE, input, input);
}

static Tensor *is_infinite(Request *request) {
    Tensor *input = tensor_at(request, 0);
    if (!dtype_is_floating(input->layout.dtype)) {
        return is_nan(request);
    }
    return FORMULA(request->builder, "x -> x == inf | x == -inf", input);
}

enum {
    LOWER,
    UPPER,
};

static Tensor *triangle(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    const Layout *layout = &input->layout;
    if (layout->rank < 2) {
        return REFUSE(request, "%s: input tensor must have at least 2 dimensions, but has shape %s",
                      request->definition->name, shape_text(request, layout));
    }
    Tensor *row = emit_guarded_positions(builder, layout, layout->rank - 2);
    Tensor *column = emit_guarded_positions(builder, layout, layout->rank - 1);
    Tensor *offset = emit_binary(builder, PRIMITIVE_SUB, column, row);
    Tensor *diagonal = setting_at(request, 1, offset);
    Tensor *kept = request->definition->which == LOWER
                       ? emit_binary(builder, PRIMITIVE_LE, offset, diagonal)
                       : emit_binary(builder, PRIMITIVE_LE, diagonal, offset);
    Tensor *zero = emit_scalar(builder, scalar_int(0), input);
    return with_contiguous_strides(builder, emit_where(builder, kept, input, zero));
}

#define TWO "Tensor input, Tensor other"

static const Definition definitions[] = {
    {"minimum", ANYWHERE, TWO, .tensor = extreme_of_two, .which = PRIMITIVE_MINIMUM},
    {"maximum", ANYWHERE, TWO, .tensor = extreme_of_two, .which = PRIMITIVE_MAXIMUM},
    {"min", ANYWHERE, TWO, .tensor = extreme_of_two, .which = PRIMITIVE_MINIMUM},
    {"max", ANYWHERE, TWO, .tensor = extreme_of_two, .which = PRIMITIVE_MAXIMUM},
    {"clamp", ALL_FORMS, "Tensor input, Operand? min=None, Operand? max=None", .tensor = clamp},
    {"where", TORCH, "Tensor condition, Operand input, Operand other", .tensor = where},
    {"where", METHOD, "Tensor input, Tensor condition, Operand other", .tensor = where_method},
    {"masked_fill", ALL_FORMS | LINEAR, "Tensor input, Tensor mask, Number value",
     .tensor = masked_fill},
    {"nan_to_num", ALL_FORMS,
     "Tensor input, Number? nan=None, Number? posinf=None, Number? neginf=None",
     .tensor = nan_to_num},
    {"isnan", ANYWHERE, "Tensor input", .tensor = is_nan},
    {"isinf", ANYWHERE, "Tensor input", .tensor = is_infinite},
    {"tril", ALL_FORMS | LINEAR, "Tensor input, int diagonal=0", .tensor = triangle,
     .which = LOWER},
    {"triu", ALL_FORMS | LINEAR, "Tensor input, int diagonal=0", .tensor = triangle,
     .which = UPPER},
};

const Section choice_section = SECTION("Choice", definitions);
