#include "kernels/cuda/emit/scalar.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *infix; /* serves floats, and integers too unless they could overflow */
    const char *math;  /* the math library's function for doubles */
    bool is_exact;     /* the result of half operands needs no rounding */
} Spelling;

/* id, and the fields above. A primitive with no operator and no math function is the prelude's
 * NAME_TYPE, unless scalar_apply writes it out. */
#define SPELLINGS(X)                                                                               \
    X(ADD, "+", NULL, false)                                                                       \
    X(SUB, "-", NULL, false)                                                                       \
    X(MUL, "*", NULL, false)                                                                       \
    X(DIV, "/", NULL, false)                                                                       \
    X(FLOOR_DIVIDE, NULL, NULL, false)                                                             \
    X(TRUNC_DIVIDE, NULL, NULL, false)                                                             \
    X(REMAINDER, NULL, NULL, false)                                                                \
    X(FMOD, NULL, "fmod", false)                                                                   \
    X(POW, NULL, "pow", false)                                                                     \
    X(NEG, NULL, NULL, true)                                                                       \
    X(ABS, NULL, "fabs", true)                                                                     \
    X(SQRT, NULL, "sqrt", false)                                                                   \
    X(EXP, NULL, "exp", false)                                                                     \
    X(EXP2, NULL, "exp2", false)                                                                   \
    X(EXPM1, NULL, "expm1", false)                                                                 \
    X(LOG, NULL, "log", false)                                                                     \
    X(LOG2, NULL, "log2", false)                                                                   \
    X(LOG1P, NULL, "log1p", false)                                                                 \
    X(SIN, NULL, "sin", false)                                                                     \
    X(COS, NULL, "cos", false)                                                                     \
    X(TANH, NULL, "tanh", false)                                                                   \
    X(ERF, NULL, "erf", false)                                                                     \
    X(FLOOR, NULL, "floor", true)                                                                  \
    X(CEIL, NULL, "ceil", true)                                                                    \
    X(TRUNC, NULL, "trunc", true)                                                                  \
    X(ROUND, NULL, "rint", true)                                                                   \
    X(MINIMUM, NULL, NULL, true)                                                                   \
    X(MAXIMUM, NULL, NULL, true)                                                                   \
    X(EQ, "==", NULL, true)                                                                        \
    X(NE, "!=", NULL, true)                                                                        \
    X(LT, "<", NULL, true)                                                                         \
    X(LE, "<=", NULL, true)                                                                        \
    X(AND, "&", NULL, true)                                                                        \
    X(OR, "|", NULL, true)                                                                         \
    X(XOR, "^", NULL, true)                                                                        \
    X(NOT, NULL, NULL, true)                                                                       \
    X(WHERE, NULL, NULL, true)                                                                     \
    X(CAST, NULL, NULL, false)                                                                     \
    X(CHECK_INDEX, NULL, NULL, true)                                                               \
    X(UNIFORM, NULL, NULL, false)
TABLE_IS_COMPLETE(SPELLINGS, PRIMITIVE_COUNT);

#define AS_SPELLING(id, infix, math, is_exact) [PRIMITIVE_##id] = {(infix), (math), (is_exact)},
static const Spelling spellings[] = {SPELLINGS(AS_SPELLING)};

/* id, and the prelude's type in a register and in memory */
#define TYPE_NAMES(X)                                                                              \
    X(BOOL, "i32", "u8")                                                                           \
    X(UINT8, "i32", "u8")                                                                          \
    X(INT8, "i32", "i8")                                                                           \
    X(INT16, "i32", "i16")                                                                         \
    X(INT32, "i32", "i32")                                                                         \
    X(INT64, "i64", "i64")                                                                         \
    X(FLOAT16, "f32", "u16")                                                                       \
    X(BFLOAT16, "f32", "u16")                                                                      \
    X(FLOAT32, "f32", "f32")                                                                       \
    X(FLOAT64, "f64", "f64")
TABLE_IS_COMPLETE(TYPE_NAMES, DTYPE_COUNT);

#define AS_TYPE_NAMES(id, held, stored) [DTYPE_##id] = {(held), (stored)},
static const struct {
    const char *held;
    const char *stored;
} types[] = {TYPE_NAMES(AS_TYPE_NAMES)};

const char *scalar_type(DType dtype) {
    return types[dtype].held;
}

const char *scalar_stored_type(DType dtype) {
    return types[dtype].stored;
}

const char *scalar_from_stored(Arena *arena, DType dtype, const char *stored) {
    return dtype_is_half(dtype) ? arena_format(arena, "from_%s(%s)", dtype_name(dtype), stored)
                                : stored;
}

const char *scalar_to_stored(Arena *arena, DType dtype, const char *value) {
    return dtype_is_half(dtype) ? arena_format(arena, "to_%s(%s)", dtype_name(dtype), value)
                                : value;
}

