#include "kernels/tests/interpreter.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

Number round_to_dtype(DType dtype, Number value) {
    Number cell;
    dtype_store(dtype, &cell, 0, value);
    return dtype_load(dtype, &cell, 0);
}

static double rounded(DType dtype, double value) {
    return dtype == DTYPE_FLOAT64 ? value : (float)value;
}

/* CPython's algorithm, with each step rounded. */
static double floor_divide(DType dtype, double a, double b) {
    if (b == 0) {
        return a / b;
    }
    double rest = fmod(a, b);
    double quotient = rounded(dtype, rounded(dtype, a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0)) {
        quotient = rounded(dtype, quotient - 1);
    }
    if (quotient == 0) {
        return copysign(0, a / b);
    }
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static double apply_to_reals(Primitive primitive, DType dtype, double a, double b) {
    static double (*const unary[PRIMITIVE_COUNT])(double) = {
        [PRIMITIVE_ABS] = fabs,    [PRIMITIVE_SQRT] = sqrt,   [PRIMITIVE_EXP] = exp,
        [PRIMITIVE_EXP2] = exp2,   [PRIMITIVE_EXPM1] = expm1, [PRIMITIVE_LOG] = log,
        [PRIMITIVE_LOG2] = log2,   [PRIMITIVE_LOG1P] = log1p, [PRIMITIVE_SIN] = sin,
        [PRIMITIVE_COS] = cos,     [PRIMITIVE_TANH] = tanh,   [PRIMITIVE_ERF] = erf,
        [PRIMITIVE_FLOOR] = floor, [PRIMITIVE_CEIL] = ceil,   [PRIMITIVE_ROUND] = nearbyint,
        [PRIMITIVE_TRUNC] = trunc};
    switch (primitive) {
    case PRIMITIVE_ADD:
        return a + b;
    case PRIMITIVE_SUB:
        return a - b;
    case PRIMITIVE_MUL:
        return a * b;
    case PRIMITIVE_DIV:
        return a / b;
    case PRIMITIVE_FLOOR_DIVIDE:
        return floor_divide(dtype, a, b);
    case PRIMITIVE_REMAINDER:
        return fmod(a, b) != 0 && (fmod(a, b) < 0) != (b < 0) ? fmod(a, b) + b : fmod(a, b);
    case PRIMITIVE_FMOD:
        return fmod(a, b);
    case PRIMITIVE_POW:
        return pow(a, b);
    case PRIMITIVE_NEG:
        return -a;
    case PRIMITIVE_MINIMUM:
        return b < a || isnan(b) ? b : a;
    case PRIMITIVE_MAXIMUM:
        return b > a || isnan(b) ? b : a;
    default:
        return unary[primitive](a);
    }
}

static uint64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0) {
        return base == 1 || base == -1 ? (uint64_t)(exponent % 2 ? base : 1) : 0;
    }
    uint64_t result = 1;
    for (int bit = 62; bit >= 0; bit--) {
        result *= result * ((exponent >> bit) & 1 ? (uint64_t)base : 1);
    }
    return result;
}

static uint64_t divide_integers(Primitive primitive, int64_t a, int64_t b, unsigned *faults) {
    bool wants_quotient =
        primitive == PRIMITIVE_FLOOR_DIVIDE || primitive == PRIMITIVE_TRUNC_DIVIDE;
    if (b == 0 || b == -1) {
        *faults |= (unsigned)(b == 0) << FAULT_ZERO_DIVISION;
        return wants_quotient ? -(uint64_t)a : 0;
    }
    bool floors = primitive == PRIMITIVE_FLOOR_DIVIDE || primitive == PRIMITIVE_REMAINDER;
    bool adjusts = floors && a % b != 0 && (a < 0) != (b < 0);
    return (uint64_t)(wants_quotient ? a / b - adjusts : a % b + adjusts * b);
}

static uint64_t apply_to_integers(Primitive primitive, DType dtype, int64_t a, int64_t b,
                                  unsigned *faults) {
    switch (primitive) {
    case PRIMITIVE_ADD:
        return (uint64_t)a + (uint64_t)b;
    case PRIMITIVE_SUB:
        return (uint64_t)a - (uint64_t)b;
    case PRIMITIVE_MUL:
        return (uint64_t)a * (uint64_t)b;
    case PRIMITIVE_POW:
        return integer_power(a, b);
    case PRIMITIVE_NEG:
        return -(uint64_t)a;
    case PRIMITIVE_ABS:
        return a < 0 ? -(uint64_t)a : (uint64_t)a;
    case PRIMITIVE_MINIMUM:
        return (uint64_t)(b < a ? b : a);
    case PRIMITIVE_MAXIMUM:
        return (uint64_t)(b > a ? b : a);
    case PRIMITIVE_AND:
        return (uint64_t)(a & b);
    case PRIMITIVE_OR:
        return (uint64_t)(a | b);
    case PRIMITIVE_XOR:
        return (uint64_t)(a ^ b);
    case PRIMITIVE_NOT:
        return dtype == DTYPE_BOOL ? !a : ~(uint64_t)a;
    default:
        return divide_integers(primitive, a, b, faults);
    }
}

