#include "compiler/lang/builtins.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "compiler/lang/iterate.h"
#include "compiler/lang/numbers.h"
#include "compiler/lang/operators.h"
#include "compiler/lang/ordering.h"
#include "compiler/lang/print.h"
#include "compiler/lang/tensors.h"

static Value argument(const BuiltinCall *call, size_t index) {
    return value_read(call->interpreter, call->values[index]);
}

/* The argument at `index`, which may also be given as the first keyword; else unbound. */
static Value optional(const BuiltinCall *call, size_t index) {
    return index < call->count ? call->values[index] : call->options[0];
}

static bool print_option(const BuiltinCall *call, int option, const char *usual, Text *out,
                         Error *error) {
    Value given = call->options[option];
    if (given.kind != VALUE_UNBOUND && given.kind != VALUE_NONE && given.kind != VALUE_STRING) {
        return error_raise(error, "TypeError", "%s must be None or a string, not %s",
                           call->builtin->options[option], value_kind_name(given.kind));
    }
    text_append(out, given.kind == VALUE_STRING ? given.string->bytes : usual);
    return true;
}

static bool run_print(const BuiltinCall *call, Value *result, Error *error) {
    (void)result;
    FILE *output = call->interpreter->output;
    Text line = {0};
    bool printed = true;
    for (size_t i = 0; printed && i < call->count; i++) {
        printed = (i == 0 || print_option(call, 0, " ", &line, error)) &&
                  value_print(call->interpreter, call->values[i], PRINT_STR, &line, error);
    }
    printed = printed && print_option(call, 1, "\n", &line, error);
    if (printed && (fputs(text_string(&line), output) == EOF ||
                    (call->options[2].kind != VALUE_UNBOUND && fflush(output) == EOF))) {
        printed = error_raise(error, "OSError", "cannot print: %s", strerror(errno));
    }
    text_free(&line);
    return printed;
}

/* ---- Sequences ---- */

static bool run_range(const BuiltinCall *call, Value *result, Error *error) {
    int64_t bounds[] = {0, 0, 1};
    for (size_t i = 0; i < call->count; i++) {
        if (!value_read_integer(call->interpreter, call->values[i],
                                &bounds[call->count == 1 ? 1 : i], error)) {
            return false;
        }
    }
    if (bounds[2] == 0) {
        return error_raise(error, "ValueError", "range() arg 3 must not be zero");
    }
    *result = range_value(&call->interpreter->heap, range_of(bounds[0], bounds[1], bounds[2]));
    return true;
}

static bool run_len(const BuiltinCall *call, Value *result, Error *error) {
    Value container = argument(call, 0);
    if (container.kind == VALUE_TENSOR) {
        return tensor_method(call->interpreter, "__len__", &container, 1, result, error);
    }
    *result = value_int(container_length(call->interpreter, container));
    return result->integer >= 0 ||
           error_raise(error, "TypeError", "object of type '%s' has no len()",
                       value_kind_name(container.kind));
}

static bool run_enumerate(const BuiltinCall *call, Value *result, Error *error) {
    int64_t start = 0;
    return (optional(call, 1).kind == VALUE_UNBOUND ||
            value_read_integer(call->interpreter, optional(call, 1), &start, error)) &&
           iterator_enumerate(call->interpreter, call->values[0], start, result, error);
}

static bool run_zip(const BuiltinCall *call, Value *result, Error *error) {
    return iterator_zip(call->interpreter, call->values, call->count, result, error);
}

static bool run_reversed(const BuiltinCall *call, Value *result, Error *error) {
    return iterator_reversed(call->interpreter, call->values[0], result, error);
}

/* Floats are summed with compensation, as in Python since 3.12. */
static bool run_sum(const BuiltinCall *call, Value *result, Error *error) {
    Interpreter *interpreter = call->interpreter;
    Value items;
    if (!iterable_items(interpreter, call->values[0], &items, error)) {
        return false;
    }
    Value start = value_read(interpreter, optional(call, 1));
    Value total = start.kind == VALUE_UNBOUND ? value_int(0) : value_retain(start);
    Value lost = value_float(0);
    bool added = true;
    for (size_t i = 0; added && i < items.object->count; i++) {
        Value item = value_read(interpreter, items.object->items[i]);
        Value next = value_none();
        added = operate(interpreter, OPERATOR_ADD, total, item, &next, error);
        if (added && total.kind == VALUE_FLOAT && item.kind == VALUE_FLOAT) {
            number_add_lost(total, item, next, &lost);
        }
        value_store(&total, next);
    }
    value_release(items);
    *result = total.kind == VALUE_FLOAT ? number_restore_lost(total, lost) : total;
    return added;
}

