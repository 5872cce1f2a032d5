/* The scalar operations that every backend implements, and their exact meaning.
 *
 * The operands of a primitive share one dtype, which is also the result's, unless its Typing says
 * otherwise. A narrow dtype is computed in a wider one, and rounded or wrapped after each
 * primitive. Integers wrap around. Nothing is contracted or reassociated, so the same primitives on
 * the same operands give the same bits in every kernel of a device. */
#pragma once

#include "kernels/dtype.h"

enum {
    TAKES_BOOL = 1,
    TAKES_INTEGER = 2,
    TAKES_FLOAT = 4,
    TAKES_NUMBER = TAKES_INTEGER | TAKES_FLOAT,
    TAKES_BITS = TAKES_BOOL | TAKES_INTEGER,
    TAKES_ANY = TAKES_BOOL | TAKES_NUMBER,
};

enum {
    PRIMITIVE_MAX_OPERANDS = 3,
};

/* How the dtypes of a primitive's operands and result hang together. */
typedef enum {
    TYPING_SAME,     /* all are the same */
    TYPING_COMPARES, /* the operands agree, and the result is bool */
    TYPING_CHOOSES,  /* the first operand is bool, and the rest are like the result */
    TYPING_CHECKS,   /* the last operand is bool, and the first is like the result */
    TYPING_CONVERTS, /* the result has any dtype */
    TYPING_DRAWS,    /* the operands are int64, and the result is float32 or float64 */
} Typing;

/* The kind of work that a primitive is. Each backend puts its own price on it. */
typedef enum {
    EFFORT_SIMPLE,   /* an instruction or a few */
    EFFORT_QUOTIENT, /* one slow instruction */
    EFFORT_SERIES,   /* a polynomial, whose last bits differ from device to device */
    EFFORT_PERIODIC, /* the same, after a long reduction of the argument */
    EFFORT_MODULAR,  /* an exact division with a remainder */
    EFFORT_POWER,
    EFFORT_HASH,
} Effort;

/* Whether a primitive may be given an operand whose last bit has not been rounded away. That holds
 * where the result moves as little as the operand does. */
typedef enum {
    IS_SMOOTH,
    IS_JAGGED,
} Smoothness;

/* What a running kernel can find wrong with its data. The results are then undefined. */
typedef enum {
    FAULT_NONE,
    FAULT_ZERO_DIVISION, /* of integers alone */
    FAULT_INDEX,
} Fault;

