#include "compiler/functions/signature.h"

#include <assert.h>
#include <string.h>

#include "compiler/functions/values.h"
#include "compiler/ops/alias.h"

static const struct {
    const char *spelling;
    const char *description;
} types[PARAMETER_TYPE_COUNT] = {
    [PARAMETER_TENSOR] = {"Tensor", "Tensor"},
    [PARAMETER_TENSORS] = {"Tensors", "a tuple of Tensors"},
    [PARAMETER_OPERAND] = {"Operand", "Tensor or a number"},
    [PARAMETER_NUMBER] = {"Number", "a number"},
    [PARAMETER_INT] = {"int", "int"},
    [PARAMETER_FLOAT] = {"float", "float"},
    [PARAMETER_INTS] = {"ints", "int or a tuple of ints"},
    [PARAMETER_SPREAD_INTS] = {"ints...", "a tuple of ints"},
    [PARAMETER_BOOL] = {"bool", "bool"},
    [PARAMETER_STRING] = {"str", "str"},
    [PARAMETER_DTYPE] = {"dtype", "torch.dtype"},
    [PARAMETER_DEVICE] = {"device", "a device"},
    [PARAMETER_ANY] = {"any", "anything"},
};

/* ---- Parsing ---- */

static Argument parse_default(char *text) {
    if (string_equal(text, "None")) {
        return argument_none();
    }
    if (string_equal(text, "True") || string_equal(text, "False")) {
        return argument_scalar(scalar_bool(text[0] == 'T'));
    }
    if (text[0] == '\'') {
        text[strlen(text) - 1] = '\0';
        return (Argument){.kind = ARGUMENT_STRING, .string = text + 1};
    }
    double value = strtod(text, NULL);
    return argument_scalar(strpbrk(text, ".e") ? scalar_float(value) : scalar_int((int64_t)value));
}

/* Cuts up `text`, which is "type name" or "type name=default". */
static Parameter parse_parameter(char *text) {
    Parameter parameter = {0};
    char *type = strsep(&text, " ");
    parameter.name = strsep(&text, "=");
    parameter.has_default = text != NULL;
    parameter.default_value = text ? parse_default(text) : argument_none();

    char *spelling = strsep(&type, "?");
    parameter.allows_none = type != NULL;
    while (!string_equal(spelling, types[parameter.type].spelling)) {
        parameter.type++;
        assert(parameter.type < PARAMETER_TYPE_COUNT && "unknown type in a signature");
    }
    return parameter;
}

Signature *signature_parse(Arena *arena, const Definition *definition) {
    Signature *signature = ARENA_NEW(arena, Signature);
    signature->definition = definition;
    bool positional = true;
    for (char *rest = arena_string(arena, definition->signature); rest && *rest;) {
        char *text = strsep(&rest, ",");
        text += strspn(text, " ");
        if (string_equal(text, "*")) {
            positional = false;
            continue;
        }
        assert(signature->count < MAX_PARAMETERS);
        Parameter parameter = parse_parameter(text);
        if (string_equal(parameter.name, "inplace")) {
            signature->inplace_index = signature->count;
        }
        signature->parameters[signature->count++] = parameter;
        signature->positional_count += positional;
    }
    return signature;
}

/* ---- Matching ---- */

const char *argument_type_name(Argument argument) {
    static const char *const scalars[] = {"bool", "int", "float"};
    static const char *const others[] = {
        [ARGUMENT_NONE] = "NoneType",     [ARGUMENT_STRING] = "str",
        [ARGUMENT_DTYPE] = "torch.dtype", [ARGUMENT_DEVICE] = "torch.device",
        [ARGUMENT_TENSOR] = "Tensor",     [ARGUMENT_ELLIPSIS] = "ellipsis",
        [ARGUMENT_LIST] = "list",         [ARGUMENT_TUPLE] = "tuple",
        [ARGUMENT_SHAPE] = "torch.Size",  [ARGUMENT_VALUES_INDICES] = "tuple",
        [ARGUMENT_SLICE] = "slice",       [ARGUMENT_DICT] = "dict",
    };
    return argument_is_number(argument) ? scalars[number_kind(argument)] : others[argument.kind];
}

