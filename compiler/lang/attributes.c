/* Attributes, and the methods of lists, dicts and shapes. */
#include "compiler/lang/access.h"
#include "compiler/lang/iterate.h"
#include "compiler/lang/modules.h"
#include "compiler/lang/operators.h"
#include "compiler/lang/tensors.h"

/* A method that reached a trace from outside holds a value that nothing has guarded yet. */
static bool check_self(const BuiltinCall *call, ValueKind kind, Error *error) {
    return value_read_kind(call->interpreter, call->self) == kind ||
           error_raise(error, "TypeError", "%s() needs a %s", call->builtin->name,
                       value_kind_name(kind));
}

static bool run_append(const BuiltinCall *call, Value *result, Error *error) {
    (void)result;
    return check_self(call, VALUE_LIST, error) &&
           list_append(call->interpreter, call->self, call->values[0], error);
}

static bool run_get(const BuiltinCall *call, Value *result, Error *error) {
    if (!check_self(call, VALUE_DICT, error)) {
        return false;
    }
    Value found = dict_lookup(call->interpreter, call->self, call->values[0]);
    if (found.kind != VALUE_UNBOUND || call->count > 1) {
        *result = value_retain(found.kind != VALUE_UNBOUND ? found : call->values[1]);
    }
    return true;
}

static bool run_view(const BuiltinCall *call, Value *result, Error *error) {
    if (!check_self(call, VALUE_DICT, error)) {
        return false;
    }
    *result = object_of(&call->interpreter->heap, VALUE_DICT_VIEW, &call->self, 1);
    result->object->variant = call->builtin->variant;
    return true;
}

static bool run_numel(const BuiltinCall *call, Value *result, Error *error) {
    const Object *shape = value_read(call->interpreter, call->self).object;
    *result = value_int(1);
    for (size_t i = 0; i < shape->count; i++) {
        if (!operate(call->interpreter, OPERATOR_MUL, *result, shape->items[i], result, error)) {
            return false;
        }
    }
    return true;
}

static const Builtin list_methods[] = {{"append", run_append, .least = 1, .most = 1}, {0}};
static const Builtin shape_methods[] = {{"numel", run_numel, .most = 0}, {0}};
static const Builtin dict_methods[] = {
    {"get", run_get, .least = 1, .most = 2},
    {"keys", run_view, .variant = ITERATOR_KEYS},
    {"values", run_view, .variant = ITERATOR_VALUES},
    {"items", run_view, .variant = ITERATOR_ITEMS},
    {0},
};

static Value bound_method(Interpreter *interpreter, Value callable, Value self) {
    if (callable.kind == VALUE_UNBOUND) {
        return callable;
    }
    return object_of(&interpreter->heap, VALUE_METHOD, (Value[]){callable, self}, 2);
}

/* Where a trace keeps the `grad` of an input; NULL for any other attribute or tensor. */
static Value *traced_gradient(Interpreter *interpreter, Value tensor, const char *name) {
    bool wanted = interpreter->trace && string_equal(name, "grad");
    return wanted ? interpreter->hooks->gradient(interpreter->trace, tensor.tensor) : NULL;
}

static bool load_from_tensor(Interpreter *interpreter, Value tensor, const char *name,
                             Value *result, Error *error) {
    FunctionTable *table = interpreter->table;
    const Function *function = function_find(table, SCOPE_METHOD, name);
    if (function) {
        Value method = {.kind = VALUE_OPERATION, .operation = function};
        *result = bound_method(interpreter, method, tensor);
        return true;
    }
    const Value *gradient = traced_gradient(interpreter, tensor, name);
    if (gradient) {
        *result = value_retain(*gradient);
        return true;
    }
    function = function_find(table, SCOPE_PROPERTY, name);
    if (function) {
        return tensor_call(interpreter, function, &(Invocation){.self = &tensor}, result, error);
    }
    const char *nearest = function_nearest(table, SCOPE_METHOD, name);
    return refuse_attribute(
        "Tensor", name, nearest ? nearest : function_nearest(table, SCOPE_PROPERTY, name), error);
}

/* Unbound if there is no such attribute. */
static Value plain_attribute(Interpreter *interpreter, Value object, const char *name) {
    if (object.kind == VALUE_SHAPE) {
        return bound_method(interpreter, builtin_find(shape_methods, name), object);
    }
    if (object.kind == VALUE_VALUES_INDICES &&
        (string_equal(name, "values") || string_equal(name, "indices"))) {
        return value_retain(object.object->items[string_equal(name, "indices")]);
    }
    if (object.kind == VALUE_DEVICE && string_equal(name, "type")) {
        return value_string(device_kind_name((DeviceKind)object.integer));
    }
    if (object.kind == VALUE_DTYPE && string_equal(name, "is_floating_point")) {
        return value_bool(dtype_is_floating((DType)object.integer));
    }
    return value_of_kind(VALUE_UNBOUND);
}

bool attribute_load(Interpreter *interpreter, Value object, const char *name, Value *result,
                    Error *error) {
    ValueKind kind = value_read_kind(interpreter, object);
    if (kind == VALUE_LIST || kind == VALUE_DICT) {
        const Builtin *methods = kind == VALUE_LIST ? list_methods : dict_methods;
        *result = bound_method(interpreter, builtin_find(methods, name), object);
    } else {
        object = value_read(interpreter, object);
        if (object.kind == VALUE_TENSOR) {
            return load_from_tensor(interpreter, object, name, result, error);
        }
        if (object.kind == VALUE_MODULE) {
            return module_attribute(interpreter->table, object.module, name, result, error);
        }
        *result = plain_attribute(interpreter, object, name);
    }
    return result->kind != VALUE_UNBOUND ||
           refuse_attribute(value_kind_name(kind), name, NULL, error);
}

bool attribute_store(Interpreter *interpreter, Value object, const char *name, Value value,
                     Error *error) {
    object = value_read(interpreter, object);
    const Function *setter =
        object.kind == VALUE_TENSOR ? function_find(interpreter->table, SCOPE_SETTER, name) : NULL;
    if (!setter) {
        return error_raise(error, "AttributeError", "fusec does not support assigning to %s.%s",
                           object.kind == VALUE_MODULE ? module_name(object.module)
                                                       : value_kind_name(object.kind),
                           name);
    }
    Value *gradient = traced_gradient(interpreter, object, name);
    if (gradient) {
        value_store(gradient, value_retain(value));
        return true;
    }
    Value nothing = value_none();
    Invocation invocation = {.self = &object, .values = &value, .count = 1};
    bool stored = tensor_call(interpreter, setter, &invocation, &nothing, error);
    value_release(nothing);
    return stored;
}