static Number cast(DType from, DType to, Number value) {
    if (!dtype_is_floating(from)) {
        double real = to == DTYPE_FLOAT64 ? (double)value.integer : (float)value.integer;
        return dtype_is_floating(to) ? (Number){.real = real} : value;
    }
    if (dtype_is_floating(to)) {
        return value;
    }
    if (to == DTYPE_BOOL) {
        return (Number){.integer = value.real != 0};
    }
    double limit = to == DTYPE_INT64 ? 0x1p63 : 0x1p31;
    return (Number){.integer = (int64_t)(fabs(value.real) < limit ? value.real : -limit)};
}

static bool compare(Primitive primitive, DType dtype, Number a, Number b) {
    bool less = dtype_is_floating(dtype) ? a.real < b.real : a.integer < b.integer;
    bool equal = dtype_is_floating(dtype) ? a.real == b.real : a.integer == b.integer;
    if (primitive == PRIMITIVE_EQ || primitive == PRIMITIVE_NE) {
        return equal == (primitive == PRIMITIVE_EQ);
    }
    return less || (equal && primitive == PRIMITIVE_LE);
}

Number interpret_primitive(Primitive primitive, DType taken, DType result, const Number *operands,
                           unsigned *faults) {
    Number a = operands[0];
    Number b = operands[primitive_info[primitive].operand_count > 1];
    Number value;
    if (primitive_info[primitive].typing == TYPING_COMPARES) {
        value.integer = compare(primitive, taken, a, b);
    } else if (primitive == PRIMITIVE_WHERE) {
        value = a.integer ? b : operands[2];
    } else if (primitive == PRIMITIVE_CAST) {
        value = cast(taken, result, a);
    } else if (primitive == PRIMITIVE_CHECK_INDEX) {
        *faults |= (unsigned)!b.integer << FAULT_INDEX;
        value = a;
    } else if (primitive == PRIMITIVE_UNIFORM) {
        int kept = result == DTYPE_FLOAT32 ? 24 : 53;
        value.real =
            ldexp((double)(primitive_random_bits(a.integer, b.integer) >> (64 - kept)), -kept);
    } else if (dtype_is_floating(result)) {
        value.real = apply_to_reals(primitive, result, a.real, b.real);
    } else {
        value.integer = (int64_t)apply_to_integers(primitive, result, a.integer, b.integer, faults);
    }
    return round_to_dtype(result, value);
}

typedef struct {
    const Kernel *kernel;
    const Launch *launch;
    int64_t extents[MAX_AXES];
    int64_t index[MAX_AXES];
    Number **values; /* of each instruction, dense over the axes along which it varies */
    unsigned faults;
} Interpreter;

static bool advance(Interpreter *interpreter, AxisSet axes) {
    for (int axis = interpreter->kernel->axis_count - 1; axis >= 0; axis--) {
        if (axis_in(axes, axis)) {
            interpreter->index[axis] = (interpreter->index[axis] + 1) % interpreter->extents[axis];
            if (interpreter->index[axis]) {
                return true;
            }
        }
    }
    return false;
}

static Number *value_here(const Interpreter *interpreter, int instruction) {
    int64_t position = 0;
    for (int axis = 0; axis < interpreter->kernel->axis_count; axis++) {
        if (axis_in(interpreter->kernel->code.items[instruction].varies, axis)) {
            position = position * interpreter->extents[axis] + interpreter->index[axis];
        }
    }
    return &interpreter->values[instruction][position];
}

static int64_t address_here(const Interpreter *interpreter, const Access *access) {
    int64_t address = quantity_at(access->offset, interpreter->launch->sizes);
    for (int axis = 0; axis < interpreter->kernel->axis_count; axis++) {
        address += interpreter->index[axis] *
                   quantity_at(access->strides[axis], interpreter->launch->sizes);
    }
    return address;
}

