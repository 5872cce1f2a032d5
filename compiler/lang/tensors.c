#include "compiler/lang/tensors.h"

#include "base/memory.h"
#include "compiler/lang/iterate.h"

static const struct {
    ValueKind value;
    ArgumentKind argument;
} containers[] = {
    {VALUE_LIST, ARGUMENT_LIST},   {VALUE_TUPLE, ARGUMENT_TUPLE},
    {VALUE_SHAPE, ARGUMENT_SHAPE}, {VALUE_SLICE, ARGUMENT_SLICE},
    {VALUE_DICT, ARGUMENT_DICT},   {VALUE_VALUES_INDICES, ARGUMENT_VALUES_INDICES},
};

typedef struct {
    Interpreter *interpreter;
    const Function *function;
    Arena arena;
    uint64_t copies; /* the product of the lengths of the containers around the one in hand */
} Conversion;

static bool to_argument(Conversion *conversion, Value value, Argument *argument, Error *error);

static bool to_arguments(Conversion *conversion, const Value *values, size_t count,
                         Argument *arguments, Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!to_argument(conversion, values[i], &arguments[i], error)) {
            return false;
        }
    }
    return true;
}

/* Lists that share their rows can stand for far more items than memory holds. Rows are taken to be
 * alike, as a tensor's are, so that the first one already tells. */
static bool to_container(Conversion *conversion, const Object *object, ArgumentKind kind,
                         Argument *argument, Error *error) {
    uint64_t copies = conversion->copies;
    if (!object_check_count(copies * object->count, error) ||
        !interpreter_descend(conversion->interpreter, error)) {
        return false;
    }
    Argument *items = ARENA_ARRAY(&conversion->arena, Argument, object->count);
    *argument = (Argument){.kind = kind, .items = items, .count = object->count};
    conversion->copies = copies * object->count;
    bool converted = to_arguments(conversion, object->items, object->count, items, error);
    conversion->copies = copies;
    interpreter_ascend(conversion->interpreter);
    return converted;
}

static bool range_to_argument(Conversion *conversion, Value range, Argument *argument,
                              Error *error) {
    Value items;
    if (!iterable_items(conversion->interpreter, range, &items, error)) {
        return false;
    }
    bool converted = to_container(conversion, items.object, ARGUMENT_LIST, argument, error);
    value_release(items);
    return converted;
}

/* PyTorch takes Python's number types for the dtypes that hold them. */
static bool type_to_argument(Value type, Argument *argument) {
    ValueKind kind = type.kind == VALUE_BUILTIN ? type.builtin->instances : VALUE_NONE;
    DType dtype = kind == VALUE_FLOAT ? DTYPE_FLOAT64
                  : kind == VALUE_INT ? DTYPE_INT64
                                      : DTYPE_BOOL;
    *argument = (Argument){ARGUMENT_DTYPE, .dtype = dtype};
    return value_is_number(value_of_kind(kind));
}

static bool to_argument(Conversion *conversion, Value value, Argument *argument, Error *error) {
    value = value_read(conversion->interpreter, value);
    switch (value.kind) {
    case VALUE_NONE:
    case VALUE_ELLIPSIS:
        argument->kind = value.kind == VALUE_NONE ? ARGUMENT_NONE : ARGUMENT_ELLIPSIS;
        return true;
    case VALUE_BOOL:
    case VALUE_INT:
    case VALUE_FLOAT:
        *argument = (Argument){ARGUMENT_SCALAR, .scalar = value_scalar(value)};
        return true;
    case VALUE_STRING:
        *argument = (Argument){ARGUMENT_STRING, .string = value.string->bytes};
        return true;
    case VALUE_DTYPE:
        *argument = (Argument){ARGUMENT_DTYPE, .dtype = (DType)value.integer};
        return true;
    case VALUE_DEVICE:
        *argument = (Argument){ARGUMENT_DEVICE, .device = (DeviceKind)value.integer};
        return true;
    case VALUE_TENSOR:
        *argument = (Argument){ARGUMENT_TENSOR, .tensor = value.tensor};
        return true;
    case VALUE_RANGE:
        return range_to_argument(conversion, value, argument, error);
    default:
        break;
    }
    for (size_t i = 0; i < COUNT(containers); i++) {
        if (containers[i].value == value.kind) {
            return to_container(conversion, value.object, containers[i].argument, argument, error);
        }
    }
    return type_to_argument(value, argument) ||
           error_raise(error, "TypeError", "%s() cannot take an argument of type '%s'",
                       function_name(conversion->function), value_kind_name(value.kind));
}

