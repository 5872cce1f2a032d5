#include "kernels/cuda/emit/scalar.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *infix; /* serves floats, and integers too unless they could overflow */
    const char *math;  /* the math library's function for doubles */
    bool is_exact;     /* the result of half operands needs no rounding */
    bool divides;      /* takes `fault` when the operands are integers */
} Spelling;

/* A primitive with no operator and no math function is the prelude's NAME_TYPE. */
static const Spelling spellings[PRIMITIVE_COUNT] = {
    [PRIMITIVE_ADD] = {.infix = "+"},
    [PRIMITIVE_SUB] = {.infix = "-"},
    [PRIMITIVE_MUL] = {.infix = "*"},
    [PRIMITIVE_DIV] = {.infix = "/"},
    [PRIMITIVE_FLOOR_DIVIDE] = {.divides = true},
    [PRIMITIVE_TRUNC_DIVIDE] = {.divides = true},
    [PRIMITIVE_REMAINDER] = {.divides = true},
    [PRIMITIVE_FMOD] = {.math = "fmod", .divides = true},
    [PRIMITIVE_POW] = {.math = "pow"},
    [PRIMITIVE_NEG] = {.is_exact = true},
    [PRIMITIVE_ABS] = {.math = "fabs", .is_exact = true},
    [PRIMITIVE_SQRT] = {.math = "sqrt"},
    [PRIMITIVE_EXP] = {.math = "exp"},
    [PRIMITIVE_EXP2] = {.math = "exp2"},
    [PRIMITIVE_EXPM1] = {.math = "expm1"},
    [PRIMITIVE_LOG] = {.math = "log"},
    [PRIMITIVE_LOG2] = {.math = "log2"},
    [PRIMITIVE_LOG1P] = {.math = "log1p"},
    [PRIMITIVE_SIN] = {.math = "sin"},
    [PRIMITIVE_COS] = {.math = "cos"},
    [PRIMITIVE_TANH] = {.math = "tanh"},
    [PRIMITIVE_ERF] = {.math = "erf"},
    [PRIMITIVE_FLOOR] = {.math = "floor", .is_exact = true},
    [PRIMITIVE_CEIL] = {.math = "ceil", .is_exact = true},
    [PRIMITIVE_ROUND] = {.math = "rint", .is_exact = true},
    [PRIMITIVE_TRUNC] = {.math = "trunc", .is_exact = true},
    [PRIMITIVE_MINIMUM] = {.is_exact = true},
    [PRIMITIVE_MAXIMUM] = {.is_exact = true},
    [PRIMITIVE_EQ] = {.infix = "==", .is_exact = true},
    [PRIMITIVE_NE] = {.infix = "!=", .is_exact = true},
    [PRIMITIVE_LT] = {.infix = "<", .is_exact = true},
    [PRIMITIVE_LE] = {.infix = "<=", .is_exact = true},
    [PRIMITIVE_AND] = {.infix = "&", .is_exact = true},
    [PRIMITIVE_OR] = {.infix = "|", .is_exact = true},
    [PRIMITIVE_XOR] = {.infix = "^", .is_exact = true},
};

const char *scalar_type(DType dtype) {
    static const char *const names[DTYPE_COUNT] = {"i32", "i32", "i64", "f32", "f32", "f32", "f64"};
    return names[dtype];
}

const char *scalar_stored_type(DType dtype) {
    if (dtype == DTYPE_BOOL) {
        return "u8";
    }
    return dtype_is_half(dtype) ? "u16" : scalar_type(dtype);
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
    return arena_format(arena, "(%s)%s", scalar_type(dtype), value);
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
    Number element;
    dtype_store(dtype, &element, 0, value);
    value = dtype_load(dtype, &element, 0);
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
    if (dtype_is_floating(from) && (to == DTYPE_INT32 || to == DTYPE_INT64)) {
        return arena_format(arena, "TRUNCATE(%s, %s)", scalar_type(to), value);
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
                        spelling->divides && !floating ? ", fault" : "");
}

const char *scalar_apply(Arena *arena, const Kernel *kernel, const Instruction *instruction,
                         const char *const *operands, bool compact) {
    DType dtype = instruction->dtype;
    DType first = kernel->code.items[instruction->operands[0]].dtype;
    switch (instruction->which) {
    case PRIMITIVE_CAST:
        return cast(arena, first, dtype, operands[0]);
    case PRIMITIVE_NOT:
        return arena_format(arena, "%c%s", dtype == DTYPE_BOOL ? '!' : '~', operands[0]);
    case PRIMITIVE_WHERE:
        return arena_format(arena, "%s ? %s : %s", operands[0], operands[1], operands[2]);
    case PRIMITIVE_CHECK_INDEX:
        return arena_format(arena, "(require(%s, fault, FAULT_INDEX), %s)", operands[1],
                            operands[0]);
    case PRIMITIVE_UNIFORM:
        return compute(arena, PRIMITIVE_UNIFORM, dtype, operands, compact);
    default:
        break;
    }
    const char *value = compute(arena, instruction->which, first, operands, compact);
    bool rounds = dtype_is_half(dtype) && !spellings[instruction->which].is_exact;
    return rounds ? scalar_narrow(arena, dtype, value) : value;
}

const char *scalar_fold(Arena *arena, Reduction reduction, DType dtype) {
    static const char *const names[REDUCTION_COUNT] = {"add", "mul", "maximum", "minimum"};
    if (dtype == DTYPE_BOOL && reduction == REDUCTION_SUM) {
        reduction = REDUCTION_MAX;
    }
    return arena_format(arena, "%s_%s", names[reduction], scalar_type(dtype));
}
