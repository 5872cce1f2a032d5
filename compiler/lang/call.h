/* Calling a value. */
#pragma once

#include "compiler/lang/interpreter.h"

enum {
    BUILTIN_MAX_OPTIONS = 4,
    BUILTIN_ANY_COUNT = INT32_MAX,
};

struct Invocation {
    const Value *self; /* of a method, or NULL */
    const Value *values;
    size_t count;
    const Value *keyword_values;
    const char *const *keywords;
    size_t keyword_count;
};

/* A call to a built-in, with its arguments checked. None of them has been read. */
typedef struct {
    Interpreter *interpreter;
    const Builtin *builtin;
    Value self;
    const Value *values;
    size_t count;
    Value options[BUILTIN_MAX_OPTIONS]; /* unbound where not given */
} BuiltinCall;

struct Builtin {
    const char *name;

    /* `result` starts as None. */
    bool (*run)(const BuiltinCall *call, Value *result, Error *error);
    size_t least; /* positional arguments */
    size_t most;
    const char *options[BUILTIN_MAX_OPTIONS]; /* its keywords */
    int variant;                              /* for a `run` that serves several */
    ValueKind instances;                      /* if it is a type */
    const char *breaks;                       /* why it cannot be traced, if it cannot */
};

bool value_call(Interpreter *interpreter, Value callee, const Invocation *invocation, Value *result,
                Error *error);

/* The built-in of that name in a table that ends in an empty row; unbound if there is none. */
Value builtin_find(const Builtin *table, const char *name);
