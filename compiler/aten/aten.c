#include "compiler/aten/aten.h"

#include "compiler/aten/parts.h"
#include "compiler/functions/catalog.h"

/* The operators that take the arguments of the function of the same name, in one scope. */
// clang-format off
static const char *const like_torch[] = {
    "add", "sub", "mul", "div", "floor_divide", "remainder", "fmod", "pow", "neg", "abs", "sign",
    "lerp", "addcmul", "addcdiv", "reciprocal", "sqrt", "rsqrt", "exp", "exp2", "expm1", "log",
    "log2", "log1p", "sin", "cos", "tanh", "sigmoid", "erf", "floor", "ceil", "trunc", "round",
    "minimum", "maximum", "min", "max", "clamp", "where", "masked_fill", "nan_to_num", "isnan",
    "isinf", "tril", "triu", "eq", "ne", "lt", "le", "gt", "ge", "logical_and", "logical_or",
    "logical_not", "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not", "relu", "sum", "mean",
    "prod", "amax", "amin", "argmax", "argmin", "any", "all", "logsumexp", "var", "std", "squeeze",
    "unsqueeze", "transpose", "t", "permute", "detach", "split", "unbind", "cat", "stack", "mm",
    "bmm", "cumsum", "gather", "index_select", "zeros", "ones", "full", "empty",
    "zeros_like", "ones_like", "full_like", "empty_like", "arange", "rand", "randn", "rand_like",
    "randn_like",
};
static const char *const like_functional[] = {
    "leaky_relu", "gelu", "silu", "softplus", "hardtanh", "hardswish", "mish",
};
// clang-format on

static const struct {
    const char *name;
    Scope scope;
    const char *function;
} renamed[] = {
    {"view", SCOPE_TORCH, "reshape"},       {"_unsafe_view", SCOPE_TORCH, "reshape"},
    {"alias", SCOPE_TORCH, "detach"},       {"lift_fresh_copy", SCOPE_TORCH, "clone"},
    {"sgn", SCOPE_TORCH, "sign"},           {"split_with_sizes", SCOPE_TORCH, "split"},
    {"unsafe_split", SCOPE_TORCH, "split"}, {"unsafe_split_with_sizes", SCOPE_TORCH, "split"},
    {"expand", SCOPE_METHOD, "expand"},     {"copy_", SCOPE_METHOD, "copy_"},
};

static void borrow(FunctionTable *table, const char *name, Scope scope, const char *function) {
    function_table_add_name(table, SCOPE_ATEN, name, function_find(table, scope, function));
}

void aten_declare(FunctionTable *table) {
    static const Section *const own[] = {&aten_pointwise,  &aten_movement,   &aten_indexing,
                                         &aten_scattering, &aten_norms,      &aten_pooling,
                                         &aten_products,   &aten_convolution};
    for (size_t i = 0; i < COUNT(own); i++) {
        function_table_add_section(table, own[i]);
    }
    for (size_t i = 0; i < COUNT(like_torch); i++) {
        borrow(table, like_torch[i], SCOPE_TORCH, like_torch[i]);
    }
    for (size_t i = 0; i < COUNT(like_functional); i++) {
        borrow(table, like_functional[i], SCOPE_FUNCTIONAL, like_functional[i]);
    }
    for (size_t i = 0; i < COUNT(renamed); i++) {
        borrow(table, renamed[i].name, renamed[i].scope, renamed[i].function);
    }
}