static bool is_zero_dimensional(Argument argument) {
    return argument.kind == ARGUMENT_SCALAR ||
           (argument.kind == ARGUMENT_TENSOR && argument.tensor->layout.rank == 0);
}

/* In place of a device, an int counts GPUs. */
static bool is_first_gpu(Argument argument) {
    return argument.kind == ARGUMENT_SCALAR && argument.scalar.kind == SCALAR_INT &&
           scalar_holds(argument.scalar, RELATION_EQ, scalar_int(0));
}

static bool fits(ParameterType type, Argument argument);

static bool all_fit(ParameterType type, Argument sequence) {
    bool all = argument_is_sequence(sequence);
    for (size_t i = 0; all && i < sequence.count; i++) {
        all = fits(type, sequence.items[i]);
    }
    return all;
}

static bool fits(ParameterType type, Argument argument) {
    switch (type) {
    case PARAMETER_TENSOR:
        return argument.kind == ARGUMENT_TENSOR;
    case PARAMETER_TENSORS:
        return all_fit(PARAMETER_TENSOR, argument);
    case PARAMETER_OPERAND:
        return argument.kind == ARGUMENT_TENSOR || argument.kind == ARGUMENT_SCALAR;
    case PARAMETER_NUMBER:
    case PARAMETER_FLOAT:
        return is_zero_dimensional(argument);
    case PARAMETER_INT:
        return is_zero_dimensional(argument) && number_kind(argument) == SCALAR_INT;
    case PARAMETER_INTS:
    case PARAMETER_SPREAD_INTS:
        return fits(PARAMETER_INT, argument) || all_fit(PARAMETER_INT, argument);
    case PARAMETER_BOOL:
        return argument_is_number(argument) && number_kind(argument) == SCALAR_BOOL;
    case PARAMETER_STRING:
        return argument.kind == ARGUMENT_STRING;
    case PARAMETER_DTYPE:
        return argument.kind == ARGUMENT_DTYPE;
    case PARAMETER_DEVICE:
        return argument.kind == ARGUMENT_DEVICE || argument.kind == ARGUMENT_STRING ||
               is_first_gpu(argument);
    default:
        return true;
    }
}

__attribute__((format(printf, 2, 3))) static bool complain(Text *complaint, const char *format,
                                                           ...) {
    if (complaint) {
        va_list arguments;
        va_start(arguments, format);
        text_vformat(complaint, format, arguments);
        va_end(arguments);
    }
    return false;
}

/* Returns -1 if there is none. PyTorch also takes NumPy's names for two parameters. */
static int find_parameter(const Signature *signature, const char *keyword) {
    keyword = string_equal(keyword, "axis") ? "dim" : keyword;
    keyword = string_equal(keyword, "keepdims") ? "keepdim" : keyword;
    for (int i = 0; i < signature->count; i++) {
        if (string_equal(signature->parameters[i].name, keyword)) {
            return i;
        }
    }
    return -1;
}

/* Sets bit i of `given` for each parameter i that the call names or reaches. */
static bool place_arguments(const Signature *signature, const Arguments *arguments, Argument *bound,
                            unsigned *given, Text *complaint) {
    size_t positional = arguments->count - arguments->keyword_count;
    size_t limit = (size_t)signature->positional_count;
    for (size_t i = 0; i < positional && i < limit; i++) {
        bound[i] = arguments->values[i];
        *given |= 1U << i;
    }
    if (positional > limit) {
        if (limit == 0 || signature->parameters[limit - 1].type != PARAMETER_SPREAD_INTS) {
            return complain(complaint, "takes %zu positional arguments but %zu were given", limit,
                            positional);
        }
        bound[limit - 1] =
            argument_items(ARGUMENT_TUPLE, arguments->values + limit - 1, positional - limit + 1);
    }

    for (size_t i = 0; i < arguments->keyword_count; i++) {
        const char *keyword = arguments->keywords[i];
        int index = find_parameter(signature, keyword);
        if (index < 0) {
            return complain(complaint, "got an unexpected keyword argument '%s'", keyword);
        }
        if (*given >> index & 1) {
            return complain(complaint, "got multiple values for argument '%s'", keyword);
        }
        bound[index] = arguments->values[positional + i];
        *given |= 1U << index;
    }
    return true;
}

