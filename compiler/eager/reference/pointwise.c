/* The reference loops of the primitives, and of copies. */
#include "compiler/eager/reference/reference.h"

#include <math.h>
#include <string.h>

#include "compiler/eager/reference/walk.h"

typedef struct {
    int64_t length;
    Number operands[WALK_OPERANDS - 1][RUN_LENGTH];
    Number results[RUN_LENGTH];
} RunValues;

/* Python's algorithm, which stays consistent with the remainder where floor(a / b) would not. */
static double real_floor_divide(double a, double b) {
    if (b == 0) {
        return a / b;
    }
    double rest = fmod(a, b);
    double quotient = (a - rest) / b;
    if (rest != 0 && (b < 0) != (rest < 0)) {
        quotient -= 1;
    }
    if (quotient == 0) {
        return copysign(0, a / b);
    }
    double below = floor(quotient);
    return quotient - below > 0.5 ? below + 1 : below;
}

static double real_remainder(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (b < 0) != (rest < 0) ? rest + b : rest;
}

static int64_t integer_negate(int64_t a) {
    return (int64_t)(0 - (uint64_t)a);
}

static int64_t integer_fmod(int64_t a, int64_t b) {
    return b == -1 ? 0 : a % b;
}

static int64_t integer_trunc_divide(int64_t a, int64_t b) {
    return b == -1 ? integer_negate(a) : a / b;
}

static bool truncation_rounds_up(int64_t a, int64_t b) {
    return integer_fmod(a, b) != 0 && (a < 0) != (b < 0);
}

static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) {
        return 0;
    }
    uint64_t product = 1;
    uint64_t square = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1) {
        product *= bits & 1 ? square : 1;
        square *= square;
    }
    return (int64_t)product;
}

/* id, the member of the result, and its value from the operands `a` and `b` */
#define REAL_PRIMITIVES(X)                                                                         \
    X(ADD, real, a + b)                                                                            \
    X(SUB, real, a - b)                                                                            \
    X(MUL, real, (a) * (b))                                                                        \
    X(DIV, real, a / b)                                                                            \
    X(FLOOR_DIVIDE, real, real_floor_divide(a, b))                                                 \
    X(REMAINDER, real, real_remainder(a, b))                                                       \
    X(FMOD, real, fmod(a, b))                                                                      \
    X(POW, real, pow(a, b))                                                                        \
    X(NEG, real, -a)                                                                               \
    X(ABS, real, fabs(a))                                                                          \
    X(SQRT, real, sqrt(a))                                                                         \
    X(EXP, real, exp(a))                                                                           \
    X(EXP2, real, exp2(a))                                                                         \
    X(EXPM1, real, expm1(a))                                                                       \
    X(LOG, real, log(a))                                                                           \
    X(LOG2, real, log2(a))                                                                         \
    X(LOG1P, real, log1p(a))                                                                       \
    X(SIN, real, sin(a))                                                                           \
    X(COS, real, cos(a))                                                                           \
    X(TANH, real, tanh(a))                                                                         \
    X(ERF, real, erf(a))                                                                           \
    X(FLOOR, real, floor(a))                                                                       \
    X(CEIL, real, ceil(a))                                                                         \
    X(ROUND, real, nearbyint(a))                                                                   \
    X(TRUNC, real, trunc(a))                                                                       \
    X(MINIMUM, real, b < a || isnan(b) ? b : a)                                                    \
    X(MAXIMUM, real, b > a || isnan(b) ? b : a)                                                    \
    X(EQ, integer, a == b)                                                                         \
    X(NE, integer, a != b)                                                                         \
    X(LT, integer, a < b)                                                                          \
    X(LE, integer, a <= b)