const char *scalar_narrow(Arena *arena, DType dtype, const char *value) {
    if (dtype_is_half(dtype)) {
        return arena_format(arena, "round_to_%s(%s)", dtype_name(dtype), value);
    }
    if (dtype == DTYPE_BOOL) {
        return arena_format(arena, "%s != 0", value);
    }
    return arena_format(arena, "(%s)%s", scalar_stored_type(dtype), value);
}

static const char *real_literal(Arena *arena, DType dtype, double value) {
    if (!isfinite(value)) {
        const char *name = isnan(value) ? "NOT_A_NUMBER" : "INFINITE";
        return arena_format(arena, "%s%s", value < 0 ? "-" : "", name);
    }
    Text digits = {0};
    text_append_double(&digits, value);
    const char *literal =
        arena_format(arena, "%s%s", digits.bytes, dtype == DTYPE_FLOAT64 ? "" : "f");
    text_free(&digits);
    return literal;
}

const char *scalar_literal(Arena *arena, DType dtype, Number value) {
    value = dtype_round(dtype, value);
    if (dtype_is_floating(dtype)) {
        return real_literal(arena, dtype, value.real);
    }
    if (value.integer == INT64_MIN) {
        return "LEAST_i64";
    }
    return arena_format(arena, "%" PRId64, value.integer);
}

static const char *cast(Arena *arena, DType from, DType to, const char *value) {
    if (from == to) {
        return value;
    }
    if (dtype_is_floating(from) && dtype_is_integer(to)) {
        value = arena_format(arena, "TRUNCATE(%s, %s)", scalar_type(to), value);
        return dtype_is_narrow(to) ? scalar_narrow(arena, to, value) : value;
    }
    return scalar_narrow(arena, to, value);
}

static const char *compute(Arena *arena, Primitive primitive, DType dtype,
                           const char *const *operands, bool compact) {
    const Spelling *spelling = &spellings[primitive];
    bool floating = dtype_is_floating(dtype);
    if (spelling->infix && (floating || spelling->is_exact)) {
        return arena_format(arena, "%s %s %s", operands[0], spelling->infix, operands[1]);
    }
    const char *name = primitive_info[primitive].name;
    const char *function =
        floating && spelling->math
            ? arena_format(arena, "%s%s%s", compact && !spelling->is_exact ? "call_" : "",
                           spelling->math, dtype == DTYPE_FLOAT64 ? "" : "f")
            : arena_format(arena, "%s_%s", name, scalar_type(dtype));
    if (primitive_info[primitive].operand_count == 1) {
        return arena_format(arena, "%s(%s)", function, operands[0]);
    }
    return arena_format(arena, "%s(%s, %s%s)", function, operands[0], operands[1],
                        primitive_fault(primitive, dtype) ? ", fault" : "");
}

static const char *compute_and_narrow(Arena *arena, Primitive primitive, DType dtype,
                                      const char *const *operands, bool compact) {
    const char *value =
        primitive == PRIMITIVE_NOT
            ? arena_format(arena, "%c%s", dtype == DTYPE_BOOL ? '!' : '~', operands[0])
            : compute(arena, primitive, dtype, operands, compact);
    if (dtype_is_half(dtype)) {
        return spellings[primitive].is_exact ? value : scalar_narrow(arena, dtype, value);
    }
    return dtype_is_narrow(dtype) ? scalar_narrow(arena, dtype, arena_format(arena, "(%s)", value))
                                  : value;
}

const char *scalar_apply(Arena *arena, const Kernel *kernel, const Instruction *instruction,
                         const char *const *operands, bool compact) {
    DType dtype = instruction->dtype;
    DType first = kernel->code.items[instruction->operands[0]].dtype;
    Primitive primitive = instruction->which;
    switch (primitive_info[primitive].typing) {
    case TYPING_SAME:
        return compute_and_narrow(arena, primitive, dtype, operands, compact);
    case TYPING_COMPARES:
        return compute(arena, primitive, first, operands, compact);
    case TYPING_CHOOSES:
        return arena_format(arena, "%s ? %s : %s", operands[0], operands[1], operands[2]);
    case TYPING_CHECKS:
        return arena_format(arena, "(require(%s, fault, FAULT_INDEX), %s)", operands[1],
                            operands[0]);
    case TYPING_CONVERTS:
        return cast(arena, first, dtype, operands[0]);
    case TYPING_DRAWS:
        return compute(arena, primitive, dtype, operands, compact);
    }
    UNREACHABLE();
}

const char *scalar_fold(Arena *arena, Reduction reduction, DType dtype) {
    if (dtype == DTYPE_BOOL) {
        reduction = reduction_info[reduction].on_bools;
    }
    const char *name = primitive_info[reduction_info[reduction].combiner].name;
    return arena_format(arena, "%s_%s", name, scalar_type(dtype));
}
