/* The operations that backends implement directly, with PyTorch's derivatives. */
#include "compiler/ops/formula.h"

#define AS_PRIMITIVE(id, op_name, names, ...)                                                      \
    [PRIMITIVE_##id] = {                                                                           \
        .op = {(op_name), OP_POINTWISE, PRIMITIVE_##id, .derive = formula_derive},                 \
        .operands = (names),                                                                       \
        .derivatives = {__VA_ARGS__},                                                              \
    },

/* A primitive whose derivatives name only `grad`. */
#define AS_LINEAR(id, op_name, names, ...)                                                         \
    [PRIMITIVE_##id] = {                                                                           \
        .op = {(op_name), OP_POINTWISE, PRIMITIVE_##id, .derive = formula_derive,                  \
               .saves_nothing = true},                                                             \
        .operands = (names),                                                                       \
        .derivatives = {__VA_ARGS__},                                                              \
    },

#define AS_WITHOUT_GRADIENT(id, op_name)                                                           \
    [PRIMITIVE_##id] = {.op = {(op_name), OP_POINTWISE, PRIMITIVE_##id, .derive = NULL}},

#define DERIVATIVES_BY_KIND(PRIMITIVE, LINEAR, WITHOUT_GRADIENT)                                   \
    LINEAR(ADD, "add", "x, y", "grad", "grad")                                                     \
    LINEAR(SUB, "sub", "x, y", "grad", "-grad")                                                    \
    PRIMITIVE(MUL, "mul", "x, y", "grad * y", "grad * x")                                          \
    PRIMITIVE(DIV, "div", "x, y", "grad / y", "-grad * (x / y / y)")                               \
    PRIMITIVE(FLOOR_DIVIDE, "floor_divide", "x, y", "0", "0")                                      \
    WITHOUT_GRADIENT(TRUNC_DIVIDE, "trunc_divide")                                                 \
    PRIMITIVE(REMAINDER, "remainder", "x, y", "grad", "-grad * floor_divide(x, y)")                \
    PRIMITIVE(FMOD, "fmod", "x, y", "grad", "-grad * trunc(x / y)")                                \
    PRIMITIVE(POW, "pow", "x, y", "where(y == 0, 0, grad * (y * pow(x, y - 1)))",                  \
              "grad * where(x == 0 & y >= 0, 0, result * log(x))")                                 \
    LINEAR(NEG, "neg", "x", "-grad")                                                               \
    PRIMITIVE(ABS, "abs", "x", "grad * where(x > 0, 1, where(x < 0, -1, 0))")                      \
    PRIMITIVE(SQRT, "sqrt", "x", "grad / (2 * result)")                                            \
    PRIMITIVE(EXP, "exp", "x", "grad * result")                                                    \
    PRIMITIVE(EXP2, "exp2", "x", "grad * result * ln2")                                            \
    PRIMITIVE(EXPM1, "expm1", "x", "grad * (result + 1)")                                          \
    PRIMITIVE(LOG, "log", "x", "grad / x")                                                         \
    PRIMITIVE(LOG2, "log2", "x", "grad / (x * ln2)")                                               \
    PRIMITIVE(LOG1P, "log1p", "x", "grad / (x + 1)")                                               \
    PRIMITIVE(SIN, "sin", "x", "grad * cos(x)")                                                    \
    PRIMITIVE(COS, "cos", "x", "grad * -sin(x)")                                                   \
    PRIMITIVE(TANH, "tanh", "x", "grad * (1 - result * result)")                                   \
    PRIMITIVE(ERF, "erf", "x", "two_over_sqrt_pi * exp(-(x * x)) * grad")                          \
    PRIMITIVE(FLOOR, "floor", "x", "0")                                                            \
    PRIMITIVE(CEIL, "ceil", "x", "0")                                                              \
    PRIMITIVE(ROUND, "round", "x", "0")                                                            \
    PRIMITIVE(TRUNC, "trunc", "x", "0")                                                            \
    PRIMITIVE(MINIMUM, "minimum", "x, y", "where(x > y, 0, where(x == y, grad * 0.5, grad))",      \
              "where(x < y, 0, where(x == y, grad * 0.5, grad))")                                  \
    PRIMITIVE(MAXIMUM, "maximum", "x, y", "where(x < y, 0, where(x == y, grad * 0.5, grad))",      \
              "where(x > y, 0, where(x == y, grad * 0.5, grad))")                                  \
    WITHOUT_GRADIENT(EQ, "eq")                                                                     \
    WITHOUT_GRADIENT(NE, "ne")                                                                     \
    WITHOUT_GRADIENT(LT, "lt")                                                                     \
    WITHOUT_GRADIENT(LE, "le")                                                                     \
    WITHOUT_GRADIENT(AND, "and")                                                                   \
    WITHOUT_GRADIENT(OR, "or")                                                                     \
    WITHOUT_GRADIENT(XOR, "xor")                                                                   \
    WITHOUT_GRADIENT(NOT, "not")                                                                   \
    PRIMITIVE(WHERE, "where", "condition, x, y", NULL, "where(condition, grad, 0)",                \
              "where(condition, 0, grad)")                                                         \
    LINEAR(CAST, "cast", "x", "grad")                                                              \
    PRIMITIVE(CHECK_INDEX, "check_index", "x, ok", "grad")                                         \
    WITHOUT_GRADIENT(UNIFORM, "uniform")
#define DERIVATIVES(X) DERIVATIVES_BY_KIND(X, X, X)
TABLE_IS_COMPLETE(DERIVATIVES, PRIMITIVE_COUNT);

static const FormulaOp primitives[] = {
    DERIVATIVES_BY_KIND(AS_PRIMITIVE, AS_LINEAR, AS_WITHOUT_GRADIENT)};

#define AS_REDUCTION(id, op_name, derivative)                                                      \
    [REDUCTION_##id] = {                                                                           \
        .op = {(op_name), OP_REDUCTION, REDUCTION_##id, .derive = formula_derive},                 \
        .operands = "x",                                                                           \
        .derivatives = {(derivative)},                                                             \
    },

static const char shared_among_ties[] = "hit = where(x == result, 1, 0); grad / sum(hit) * hit";

/* Dividing the result by a factor gives the product of the others, unless some factor is 0. Beside
 * a single zero, that product is NaN if another factor is not finite, and else 0. */
static const char product_of_the_others[] =
    "zero = x == 0; rest = prod(where(zero, 1, x)); zeros = sum(where(zero, 1, 0));"
    "wild = where(abs(x) < inf, 0, 1); beside_zero = where(sum(wild) > wild, result, 0);"
    "grad * where(zeros == 0, result / x, where(zeros > 1, 0, where(zero, rest, beside_zero)))";

#define REDUCTION_DERIVATIVES(X)                                                                   \
    X(SUM, "sum", "grad")                                                                          \
    X(PROD, "prod", product_of_the_others)                                                         \
    X(MAX, "max", shared_among_ties)                                                               \
    X(MIN, "min", shared_among_ties)
TABLE_IS_COMPLETE(REDUCTION_DERIVATIVES, REDUCTION_COUNT);

static const FormulaOp reductions[] = {REDUCTION_DERIVATIVES(AS_REDUCTION)};

static void infer_constant(const Attributes *attributes, const Layout *const *inputs, int count,
                           Layout *result) {
    (void)inputs;
    (void)count;
    *result = (Layout){attributes->dtype, attributes->device, .rank = attributes->rank};
    for (int dim = 0; dim < result->rank; dim++) {
        result->sizes[dim] = attributes->sizes[dim];
    }
}

const Op op_constant = {.name = "constant", .kind = OP_SOURCE, .infer = infer_constant};
const Op op_iota = {.name = "iota", .kind = OP_SOURCE};

const Op *op_primitive(Primitive primitive) {
    return &primitives[primitive].op;
}

const Op *op_reduction(Reduction reduction) {
    return &reductions[reduction].op;
}