static Value from_argument(ObjectHeap *heap, const Argument *argument) {
    switch (argument->kind) {
    case ARGUMENT_NONE:
        return value_none();
    case ARGUMENT_ELLIPSIS:
        return value_of_kind(VALUE_ELLIPSIS);
    case ARGUMENT_SCALAR:
        return value_from_scalar(argument->scalar);
    case ARGUMENT_STRING:
        return value_string(argument->string);
    case ARGUMENT_DTYPE:
        return (Value){.kind = VALUE_DTYPE, .integer = argument->dtype};
    case ARGUMENT_DEVICE:
        return (Value){.kind = VALUE_DEVICE, .integer = argument->device};
    case ARGUMENT_TENSOR:
        return value_tensor(tensor_retain(argument->tensor));
    default:
        break;
    }
    size_t row = 0;
    while (containers[row].argument != argument->kind) {
        row++;
    }
    Object *object = object_new(heap, containers[row].value, argument->count);
    for (size_t i = 0; i < argument->count; i++) {
        object_push(object, from_argument(heap, &argument->items[i]));
    }
    return value_object(object);
}

bool tensor_call(Interpreter *interpreter, const Function *function, const Invocation *invocation,
                 Value *result, Error *error) {
    Conversion conversion = {.interpreter = interpreter, .function = function, .copies = 1};
    size_t selves = invocation->self != NULL;
    size_t positional = selves + invocation->count;
    size_t keyword_count = invocation->keyword_count;
    Argument *values = ARENA_ARRAY(&conversion.arena, Argument, positional + keyword_count);
    Arguments arguments = {values, positional + keyword_count, invocation->keywords, keyword_count};

    Builder *builder = interpreter->builder;
    size_t mark = builder_mark(builder);
    Argument returned;
    bool called =
        to_arguments(&conversion, invocation->self, selves, values, error) &&
        to_arguments(&conversion, invocation->values, invocation->count, values + selves, error) &&
        to_arguments(&conversion, invocation->keyword_values, keyword_count, values + positional,
                     error) &&
        function_call(builder, function, &arguments, &conversion.arena, &returned, error);
    if (called) {
        *result = from_argument(&interpreter->heap, &returned);
        interpreter->dtypes_made |=
            result->kind == VALUE_TENSOR ? 1U << result->tensor->layout.dtype : 0;
    }
    builder_release(builder, mark);
    arena_release(&conversion.arena);
    return called;
}

bool tensor_method(Interpreter *interpreter, const char *name, const Value *values, size_t count,
                   Value *result, Error *error) {
    const Function *method = function_find(interpreter->table, SCOPE_METHOD, name);
    if (!method) {
        return error_raise(error, "TypeError", "fusec does not support Tensor.%s", name);
    }
    return tensor_call(interpreter, method, &(Invocation){.values = values, .count = count}, result,
                       error);
}

bool tensor_to_number(Interpreter *interpreter, const char *name, Value tensor, Value *number,
                      Error *error) {
    if (!tensor_method(interpreter, name, &tensor, 1, number, error)) {
        return false;
    }
    if (!value_is_number(*number)) {
        value_release(*number);
        return error_raise(error, ERROR_UNTRACEABLE, "Python needs the value of a tensor here");
    }
    return true;
}

ValueKind traced_number_kind(Value number) {
    DType dtype = number.tensor->layout.dtype;
    return dtype == DTYPE_BOOL ? VALUE_BOOL : dtype_is_floating(dtype) ? VALUE_FLOAT : VALUE_INT;
}
