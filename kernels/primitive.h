/* The scalar operations that every backend implements, and their exact meaning.
 *
 * The operands of a primitive share one dtype, which is also the result's, except where a row says
 * otherwise. Half types are computed in float32 and rounded to their own type after each primitive.
 * Integers wrap around. Nothing is contracted or reassociated, so the same primitives on the same
 * operands give the same bits in every kernel of a device. */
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

/* id, name, operands, dtypes taken */
#define PRIMITIVES(X)                                                                              \
    X(ADD, "add", 2, TAKES_NUMBER)                                                                 \
    X(SUB, "sub", 2, TAKES_NUMBER)                                                                 \
    X(MUL, "mul", 2, TAKES_NUMBER)                                                                 \
    X(DIV, "div", 2, TAKES_FLOAT)                                                                  \
    /* The four below fault on an integer zero divisor; the least integer over -1 wraps. */        \
    X(FLOOR_DIVIDE, "floor_divide", 2, TAKES_NUMBER) /* as Python's //; a float over 0 is a / b */ \
    X(TRUNC_DIVIDE, "trunc_divide", 2, TAKES_INTEGER)                                              \
    X(REMAINDER, "remainder", 2, TAKES_NUMBER) /* has the divisor's sign, unless it is zero */     \
    X(FMOD, "fmod", 2, TAKES_NUMBER)                                                               \
    X(POW, "pow", 2, TAKES_NUMBER) /* an integer to a negative power is 0, unless it is 1 or -1 */ \
    X(NEG, "neg", 1, TAKES_NUMBER)                                                                 \
    X(ABS, "abs", 1, TAKES_NUMBER)                                                                 \
    X(SQRT, "sqrt", 1, TAKES_FLOAT)                                                                \
    X(EXP, "exp", 1, TAKES_FLOAT)                                                                  \
    X(EXP2, "exp2", 1, TAKES_FLOAT)                                                                \
    X(EXPM1, "expm1", 1, TAKES_FLOAT)                                                              \
    X(LOG, "log", 1, TAKES_FLOAT)                                                                  \
    X(LOG2, "log2", 1, TAKES_FLOAT)                                                                \
    X(LOG1P, "log1p", 1, TAKES_FLOAT)                                                              \
    X(SIN, "sin", 1, TAKES_FLOAT)                                                                  \
    X(COS, "cos", 1, TAKES_FLOAT)                                                                  \
    X(TANH, "tanh", 1, TAKES_FLOAT)                                                                \
    X(ERF, "erf", 1, TAKES_FLOAT)                                                                  \
    X(FLOOR, "floor", 1, TAKES_FLOAT)                                                              \
    X(CEIL, "ceil", 1, TAKES_FLOAT)                                                                \
    X(ROUND, "round", 1, TAKES_FLOAT) /* ties to even */                                           \
    X(TRUNC, "trunc", 1, TAKES_FLOAT)                                                              \
    X(MINIMUM, "minimum", 2, TAKES_ANY) /* NaN wins; of equal operands, the first */               \
    X(MAXIMUM, "maximum", 2, TAKES_ANY)                                                            \
    X(EQ, "eq", 2, TAKES_ANY) /* the four comparisons give bool */                                 \
    X(NE, "ne", 2, TAKES_ANY)                                                                      \
    X(LT, "lt", 2, TAKES_ANY)                                                                      \
    X(LE, "le", 2, TAKES_ANY)                                                                      \
    X(AND, "and", 2, TAKES_BITS)                                                                   \
    X(OR, "or", 2, TAKES_BITS)                                                                     \
    X(XOR, "xor", 2, TAKES_BITS)                                                                   \
    X(NOT, "not", 1, TAKES_BITS)                                                                   \
    X(WHERE, "where", 3, TAKES_ANY) /* the first operand is bool */                                \
    /* To any dtype; to a half type by way of float32. A float that no integer holds, NaN too, */  \
    /* becomes the least integer. */                                                               \
    X(CAST, "cast", 1, TAKES_ANY)                                                                  \
    /* (value, ok): the value, and a fault of that name wherever the bool `ok` is false. */        \
    X(CHECK_INDEX, "check_index", 2, TAKES_ANY)                                                    \
    /* (key, index), both int64, to float32 or float64 in [0, 1): see primitive_random_bits. */    \
    X(UNIFORM, "uniform", 2, TAKES_INTEGER)

#define PRIMITIVE_AS_ENUM(id, ...) PRIMITIVE_##id,
typedef enum {
    PRIMITIVES(PRIMITIVE_AS_ENUM) PRIMITIVE_COUNT,
} Primitive;

typedef struct {
    const char *name;
    int operand_count;
    unsigned takes;
} PrimitiveInfo;

extern const PrimitiveInfo primitive_info[PRIMITIVE_COUNT];

bool primitive_takes(Primitive primitive, DType dtype);

/* True for the functions of one operand whose last bits differ from device to device. */
static inline bool primitive_is_transcendental(Primitive primitive) {
    return primitive >= PRIMITIVE_EXP && primitive <= PRIMITIVE_ERF;
}

/* A float sum must not drift with its length, and no reduction's result may change from run to run.
 * Half types accumulate in float32 and round once. NaN wins a minimum or maximum. */
typedef enum {
    REDUCTION_SUM,
    REDUCTION_PROD,
    REDUCTION_MAX,
    REDUCTION_MIN,
    REDUCTION_COUNT,
} Reduction;

const char *reduction_name(Reduction reduction);

/* The result of reducing nothing. */
Number reduction_identity(Reduction reduction, DType dtype);

/* What a running kernel can find wrong with its data. The results are then undefined. */
typedef enum {
    FAULT_NONE,
    FAULT_ZERO_DIVISION,
    FAULT_INDEX,
} Fault;

/* UNIFORM is the top 24 of these bits times 2^-24 in float32, or the top 53 times 2^-53. */
static inline uint64_t primitive_random_bits(uint64_t key, uint64_t index) {
    uint64_t z = key + (index + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}
