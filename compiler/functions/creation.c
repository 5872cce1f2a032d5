#include "compiler/functions/creation.h"

#include <math.h>

#include "compiler/functions/literal.h"
#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/formula.h"

Layout layout_of_sizes(Request *request, int sizes, int options, DType otherwise) {
    Layout shape = shape_of(request, request->arguments[sizes]);
    DeviceKind device = device_at(request, options + 1, request->builder->default_device);
    return layout_contiguous(dtype_at(request, options, otherwise), device, shape.rank,
                             shape.sizes);
}

Layout layout_like_input(Request *request, int options) {
    Layout layout = tensor_at(request, 0)->layout;
    layout.dtype = dtype_at(request, options, layout.dtype);
    layout.device = device_at(request, options + 1, layout.device);
    return layout;
}

Tensor *finish_creation(Request *request, Tensor *tensor, int options) {
    if (!flag_at(request, options + 2) || request->builder->failed) {
        return tensor;
    }
    if (!dtype_is_floating(tensor->layout.dtype)) {
        return REFUSE(request, "Only Tensors of floating point dtype can require gradients, not %s",
                      dtype_name(tensor->layout.dtype));
    }
    if (!breaks_graph(request, "a new tensor with requires_grad=True")) {
        alias_forget_parent(tensor);
        tensor->requires_grad = true;
    }
    return tensor;
}

static Tensor *from_data(Request *request) {
    Builder *builder = request->builder;
    Argument data = request->arguments[0];
    if (data.kind != ARGUMENT_TENSOR || data.tensor->is_number) {
        DeviceKind device = device_at(request, 2, builder->default_device);
        return finish_creation(request,
                               tensor_literal(request, data, request->arguments[1], device), 1);
    }
    Layout layout = layout_like_input(request, 1);
    data.tensor = view_detach(builder, data.tensor);
    Tensor *copy = copy_like(builder, operand_as(builder, data, layout.dtype, &layout), &layout);
    return finish_creation(request, copy, 1);
}

static Tensor *filled(Request *request, const Layout *layout, Argument value, int options) {
    Builder *builder = request->builder;
    check_representable(request, value, dtype_widened(layout->dtype));
    if (value.kind == ARGUMENT_TENSOR) {
        value.tensor = view_detach(builder, value.tensor);
    }
    Tensor *everywhere = operand_as(builder, value, layout->dtype, layout);
    return finish_creation(request, copy_like(builder, everywhere, layout), options);
}

static Argument own_value(const Request *request) {
    return argument_scalar(scalar_int(request->definition->which));
}

static Tensor *constant(Request *request) {
    Layout layout = layout_of_sizes(request, 0, 1, DTYPE_FLOAT32);
    return filled(request, &layout, own_value(request), 1);
}

static Tensor *constant_like(Request *request) {
    Layout layout = layout_like_input(request, 1);
    return filled(request, &layout, own_value(request), 1);
}

static Tensor *full(Request *request) {
    Argument value = request->arguments[1];
    Layout layout = layout_of_sizes(request, 0, 2, default_dtype(number_kind(value)));
    return filled(request, &layout, value, 2);
}

static Tensor *full_like(Request *request) {
    Layout layout = layout_like_input(request, 2);
    return filled(request, &layout, request->arguments[1], 2);
}

/* ---- Ranges ---- */

enum {
    START,
    END,
    STEP,
    RANGE_OPTIONS,
};

static Tensor *count_up(Request *request, Scalar count) {
    Argument size = argument_scalar(count);
    Layout line = shape_of(request, argument_items(ARGUMENT_TUPLE, &size, 1));
    line.device = device_at(request, RANGE_OPTIONS + 1, request->builder->default_device);
    return emit_guarded_positions(request->builder, &line, 0);
}

static Scalar range_length(Request *request, Scalar start, Scalar end, Scalar step) {
    Scalar zero = scalar_int(0);
    double estimate = (scalar_real(end) - scalar_real(start)) / scalar_real(step);
    bool rises = scalar_holds(step, RELATION_GT, zero);
    if (!rises && !scalar_holds(step, RELATION_LT, zero)) {
        REFUSE(request, "step must be nonzero");
    } else if (!(fabs(estimate) < 0x1p62)) {
        REFUSE(request, "unsupported range: %g -> %g", scalar_real(start), scalar_real(end));
    } else if (scalar_holds(end, rises ? RELATION_LT : RELATION_GT, start)) {
        REFUSE(request, "upper bound and lower bound inconsistent with step sign");
    }
    if (request->builder->failed) {
        return zero;
    }

    Scalar distance = scalar_compute(ARITHMETIC_SUB, end, start);
    if (distance.kind == SCALAR_FLOAT || step.kind == SCALAR_FLOAT) {
        return scalar_compute(ARITHMETIC_CEIL, scalar_compute(ARITHMETIC_DIV, distance, step),
                              zero);
    }
    Scalar reach = scalar_compute(rises ? ARITHMETIC_SUB : ARITHMETIC_ADD, step, scalar_int(1));
    return scalar_compute(ARITHMETIC_FLOOR_DIV, scalar_compute(ARITHMETIC_ADD, distance, reach),
                          step);
}