/* Storing a shorter integer keeps the low bits, so it wraps as it should. */
#define INTEGER_PRIMITIVES(X)                                                                      \
    X(ADD, integer, (int64_t)((uint64_t)a + (uint64_t)b))                                          \
    X(SUB, integer, (int64_t)((uint64_t)a - (uint64_t)b))                                          \
    X(MUL, integer, (int64_t)((uint64_t)a * (uint64_t)b))                                          \
    X(FLOOR_DIVIDE, integer, integer_trunc_divide(a, b) - truncation_rounds_up(a, b))              \
    X(TRUNC_DIVIDE, integer, integer_trunc_divide(a, b))                                           \
    X(REMAINDER, integer, integer_fmod(a, b) + (truncation_rounds_up(a, b) ? b : 0))               \
    X(FMOD, integer, integer_fmod(a, b))                                                           \
    X(POW, integer, integer_power(a, b))                                                           \
    X(NEG, integer, integer_negate(a))                                                             \
    X(ABS, integer, a < 0 ? integer_negate(a) : a)                                                 \
    X(MINIMUM, integer, b < a ? b : a)                                                             \
    X(MAXIMUM, integer, b > a ? b : a)                                                             \
    X(EQ, integer, a == b)                                                                         \
    X(NE, integer, a != b)                                                                         \
    X(LT, integer, a < b)                                                                          \
    X(LE, integer, a <= b)                                                                         \
    X(AND, integer, (a) & (b))                                                                     \
    X(OR, integer, a | b)                                                                          \
    X(XOR, integer, a ^ b)                                                                         \
    X(NOT, integer, ~a)

/* What compute_run does itself, and what each of the two lists does not take. */
// clang-format off
#define NOT_ARITHMETIC(X) X(WHERE) X(CAST) X(CHECK_INDEX) X(UNIFORM)
#define NOT_FOR_REALS(X) X(TRUNC_DIVIDE) X(AND) X(OR) X(XOR) X(NOT)
#define NOT_FOR_INTEGERS(X) X(DIV) X(SQRT) X(EXP) X(EXP2) X(EXPM1) X(LOG) X(LOG2) X(LOG1P) \
                            X(SIN) X(COS) X(TANH) X(ERF) X(FLOOR) X(CEIL) X(ROUND) X(TRUNC)
// clang-format on

#define AS_CASE(id) case PRIMITIVE_##id:
#define AS_LOOP(type, operand_member, id, result_member, value)                                    \
    case PRIMITIVE_##id:                                                                           \
        for (int64_t i = 0; i < length; i++) {                                                     \
            type a = run->operands[0][i].operand_member;                                           \
            type b __attribute__((unused)) = second[i].operand_member;                             \
            run->results[i].result_member = (value);                                               \
        }                                                                                          \
        break;
#define AS_REAL_LOOP(...) AS_LOOP(double, real, __VA_ARGS__)
#define AS_INTEGER_LOOP(...) AS_LOOP(int64_t, integer, __VA_ARGS__)

static void compute_arithmetic(Primitive primitive, DType dtype, RunValues *run) {
    int64_t length = run->length;
    const Number *second = run->operands[primitive_info[primitive].operand_count - 1];
    if (dtype_is_floating(dtype)) {
        switch (primitive) {
            REAL_PRIMITIVES(AS_REAL_LOOP)
            NOT_FOR_REALS(AS_CASE)
            NOT_ARITHMETIC(AS_CASE)
            UNREACHABLE();
        }
    } else {
        switch (primitive) {
            INTEGER_PRIMITIVES(AS_INTEGER_LOOP)
            NOT_FOR_INTEGERS(AS_CASE)
            NOT_ARITHMETIC(AS_CASE)
            UNREACHABLE();
        }
    }
}

static Number cast(Number value, DType from, DType to) {
    if (dtype_is_floating(from) == dtype_is_floating(to)) {
        return value;
    }
    if (dtype_is_floating(to)) {
        /* By way of a double, a large integer would be rounded twice. */
        return (Number){.real = to == DTYPE_FLOAT64 ? (double)value.integer : (float)value.integer};
    }
    if (to == DTYPE_BOOL) {
        return (Number){.integer = value.real != 0};
    }
    double limit = to == DTYPE_INT64 ? 0x1p63 : 0x1p31;
    return (Number){.integer = (int64_t)(fabs(value.real) < limit ? value.real : -limit)};
}

