#include "compiler/lang/modules.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "compiler/lang/builtins.h"
#include "compiler/lang/operators.h"

struct Module {
    const char *name;
    const Builtin *builtins; /* optional */
    const char *prefix;      /* of its names in the table of functions; NULL if it has none there */
    Scope scope;
};

/* ---- math and time ---- */

static bool run_math(const BuiltinCall *call, Value *result, Error *error) {
    Interpreter *interpreter = call->interpreter;
    Arithmetic arithmetic = (Arithmetic)call->builtin->variant;
    if (call->count == 1) {
        return builtin_math(interpreter, arithmetic, call->values[0], result, error);
    }
    Value logarithm = value_none();
    Value base = value_none();
    bool computed = builtin_math(interpreter, arithmetic, call->values[0], &logarithm, error) &&
                    builtin_math(interpreter, arithmetic, call->values[1], &base, error) &&
                    operate(interpreter, OPERATOR_DIV, logarithm, base, result, error);
    value_release(logarithm);
    value_release(base);
    return computed;
}

static bool run_perf_counter(const BuiltinCall *call, Value *result, Error *error) {
    (void)call;
    (void)error;
    *result = value_float(clock_seconds());
    return true;
}

static const Builtin math_builtins[] = {
    {"sqrt", run_math, 1, 1, .variant = ARITHMETIC_SQRT},
    {"exp", run_math, 1, 1, .variant = ARITHMETIC_EXP},
    {"log", run_math, 1, 2, .variant = ARITHMETIC_LOG},
    {0},
};

static const Builtin time_builtins[] = {
    {"perf_counter", run_perf_counter, .breaks = "time.perf_counter() reads the clock"},
    {0},
};

/* ---- torch ---- */

enum {
    OPTION_FULLGRAPH,
    OPTION_DYNAMIC,
    OPTION_MODE,
    OPTION_BACKEND,
};

/* Sets `bit` if the option is true, and `false_bit` if it is false; None sets neither. */
static bool read_flag(const BuiltinCall *call, int option, int bit, int false_bit, int *options,
                      Error *error) {
    Value given = value_read(call->interpreter, call->options[option]);
    bool truth;
    if (given.kind == VALUE_UNBOUND || given.kind == VALUE_NONE) {
        return true;
    }
    if (!value_truth(call->interpreter, given, &truth, error)) {
        return false;
    }
    *options |= truth ? bit : false_bit;
    return true;
}

static bool option_is(const BuiltinCall *call, int option, const char *word) {
    Value given = value_read(call->interpreter, call->options[option]);
    return given.kind == VALUE_STRING && string_equal(given.string->bytes, word);
}

static bool check_word(const BuiltinCall *call, int option, bool known, const char *choices,
                       Error *error) {
    Value given = value_read(call->interpreter, call->options[option]);
    return known || given.kind == VALUE_UNBOUND || given.kind == VALUE_NONE ||
           error_raise(error, "ValueError",
                       "fusec does not support torch.compile(%s='%s'), only %s",
                       call->builtin->options[option],
                       given.kind == VALUE_STRING ? given.string->bytes : "...", choices);
}

static bool run_compile(const BuiltinCall *call, Value *result, Error *error) {
    bool records = option_is(call, OPTION_MODE, "reduce-overhead");
    int options = COMPILE_ON | (records ? COMPILE_CUDA_GRAPHS : 0);
    if (!read_flag(call, OPTION_FULLGRAPH, COMPILE_FULLGRAPH, 0, &options, error) ||
        !read_flag(call, OPTION_DYNAMIC, COMPILE_DYNAMIC, COMPILE_STATIC, &options, error) ||
        !check_word(call, OPTION_MODE, records || option_is(call, OPTION_MODE, "default"),
                    "'default' and 'reduce-overhead'", error) ||
        !check_word(call, OPTION_BACKEND, option_is(call, OPTION_BACKEND, "inductor"), "'inductor'",
                    error)) {
        return false;
    }
    Value decorator = value_object(object_new(&call->interpreter->heap, VALUE_COMPILED, 0));
    decorator.object->variant = options;
    if (call->count == 0) {
        *result = decorator;
        return true;
    }
    Invocation invocation = {.values = call->values, .count = 1};
    bool decorated = value_call(call->interpreter, decorator, &invocation, result, error);
    value_release(decorator);
    return decorated;
}