static Tensor *arange(Request *request) {
    Builder *builder = request->builder;
    Scalar start = scalar_at(request, START);
    Scalar end = scalar_at(request, END);
    Scalar step = scalar_at(request, STEP);
    bool real = start.kind == SCALAR_FLOAT || end.kind == SCALAR_FLOAT || step.kind == SCALAR_FLOAT;
    DType dtype = dtype_at(request, RANGE_OPTIONS, real ? DTYPE_FLOAT32 : DTYPE_INT64);
    check_dtype(request, dtype, TAKES_NUMBER);

    Tensor *values = count_up(request, range_length(request, start, end, step));
    if (real && dtype_is_floating(dtype)) {
        values = emit_cast(builder, values, DTYPE_FLOAT64);
    }
    if (!is_constant(request->arguments[STEP], 1)) {
        values = emit_with_scalar(builder, PRIMITIVE_MUL, values, step);
    }
    if (!is_constant(request->arguments[START], 0)) {
        values = emit_with_scalar(builder, PRIMITIVE_ADD, values, start);
    }
    return finish_creation(request, emit_cast(builder, values, dtype), RANGE_OPTIONS);
}

static Tensor *arange_from_zero(Request *request) {
    Argument *arguments = request->arguments;
    for (int i = 2; i >= 0; i--) {
        arguments[RANGE_OPTIONS + i] = arguments[1 + i];
    }
    arguments[END] = arguments[0];
    arguments[START] = argument_scalar(scalar_int(0));
    arguments[STEP] = argument_scalar(scalar_int(1));
    return arange(request);
}

/* Each half counts from its own end, so both ends are exact. */
static Tensor *linspace(Request *request) {
    Builder *builder = request->builder;
    Scalar steps = scalar_at(request, STEP);
    DType dtype = dtype_at(request, RANGE_OPTIONS, DTYPE_FLOAT32);
    check_dtype(request, dtype, TAKES_NUMBER);
    Tensor *index = emit_cast(builder, count_up(request, steps), DTYPE_FLOAT64);
    Tensor *ends[2];
    for (int i = START; i <= END; i++) {
        Argument end = request->arguments[i];
        end = end.kind == ARGUMENT_TENSOR ? argument_tensor(view_detach(builder, end.tensor)) : end;
        ends[i] =
            emit_cast(builder, operand_as(builder, end, dtype, &index->layout), DTYPE_FLOAT64);
    }
    Tensor *count = emit_scalar(builder, steps, index);
    Tensor *values = FORMULA(builder,
                             "i, start, end, count -> step = (end - start) / maximum(count - 1, 1);"
                             "where(i == 0 | 2 * i + 1 < count, start + step * i,"
                             "      end - step * (count - 1 - i))",
                             index, ends[START], ends[END], count);
    return finish_creation(request, emit_cast(builder, values, dtype), RANGE_OPTIONS);
}

#define SIZED "ints... size" CREATION_OPTIONS
#define LIKE "Tensor input" CREATION_OPTIONS

static const Definition definitions[] = {
    {"tensor", TORCH, "any data" CREATION_OPTIONS, .tensor = from_data},
    {"zeros", TORCH, SIZED, .tensor = constant, .which = 0},
    {"ones", TORCH, SIZED, .tensor = constant, .which = 1},
    {"empty", TORCH, SIZED, .tensor = constant, .which = 0},
    {"full", TORCH, "ints size, Number fill_value" CREATION_OPTIONS, .tensor = full},
    {"zeros_like", TORCH, LIKE, .tensor = constant_like, .which = 0},
    {"ones_like", TORCH, LIKE, .tensor = constant_like, .which = 1},
    {"empty_like", TORCH, LIKE, .tensor = constant_like, .which = 0},
    {"full_like", TORCH, "Tensor input, Number fill_value" CREATION_OPTIONS, .tensor = full_like},
    {"arange", TORCH, "float end" CREATION_OPTIONS, .tensor = arange_from_zero},
    {"arange", TORCH, "float start, float end, float step=1" CREATION_OPTIONS, .tensor = arange},
    {"linspace", TORCH, "Number start, Number end, int steps" CREATION_OPTIONS, .tensor = linspace},
};

const Section creation_section = SECTION("Creation", definitions);