static Number reduce_here(Interpreter *interpreter, const Instruction *instruction) {
    static const Primitive steps[REDUCTION_COUNT] = {PRIMITIVE_ADD, PRIMITIVE_MUL,
                                                     PRIMITIVE_MAXIMUM, PRIMITIVE_MINIMUM};
    bool floating = dtype_is_floating(instruction->dtype);
    DType wide = floating ? DTYPE_FLOAT64 : instruction->dtype;
    Number pair[3] = {reduction_identity(instruction->which, instruction->dtype)};
    long double sum = 0;
    do {
        pair[1] = *value_here(interpreter, instruction->operands[0]);
        pair[0] =
            interpret_primitive(steps[instruction->which], wide, wide, pair, &interpreter->faults);
        sum += floating ? pair[1].real : 0;
    } while (advance(interpreter, instruction->over));
    return floating && instruction->which == REDUCTION_SUM ? (Number){.real = (double)sum}
                                                           : pair[0];
}

static Number fetch_here(Interpreter *interpreter, const Instruction *fetch) {
    const Access *access = &interpreter->kernel->accesses.items[fetch->which];
    if (!value_here(interpreter, fetch->operands[1])->integer) {
        return (Number){0};
    }
    int64_t displacement = value_here(interpreter, fetch->operands[0])->integer;
    return dtype_load(fetch->dtype, interpreter->launch->buffers[access->buffer],
                      address_here(interpreter, access) + displacement);
}

static Number evaluate_here(Interpreter *interpreter, const Instruction *instruction) {
    const Kernel *kernel = interpreter->kernel;
    if (instruction->opcode == LOOP_LOAD || instruction->opcode == LOOP_INDEX) {
        const Access *access = &kernel->accesses.items[instruction->which];
        int64_t address = address_here(interpreter, access);
        return instruction->opcode == LOOP_INDEX
                   ? (Number){.integer = address}
                   : dtype_load(instruction->dtype, interpreter->launch->buffers[access->buffer],
                                address);
    }
    if (instruction->opcode == LOOP_FETCH) {
        return fetch_here(interpreter, instruction);
    }
    if (instruction->opcode == LOOP_REDUCE) {
        return reduce_here(interpreter, instruction);
    }
    if (instruction->opcode != LOOP_APPLY) {
        return instruction->opcode == LOOP_SCALAR ? interpreter->launch->scalars[instruction->which]
                                                  : instruction->constant;
    }
    Number operands[3] = {0};
    int count = instruction_operand_count(instruction);
    for (int i = 0; i < count; i++) {
        operands[i] = *value_here(interpreter, instruction->operands[i]);
    }
    return interpret_primitive(instruction->which,
                               kernel->code.items[instruction->operands[count - 1]].dtype,
                               instruction->dtype, operands, &interpreter->faults);
}

static void evaluate(Interpreter *interpreter, int index) {
    const Instruction *instruction = &interpreter->kernel->code.items[index];
    size_t count = 1;
    for (int axis = 0; axis < interpreter->kernel->axis_count; axis++) {
        count *= axis_in(instruction->varies, axis) ? (size_t)interpreter->extents[axis] : 1;
    }
    interpreter->values[index] = NEW_ARRAY(Number, count);
    do {
        *value_here(interpreter, index) =
            round_to_dtype(instruction->dtype, evaluate_here(interpreter, instruction));
    } while (advance(interpreter, instruction->varies));
}

static void store(Interpreter *interpreter, const Instruction *instruction) {
    const Access *access = &interpreter->kernel->accesses.items[instruction->which];
    do {
        dtype_store(interpreter->kernel->buffers.items[access->buffer],
                    interpreter->launch->buffers[access->buffer], address_here(interpreter, access),
                    *value_here(interpreter, instruction->operands[0]));
    } while (advance(interpreter, instruction->varies));
}

unsigned interpret_kernel(const Kernel *kernel, const Launch *launch) {
    Interpreter interpreter = {kernel, launch, .values = NEW_ARRAY(Number *, kernel->code.count)};
    for (int axis = 0; axis < kernel->axis_count; axis++) {
        interpreter.extents[axis] = quantity_at(kernel->extents[axis], launch->sizes);
    }
    for (size_t i = 0; i < kernel->code.count; i++) {
        if (kernel->code.items[i].opcode != LOOP_STORE) {
            evaluate(&interpreter, (int)i);
        }
    }
    FOR_EACH(instruction, &kernel->code) {
        if (instruction->opcode == LOOP_STORE) {
            store(&interpreter, instruction);
        }
    }
    for (size_t i = 0; i < kernel->code.count; i++) {
        free(interpreter.values[i]);
    }
    free(interpreter.values);
    return interpreter.faults;
}