bool signature_match(const Signature *signature, const Arguments *arguments, Argument *bound,
                     Text *complaint) {
    unsigned given = 0;
    if (!place_arguments(signature, arguments, bound, &given, complaint)) {
        return false;
    }
    for (int i = 0; i < signature->count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        if (!(given >> i & 1)) {
            if (!parameter->has_default) {
                return complain(complaint, "is missing the argument '%s'", parameter->name);
            }
            bound[i] = parameter->default_value;
        } else if (bound[i].kind == ARGUMENT_NONE &&
                   (parameter->allows_none || parameter->type == PARAMETER_ANY)) {
            bound[i] = argument_none();
        } else if (!fits(parameter->type, bound[i])) {
            return complain(complaint, "needs %s for the argument '%s', not %s",
                            types[parameter->type].description, parameter->name,
                            argument_type_name(bound[i]));
        }
    }
    return true;
}

/* ---- Converting ---- */

static Argument as_scalar(Request *request, Argument argument) {
    if (argument.kind != ARGUMENT_TENSOR) {
        return argument;
    }
    return argument_scalar(read_setting(request, argument.tensor, "a tensor's value as a setting"));
}

static Argument as_tuple_of_scalars(Request *request, Argument argument) {
    bool is_sequence = argument_is_sequence(argument);
    size_t count = is_sequence ? argument.count : 1;
    Argument *items = ARENA_ARRAY(request->arena, Argument, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = as_scalar(request, is_sequence ? argument.items[i] : argument);
    }
    return argument_items(ARGUMENT_TUPLE, items, count);
}

static Argument as_device(Request *request, const char *name) {
    for (DeviceKind device = 0; device < DEVICE_COUNT; device++) {
        const char *kind = device_kind_name(device);
        if (string_starts_with(name, kind) &&
            (name[strlen(kind)] == '\0' || string_equal(name + strlen(kind), ":0"))) {
            return (Argument){.kind = ARGUMENT_DEVICE, .device = device};
        }
    }
    builder_fail(request->builder, "RuntimeError",
                 "the device '%s' is not supported; use 'cpu' or 'cuda'", name);
    return argument_none();
}

void signature_convert(const Signature *signature, Request *request) {
    for (int i = 0; i < signature->count; i++) {
        ParameterType type = signature->parameters[i].type;
        Argument *argument = &request->arguments[i];
        if (type == PARAMETER_INT || type == PARAMETER_FLOAT || type == PARAMETER_BOOL) {
            *argument = as_scalar(request, *argument);
        } else if ((type == PARAMETER_INTS || type == PARAMETER_SPREAD_INTS) &&
                   argument->kind != ARGUMENT_NONE) {
            *argument = as_tuple_of_scalars(request, *argument);
        } else if (type == PARAMETER_DEVICE && argument->kind == ARGUMENT_STRING) {
            *argument = as_device(request, argument->string);
        } else if (type == PARAMETER_DEVICE && argument->kind == ARGUMENT_SCALAR) {
            *argument = (Argument){.kind = ARGUMENT_DEVICE, .device = DEVICE_CUDA};
        } else if (argument->kind == ARGUMENT_TENSOR) {
            alias_refresh(request->builder, argument->tensor);
        }
    }
}