static Number uniform(Number key, Number index, DType dtype) {
    uint64_t bits = primitive_random_bits((uint64_t)key.integer, (uint64_t)index.integer);
    return (Number){.real = dtype == DTYPE_FLOAT64 ? (double)(int64_t)(bits >> 11) * 0x1p-53
                                                   : (double)(int64_t)(bits >> 40) * 0x1p-24};
}

static bool has_zero(const Number *values, int64_t length) {
    for (int64_t i = 0; i < length; i++) {
        if (values[i].integer == 0) {
            return true;
        }
    }
    return false;
}

/* `from` is the dtype of the first operand, and `to` that of the result. */
static Fault compute_run(Primitive primitive, DType from, DType to, RunValues *run) {
    const Number *first = run->operands[0];
    const Number *second = run->operands[1];
    int64_t length = run->length;

    if (primitive == PRIMITIVE_WHERE) {
        for (int64_t i = 0; i < length; i++) {
            run->results[i] = run->operands[first[i].integer ? 1 : 2][i];
        }
    } else if (primitive == PRIMITIVE_CAST) {
        for (int64_t i = 0; i < length; i++) {
            run->results[i] = cast(first[i], from, to);
        }
    } else if (primitive == PRIMITIVE_UNIFORM) {
        for (int64_t i = 0; i < length; i++) {
            run->results[i] = uniform(first[i], second[i], to);
        }
    } else if (primitive == PRIMITIVE_NOT && from == DTYPE_BOOL) {
        for (int64_t i = 0; i < length; i++) {
            run->results[i].integer = !first[i].integer;
        }
    } else if (primitive == PRIMITIVE_CHECK_INDEX) {
        memcpy(run->results, first, (size_t)length * sizeof(Number));
        return has_zero(second, length) ? FAULT_INDEX : FAULT_NONE;
    } else if (primitive_fault(primitive, from) == FAULT_ZERO_DIVISION &&
               has_zero(second, length)) {
        return FAULT_ZERO_DIVISION;
    } else {
        compute_arithmetic(primitive, from, run);
    }
    return FAULT_NONE;
}

Fault reference_primitive(Primitive primitive, Tensor *const *operands, Tensor *result) {
    int count = primitive_info[primitive].operand_count;
    const Layout *layouts[WALK_OPERANDS] = {&result->layout};
    for (int i = 0; i < count; i++) {
        layouts[i + 1] = &operands[i]->layout;
    }

    Walk walk;
    RunValues run;
    walk_start(&walk, layouts, count + 1);
    while (walk_next(&walk)) {
        run.length = walk.length;
        for (int i = 0; i < count; i++) {
            walk_load(&walk, i + 1, operands[i], run.operands[i]);
        }
        Fault fault = compute_run(primitive, layouts[1]->dtype, result->layout.dtype, &run);
        if (fault != FAULT_NONE) {
            return fault;
        }
        walk_store(&walk, 0, result, run.results);
    }
    return FAULT_NONE;
}

void reference_iota(Tensor *result) {
    for (int64_t i = 0; i < result->layout.sizes[0]; i++) {
        dtype_store(result->layout.dtype, result->storage->data, i, (Number){.integer = i});
    }
}

void reference_copy(Tensor *target, const Tensor *source) {
    int64_t width = (int64_t)dtype_size(target->layout.dtype);
    Walk walk;
    walk_start(&walk, (const Layout *[]){&target->layout, &source->layout}, 2);
    while (walk_next(&walk)) {
        if (walk.steps[0] == 1 && walk.steps[1] == 1) {
            memmove((char *)target->storage->data + walk.offsets[0] * width,
                    (const char *)source->storage->data + walk.offsets[1] * width,
                    (size_t)(walk.length * width));
        } else {
            Number values[RUN_LENGTH];
            walk_load(&walk, 1, source, values);
            walk_store(&walk, 0, target, values);
        }
    }
}
