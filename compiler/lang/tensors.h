/* The bridge to the table of functions: values in, values out, on the interpreter's current
 * builder. */
#pragma once

#include "compiler/lang/call.h"

bool tensor_call(Interpreter *interpreter, const Function *function, const Invocation *invocation,
                 Value *result, Error *error);

/* Calls the method on the first of the values. It is a TypeError if tensors have no such method. */
bool tensor_method(Interpreter *interpreter, const char *name, const Value *values, size_t count,
                   Value *result, Error *error);

/* Calls a method such as __bool__ or item, whose result has to be a plain number. */
bool tensor_to_number(Interpreter *interpreter, const char *name, Value tensor, Value *number,
                      Error *error);

/* Whether it is what item() gives under fullgraph: a Python number that only the graph knows. */
static inline bool value_is_traced_number(Value value) {
    return value.kind == VALUE_TENSOR && value.tensor->is_number;
}

/* VALUE_BOOL, VALUE_INT or VALUE_FLOAT. */
ValueKind traced_number_kind(Value number);
