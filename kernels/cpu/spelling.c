#include "kernels/cpu/spelling.h"

/* id, and the three names in the order of the header */
#define TYPE_NAMES(X)                                                                              \
    X(BOOL, "bool", "u8", "bool")                                                                  \
    X(UINT8, "i32", "u8", "u8")                                                                    \
    X(INT8, "i32", "u8", "i8")                                                                     \
    X(INT16, "i32", "u16", "i16")                                                                  \
    X(INT32, "i32", "i32", NULL)                                                                   \
    X(INT64, "i64", "i64", NULL)                                                                   \
    X(FLOAT16, "f32", "u16", "f16")                                                                \
    X(BFLOAT16, "f32", "u16", "bf16")                                                              \
    X(FLOAT32, "f32", "f32", NULL)                                                                 \
    X(FLOAT64, "f64", "f64", NULL)
TABLE_IS_COMPLETE(TYPE_NAMES, DTYPE_COUNT);

#define AS_TYPE_NAMES(id, lane, memory, encoding) [DTYPE_##id] = {(lane), (memory), (encoding)},
static const struct {
    const char *lane;
    const char *memory;
    const char *encoding;
} types[] = {TYPE_NAMES(AS_TYPE_NAMES)};

/* id, and the fields of a CpuSpelling. The NaN of a minimum or maximum has every bit set, so it
 * must be rounded. */
#define SPELLINGS(X)                                                                               \
    X(ADD, "+", false, true)                                                                       \
    X(SUB, "-", false, true)                                                                       \
    X(MUL, "*", false, true)                                                                       \
    X(DIV, "/", false, true)                                                                       \
    X(FLOOR_DIVIDE, NULL, false, false)                                                            \
    X(TRUNC_DIVIDE, NULL, false, false)                                                            \
    X(REMAINDER, NULL, false, false)                                                               \
    X(FMOD, NULL, false, false)                                                                    \
    X(POW, NULL, false, false)                                                                     \
    X(NEG, "-", true, true)                                                                        \
    X(ABS, NULL, true, true)                                                                       \
    X(SQRT, NULL, false, true)                                                                     \
    X(EXP, NULL, false, true)                                                                      \
    X(EXP2, NULL, false, false)                                                                    \
    X(EXPM1, NULL, false, false)                                                                   \
    X(LOG, NULL, false, false)                                                                     \
    X(LOG2, NULL, false, false)                                                                    \
    X(LOG1P, NULL, false, false)                                                                   \
    X(SIN, NULL, false, false)                                                                     \
    X(COS, NULL, false, false)                                                                     \
    X(TANH, NULL, false, true)                                                                     \
    X(ERF, NULL, false, true)                                                                      \
    X(FLOOR, NULL, false, false)                                                                   \
    X(CEIL, NULL, false, false)                                                                    \
    X(TRUNC, NULL, false, false)                                                                   \
    X(ROUND, NULL, false, false)                                                                   \
    X(MINIMUM, NULL, false, false)                                                                 \
    X(MAXIMUM, NULL, false, false)                                                                 \
    X(EQ, NULL, false, false)                                                                      \
    X(NE, NULL, false, false)                                                                      \
    X(LT, NULL, false, false)                                                                      \
    X(LE, NULL, false, false)                                                                      \
    X(AND, "&", false, false)                                                                      \
    X(OR, "|", false, false)                                                                       \
    X(XOR, "^", false, false)                                                                      \
    X(NOT, "~", false, false)                                                                      \
    X(WHERE, NULL, true, true)                                                                     \
    X(CAST, NULL, false, true)                                                                     \
    X(CHECK_INDEX, NULL, true, false)                                                              \
    X(UNIFORM, NULL, false, false)
TABLE_IS_COMPLETE(SPELLINGS, PRIMITIVE_COUNT);

#define AS_SPELLING(id, symbol, keeps_half, passes_nans_on)                                        \
    [PRIMITIVE_##id] = {(symbol), (keeps_half), (passes_nans_on)},
static const CpuSpelling spellings[] = {SPELLINGS(AS_SPELLING)};

const char *lane_type(DType dtype) {
    return types[dtype].lane;
}

const char *memory_type(DType dtype) {
    return types[dtype].memory;
}

const char *encoding_name(DType dtype) {
    return types[dtype].encoding;
}

const CpuSpelling *cpu_spelling(Primitive primitive) {
    return &spellings[primitive];
}