static bool run_no_grad(const BuiltinCall *call, Value *result, Error *error) {
    (void)call;
    (void)error;
    *result = value_of_kind(VALUE_NO_GRAD);
    return true;
}

static bool run_is_grad_enabled(const BuiltinCall *call, Value *result, Error *error) {
    (void)error;
    *result = value_bool(call->interpreter->builder->grad_enabled);
    return true;
}

static bool run_device(const BuiltinCall *call, Value *result, Error *error) {
    Value given = value_read(call->interpreter, call->values[0]);
    const char *name = given.kind == VALUE_STRING ? given.string->bytes : "";
    bool is_gpu = string_equal(name, "cuda") || string_equal(name, "cuda:0");
    if (given.kind != VALUE_DEVICE && !is_gpu && !string_equal(name, "cpu")) {
        return error_raise(error, "RuntimeError", "fusec supports only the devices cpu and cuda");
    }
    *result = given.kind == VALUE_DEVICE
                  ? given
                  : (Value){.kind = VALUE_DEVICE, .integer = is_gpu ? DEVICE_CUDA : DEVICE_CPU};
    return true;
}

static bool run_graph_break(const BuiltinCall *call, Value *result, Error *error) {
    (void)call;
    (void)result;
    (void)error;
    return true; /* it has done its work by being untraceable */
}

static bool run_reset(const BuiltinCall *call, Value *result, Error *error) {
    (void)result;
    (void)error;
    const Compiler *compiler = &call->interpreter->compiler;
    if (compiler->reset) {
        compiler->reset(compiler->capture);
    }
    return true;
}

static bool run_mark_dynamic(const BuiltinCall *call, Value *result, Error *error) {
    (void)result;
    if (call->values[0].kind != VALUE_TENSOR) {
        return error_raise(error, "TypeError", "mark_dynamic() needs a Tensor, not a '%s'",
                           value_kind_name(call->values[0].kind));
    }
    Tensor *tensor = call->values[0].tensor;
    int rank = tensor->layout.rank;
    bool several = value_is_sequence(call->values[1]);
    const Value *dims = several ? call->values[1].object->items : &call->values[1];
    for (size_t i = 0; i < (several ? call->values[1].object->count : 1); i++) {
        int64_t dim;
        if (!value_read_integer(call->interpreter, dims[i], &dim, error)) {
            return false;
        }
        if (dim < -rank || dim >= rank) {
            return error_raise(error, "IndexError", "a tensor of rank %d has no dimension %lld",
                               rank, (long long)dim);
        }
        tensor->marked_dynamic |= 1U << (dim < 0 ? dim + rank : dim);
    }
    return true;
}

static const Builtin torch_builtins[] = {
    {"compile", run_compile, 0, 1, .options = {"fullgraph", "dynamic", "mode", "backend"}},
    {"no_grad", run_no_grad, .instances = VALUE_NO_GRAD},
    {"is_grad_enabled", run_is_grad_enabled, .most = 0},
    {"device", run_device, 1, 1, .instances = VALUE_DEVICE},
    {"dtype", .instances = VALUE_DTYPE},
    {"Size", builtin_sequence, 0, 1, .instances = VALUE_SHAPE},
    {"Tensor", .instances = VALUE_TENSOR},
    {0},
};

static const Builtin dynamo_builtins[] = {
    {"graph_break",
     run_graph_break,
     0,
     1,
     {"msg"},
     .breaks = "torch._dynamo.graph_break() was called"},
    {"reset", run_reset, .breaks = "torch._dynamo.reset() discards compiled code"},
    {"mark_dynamic", run_mark_dynamic, 2, 2,
     .breaks = "torch._dynamo.mark_dynamic() belongs outside compiled code"},
    {0},
};

/* ---- Looking names up ---- */

static const Module modules[] = {
    {"torch", torch_builtins, "", SCOPE_TORCH},
    {"torch._dynamo", .builtins = dynamo_builtins},
    {"torch.autograd", NULL, "autograd.", SCOPE_TORCH},
    {"torch.cuda", NULL, "cuda.", SCOPE_TORCH},
    {"torch.testing", NULL, "testing.", SCOPE_TORCH},
    {"torch.nn", .builtins = NULL},
    {"torch.nn.functional", NULL, "", SCOPE_FUNCTIONAL},
    {"math", .builtins = math_builtins},
    {"time", .builtins = time_builtins},
    {"typing", .builtins = NULL},
    {"__future__", .builtins = NULL},
};