/* id, name, operands, dtypes taken, Typing, Effort, Smoothness, Fault */
// clang-format off
#define PRIMITIVES(X) \
    X(ADD,          "add",          2, NUMBER,  SAME,     SIMPLE,   SMOOTH, NONE) \
    X(SUB,          "sub",          2, NUMBER,  SAME,     SIMPLE,   SMOOTH, NONE) \
    X(MUL,          "mul",          2, NUMBER,  SAME,     SIMPLE,   SMOOTH, NONE) \
    X(DIV,          "div",          2, FLOAT,   SAME,     QUOTIENT, SMOOTH, NONE) \
    /* In the four below the least integer over -1 wraps. FLOOR_DIVIDE is Python's //, but a */ \
    /* float over 0 is a / b. REMAINDER has the divisor's sign, unless it is zero. */ \
    X(FLOOR_DIVIDE, "floor_divide", 2, NUMBER,  SAME,     MODULAR,  JAGGED, ZERO_DIVISION) \
    X(TRUNC_DIVIDE, "trunc_divide", 2, INTEGER, SAME,     MODULAR,  JAGGED, ZERO_DIVISION) \
    X(REMAINDER,    "remainder",    2, NUMBER,  SAME,     MODULAR,  JAGGED, ZERO_DIVISION) \
    X(FMOD,         "fmod",         2, NUMBER,  SAME,     MODULAR,  JAGGED, ZERO_DIVISION) \
    /* An integer to a negative power is 0, unless it is 1 or -1. */ \
    X(POW,          "pow",          2, NUMBER,  SAME,     POWER,    JAGGED, NONE) \
    X(NEG,          "neg",          1, NUMBER,  SAME,     SIMPLE,   SMOOTH, NONE) \
    X(ABS,          "abs",          1, NUMBER,  SAME,     SIMPLE,   JAGGED, NONE) \
    X(SQRT,         "sqrt",         1, FLOAT,   SAME,     QUOTIENT, SMOOTH, NONE) \
    X(EXP,          "exp",          1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(EXP2,         "exp2",         1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(EXPM1,        "expm1",        1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(LOG,          "log",          1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(LOG2,         "log2",         1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(LOG1P,        "log1p",        1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(SIN,          "sin",          1, FLOAT,   SAME,     PERIODIC, SMOOTH, NONE) \
    X(COS,          "cos",          1, FLOAT,   SAME,     PERIODIC, SMOOTH, NONE) \
    X(TANH,         "tanh",         1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(ERF,          "erf",          1, FLOAT,   SAME,     SERIES,   SMOOTH, NONE) \
    X(FLOOR,        "floor",        1, FLOAT,   SAME,     SIMPLE,   JAGGED, NONE) \
    X(CEIL,         "ceil",         1, FLOAT,   SAME,     SIMPLE,   JAGGED, NONE) \
    X(TRUNC,        "trunc",        1, FLOAT,   SAME,     SIMPLE,   JAGGED, NONE) \
    /* Ties go to even. */ \
    X(ROUND,        "round",        1, FLOAT,   SAME,     SIMPLE,   JAGGED, NONE) \
    /* NaN wins; of equal operands, the first. */ \
    X(MINIMUM,      "minimum",      2, ANY,     SAME,     SIMPLE,   JAGGED, NONE) \
    X(MAXIMUM,      "maximum",      2, ANY,     SAME,     SIMPLE,   JAGGED, NONE) \
    X(EQ,           "eq",           2, ANY,     COMPARES, SIMPLE,   JAGGED, NONE) \
    X(NE,           "ne",           2, ANY,     COMPARES, SIMPLE,   JAGGED, NONE) \
    X(LT,           "lt",           2, ANY,     COMPARES, SIMPLE,   JAGGED, NONE) \
    X(LE,           "le",           2, ANY,     COMPARES, SIMPLE,   JAGGED, NONE) \
    X(AND,          "and",          2, BITS,    SAME,     SIMPLE,   JAGGED, NONE) \
    X(OR,           "or",           2, BITS,    SAME,     SIMPLE,   JAGGED, NONE) \
    X(XOR,          "xor",          2, BITS,    SAME,     SIMPLE,   JAGGED, NONE) \
    X(NOT,          "not",          1, BITS,    SAME,     SIMPLE,   JAGGED, NONE) \
    X(WHERE,        "where",        3, ANY,     CHOOSES,  SIMPLE,   SMOOTH, NONE) \
    /* To a narrow dtype by way of the one that it is computed in. A float that int32 or int64 */ \
    /* does not hold, NaN too, becomes the least of that dtype. */ \
    X(CAST,         "cast",         1, ANY,     CONVERTS, SIMPLE,   JAGGED, NONE) \
    /* (value, ok): the value, and a fault wherever `ok` is false. */ \
    X(CHECK_INDEX,  "check_index",  2, ANY,     CHECKS,   SIMPLE,   JAGGED, INDEX) \
    /* (key, index), to a number in [0, 1): see primitive_random_bits. */ \
    X(UNIFORM,      "uniform",      2, INTEGER, DRAWS,    HASH,     JAGGED, NONE)
// clang-format on

#define PRIMITIVE_AS_ENUM(id, ...) PRIMITIVE_##id,
typedef enum {
    PRIMITIVES(PRIMITIVE_AS_ENUM)
} Primitive;

enum {
    PRIMITIVE_COUNT = 0 PRIMITIVES(TABLE_ROW_AS_ONE),
};

typedef struct {
    const char *name;
    int operand_count;
    unsigned takes;
    Typing typing;
    Effort effort;
    Smoothness smoothness;
    Fault fault;
} PrimitiveInfo;

extern const PrimitiveInfo primitive_info[PRIMITIVE_COUNT];

bool primitive_takes(Primitive primitive, DType dtype);

/* The fault that it may raise when its result has this dtype. */
Fault primitive_fault(Primitive primitive, DType dtype);

/* True for the functions of one operand whose last bits differ from device to device. */
static inline bool primitive_is_transcendental(Primitive primitive) {
    Effort effort = primitive_info[primitive].effort;
    return effort == EFFORT_SERIES || effort == EFFORT_PERIODIC;
}

/* A float sum must not drift with its length, and no reduction's result may change from run to run.
 * Half types accumulate in float32 and round once. NaN wins a minimum or maximum.
 *
 * id, name, the primitive that combines two values, Identity, and what it comes to on bools */
#define REDUCTIONS(X)                                                                              \
    X(SUM, "sum", ADD, ZERO, MAX)                                                                  \
    X(PROD, "prod", MUL, ONE, MIN)                                                                 \
    X(MAX, "max", MAXIMUM, LEAST, MAX)                                                             \
    X(MIN, "min", MINIMUM, GREATEST, MIN)

#define REDUCTION_AS_ENUM(id, ...) REDUCTION_##id,
typedef enum {
    REDUCTIONS(REDUCTION_AS_ENUM)
} Reduction;

enum {
    REDUCTION_COUNT = 0 REDUCTIONS(TABLE_ROW_AS_ONE),
};

typedef enum {
    IDENTITY_ZERO,
    IDENTITY_ONE,
    IDENTITY_LEAST,
    IDENTITY_GREATEST,
} Identity;

typedef struct {
    const char *name;
    Primitive combiner;
    Identity identity;
    Reduction on_bools;
} ReductionInfo;

extern const ReductionInfo reduction_info[REDUCTION_COUNT];

/* The result of reducing nothing. */
Number reduction_identity(Reduction reduction, DType dtype);

/* UNIFORM is the top 24 of these bits times 2^-24 in float32, or the top 53 times 2^-53. */
static inline uint64_t primitive_random_bits(uint64_t key, uint64_t index) {
    uint64_t z = key + (index + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}