bool builtin_sequence(const BuiltinCall *call, Value *result, Error *error) {
    Interpreter *interpreter = call->interpreter;
    ValueKind kind = call->builtin->instances;
    if (call->count == 0) {
        *result = value_object(object_new(&interpreter->heap, kind, 0));
        return true;
    }
    Value items;
    if (!iterable_items(interpreter, call->values[0], &items, error)) {
        return false;
    }
    bool valid = true;
    for (size_t i = 0; valid && kind == VALUE_SHAPE && i < items.object->count; i++) {
        valid = value_read_kind(interpreter, items.object->items[i]) == VALUE_INT ||
                error_raise(error, "TypeError", "torch.Size() takes an iterable of 'int'");
    }
    if (valid) {
        *result = object_of(&interpreter->heap, kind, items.object->items, items.object->count);
    }
    value_release(items);
    return valid;
}

/* ---- Numbers ---- */

static bool refuse_number(Value value, Error *error) {
    return error_raise(error, "TypeError", "must be a real number, not '%s'",
                       value_kind_name(value.kind));
}

/* For a number that only the graph knows, the graph does the arithmetic. */
static bool apply_in_graph(Interpreter *interpreter, const char *method, Value number,
                           Value *result, Error *error) {
    if (!tensor_method(interpreter, method, &number, 1, result, error)) {
        return false;
    }
    result->tensor->is_number = true;
    return true;
}

bool builtin_math(Interpreter *interpreter, Arithmetic arithmetic, Value operand, Value *result,
                  Error *error) {
    Value number = value_read(interpreter, operand);
    if (number.kind == VALUE_TENSOR &&
        !tensor_method(interpreter, "__float__", &operand, 1, &number, error)) {
        return false;
    }
    if (number.kind != VALUE_TENSOR) {
        return value_is_number(number) ? number_apply(arithmetic, number, result, error)
                                       : refuse_number(number, error);
    }
    const char *method = arithmetic == ARITHMETIC_SQRT  ? "sqrt"
                         : arithmetic == ARITHMETIC_EXP ? "exp"
                                                        : "log";
    bool applied = apply_in_graph(interpreter, method, number, result, error);
    value_release(number);
    return applied;
}

static bool run_abs(const BuiltinCall *call, Value *result, Error *error) {
    Value operand = argument(call, 0);
    if (operand.kind == VALUE_TENSOR) {
        return tensor_method(call->interpreter, "__abs__", &operand, 1, result, error);
    }
    return builtin_math(call->interpreter, ARITHMETIC_ABS, operand, result, error);
}

static bool round_in_graph(Interpreter *interpreter, Value number, Value *result, Error *error) {
    Value rounded;
    if (!apply_in_graph(interpreter, "round", number, &rounded, error)) {
        return false;
    }
    bool converted = tensor_method(interpreter, "__int__", &rounded, 1, result, error);
    value_release(rounded);
    return converted;
}

static bool run_round(const BuiltinCall *call, Value *result, Error *error) {
    Value number = argument(call, 0);
    Value digits = value_read(call->interpreter, optional(call, 1));
    bool to_integer = digits.kind == VALUE_UNBOUND || digits.kind == VALUE_NONE;
    if (value_is_traced_number(number)) {
        return to_integer ? round_in_graph(call->interpreter, number, result, error)
                          : error_raise(error, ERROR_NEEDS_ITEM,
                                        "round() to some digits needs the value of a tensor");
    }
    if (!value_is_number(number)) {
        return refuse_number(number, error);
    }
    int64_t count;
    return to_integer ? number_apply(ARITHMETIC_ROUND, number, result, error)
                      : value_read_integer(call->interpreter, digits, &count, error) &&
                            number_round(number, count, result, error);
}

static bool parse_number_text(const char *text, ValueKind kind, Value *result, Error *error) {
    char *end = NULL;
    errno = 0;
    *result =
        kind == VALUE_INT ? value_int(strtoll(text, &end, 10)) : value_float(strtod(text, &end));
    if (end == text || end[strspn(end, " \t\n\r")] || strpbrk(text, "xX(")) {
        return error_raise(error, "ValueError", "could not convert string to %s: '%s'",
                           value_kind_name(kind), text);
    }
    return kind == VALUE_FLOAT || errno != ERANGE ||
           error_raise(error, "OverflowError", "'%s' does not fit in a 64-bit int", text);
}