static const struct {
    const char *name;
    Value value;
} constants[] = {
    {"math.pi", {VALUE_FLOAT, .real = M_PI}},
    {"math.e", {VALUE_FLOAT, .real = M_E}},
    {"math.inf", {VALUE_FLOAT, .real = INFINITY}},
    {"math.nan", {VALUE_FLOAT, .real = NAN}},
    {"torch.pi", {VALUE_FLOAT, .real = M_PI}},
    {"torch.inf", {VALUE_FLOAT, .real = INFINITY}},
    {"torch.nan", {VALUE_FLOAT, .real = NAN}},
    {"torch.float", {VALUE_DTYPE, .integer = DTYPE_FLOAT32}},
    {"torch.double", {VALUE_DTYPE, .integer = DTYPE_FLOAT64}},
    {"torch.half", {VALUE_DTYPE, .integer = DTYPE_FLOAT16}},
    {"torch.short", {VALUE_DTYPE, .integer = DTYPE_INT16}},
    {"torch.int", {VALUE_DTYPE, .integer = DTYPE_INT32}},
    {"torch.long", {VALUE_DTYPE, .integer = DTYPE_INT64}},
    {"__future__.annotations", {.kind = VALUE_NONE}},
};

const Module *module_find(const char *name) {
    for (size_t i = 0; i < COUNT(modules); i++) {
        if (string_equal(modules[i].name, name)) {
            return &modules[i];
        }
    }
    return NULL;
}

const char *module_name(const Module *module) {
    return module->name;
}

bool module_is_annotation(const Module *module) {
    return string_equal(module->name, "typing");
}

/* Whether `dotted` is the attribute's full name. */
static bool names_attribute(const char *dotted, const Module *module, const char *name) {
    size_t length = strlen(module->name);
    return !strncmp(dotted, module->name, length) && dotted[length] == '.' &&
           string_equal(dotted + length + 1, name);
}

static const Function *find_function(FunctionTable *table, const Module *module, const char *name) {
    char full_name[128];
    snprintf(full_name, sizeof full_name, "%s%s", module->prefix, name);
    return function_find(table, module->scope, full_name);
}

static Value find_attribute(FunctionTable *table, const Module *module, const char *name) {
    Value builtin = module->builtins ? builtin_find(module->builtins, name) : (Value){0};
    if (builtin.kind != VALUE_UNBOUND) {
        return builtin;
    }
    for (size_t i = 0; i < COUNT(modules); i++) {
        if (names_attribute(modules[i].name, module, name)) {
            return (Value){.kind = VALUE_MODULE, .module = &modules[i]};
        }
    }
    for (size_t i = 0; i < COUNT(constants); i++) {
        if (names_attribute(constants[i].name, module, name)) {
            return constants[i].value;
        }
    }
    DType dtype;
    if (module == &modules[0] && dtype_parse(name, &dtype)) {
        return (Value){.kind = VALUE_DTYPE, .integer = dtype};
    }
    const Function *function = module->prefix ? find_function(table, module, name) : NULL;
    return (Value){.kind = function ? VALUE_OPERATION : VALUE_UNBOUND, .operation = function};
}

bool module_attribute(FunctionTable *table, const Module *module, const char *name, Value *result,
                      Error *error) {
    *result = module_is_annotation(module) ? (Value){.kind = VALUE_MODULE, .module = module}
                                           : find_attribute(table, module, name);
    if (result->kind != VALUE_UNBOUND) {
        return true;
    }
    bool searchable = module->prefix && !*module->prefix;
    return refuse_attribute(module->name, name,
                            searchable ? function_nearest(table, module->scope, name) : NULL,
                            error);
}

bool refuse_attribute(const char *owner, const char *name, const char *nearest, Error *error) {
    return error_raise(
        error, "AttributeError", "%s.%s does not exist, or fusec does not support it%s%s%s", owner,
        name, nearest ? "; did you mean '" : "", nearest ? nearest : "", nearest ? "'?" : "");
}