static bool run_number(const BuiltinCall *call, Value *result, Error *error) {
    ValueKind kind = call->builtin->instances;
    Value given = call->count ? argument(call, 0) : value_int(0);
    if (given.kind == VALUE_STRING) {
        return parse_number_text(given.string->bytes, kind, result, error);
    }
    if (given.kind == VALUE_TENSOR) {
        return tensor_method(call->interpreter, kind == VALUE_INT ? "__int__" : "__float__", &given,
                             1, result, error);
    }
    return builtin_math(call->interpreter,
                        kind == VALUE_INT ? ARITHMETIC_TRUNCATE : ARITHMETIC_TO_FLOAT, given,
                        result, error);
}

/* ---- Types ---- */

static bool run_bool(const BuiltinCall *call, Value *result, Error *error) {
    bool truth = false;
    bool known = call->count == 0 || value_truth(call->interpreter, call->values[0], &truth, error);
    *result = value_bool(truth);
    return known;
}

static bool run_str(const BuiltinCall *call, Value *result, Error *error) {
    static const char *const formats[] = {"!s"};
    return format_values(call->interpreter, call->values, formats, (int)call->count, result, error);
}

static ValueKind python_kind(Interpreter *interpreter, Value value) {
    return value_is_traced_number(value) ? traced_number_kind(value)
                                         : value_read_kind(interpreter, value);
}

static bool run_isinstance(const BuiltinCall *call, Value *result, Error *error) {
    ValueKind kind = python_kind(call->interpreter, call->values[0]);
    ValueKind base = kind == VALUE_BOOL                    ? VALUE_INT
                     : value_is_tuple(value_of_kind(kind)) ? VALUE_TUPLE
                                                           : kind;
    Value given = argument(call, 1);
    const Value *types = given.kind == VALUE_TUPLE ? given.object->items : &given;
    size_t count = given.kind == VALUE_TUPLE ? given.object->count : 1;
    *result = value_bool(false);
    for (size_t i = 0; i < count && !result->integer; i++) {
        Value type = value_read(call->interpreter, types[i]);
        if (type.kind != VALUE_BUILTIN || !type.builtin->instances) {
            return error_raise(error, "TypeError",
                               "isinstance() arg 2 must be a type or a tuple of types");
        }
        result->integer = type.builtin->instances == kind || type.builtin->instances == base;
    }
    return true;
}

const Builtin python_builtins[] = {
    {"print",
     run_print,
     0,
     BUILTIN_ANY_COUNT,
     {"sep", "end", "flush"},
     .breaks = "print() writes to the outside world"},
    {"range", run_range, 1, 3, .instances = VALUE_RANGE},
    {"len", run_len, .least = 1, .most = 1},
    {"enumerate", run_enumerate, 1, 2, .options = {"start"}},
    {"zip", run_zip, .most = BUILTIN_ANY_COUNT},
    {"reversed", run_reversed, .least = 1, .most = 1},
    {"sorted", builtin_sorted, 1, 1, .options = {"key", "reverse"}},
    {"min", builtin_extreme, 1, BUILTIN_ANY_COUNT, {"key", "default"}, .variant = OPERATOR_LT},
    {"max", builtin_extreme, 1, BUILTIN_ANY_COUNT, {"key", "default"}, .variant = OPERATOR_GT},
    {"sum", run_sum, 1, 2, .options = {"start"}},
    {"abs", run_abs, .least = 1, .most = 1},
    {"round", run_round, 1, 2, .options = {"ndigits"}},
    {"int", run_number, 0, 1, .instances = VALUE_INT},
    {"float", run_number, 0, 1, .instances = VALUE_FLOAT},
    {"bool", run_bool, 0, 1, .instances = VALUE_BOOL},
    {"str", run_str, 0, 1, .instances = VALUE_STRING},
    {"list", builtin_sequence, 0, 1, .instances = VALUE_LIST},
    {"tuple", builtin_sequence, 0, 1, .instances = VALUE_TUPLE},
    {"dict", .instances = VALUE_DICT},
    {"isinstance", run_isinstance, .least = 2, .most = 2},
    {0},
};

bool refuse_undefined_name(const char *name, Error *error) {
    static const char *const missing[] = {
        "all",     "any",     "bin",   "bytes",  "callable", "chr",    "complex",    "dir",
        "divmod",  "eval",    "exec",  "exit",   "filter",   "format", "frozenset",  "getattr",
        "globals", "hasattr", "hash",  "hex",    "id",       "input",  "issubclass", "iter",
        "locals",  "map",     "next",  "object", "open",     "ord",    "pow",        "repr",
        "set",     "setattr", "slice", "super",  "type",     "vars",
    };
    for (size_t i = 0; i < COUNT(missing); i++) {
        if (string_equal(name, missing[i])) {
            return error_raise(error, "NameError", "fusec does not support the built-in '%s'",
                               name);
        }
    }
    return error_raise(error, "NameError", "name '%s' is not defined", name);
}
