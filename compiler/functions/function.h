/* The PyTorch functions, methods and properties that programs call.
 *
 * This is all that the interpreter knows of tensors: it finds a function by name and calls it with
 * plain arguments, on the eager builder or on a tracing one. What a graph cannot hold (backward,
 * tolist, a tensor's truth value...) fails on a tracing builder with ERROR_UNTRACEABLE, whose
 * message is the reason to show, and has then changed nothing. */
#pragma once

#include "compiler/ops/builder.h"

typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_SCALAR,
    ARGUMENT_STRING,
    ARGUMENT_DTYPE,
    ARGUMENT_DEVICE,
    ARGUMENT_TENSOR,
    ARGUMENT_ELLIPSIS,
    /* These have items. */
    ARGUMENT_LIST,
    ARGUMENT_TUPLE,
    ARGUMENT_SHAPE,          /* torch.Size */
    ARGUMENT_VALUES_INDICES, /* the named tuple of max, min, sort and topk */
    ARGUMENT_SLICE,          /* start, stop and step */
    ARGUMENT_DICT,           /* each key, followed by its value */
} ArgumentKind;

typedef struct Argument {
    ArgumentKind kind;
    union {
        Scalar scalar;
        const char *string;
        DType dtype;
        DeviceKind device;
        Tensor *tensor;
        struct {
            const struct Argument *items;
            size_t count;
        };
    };
} Argument;

typedef struct {
    const Argument *values;      /* positional ones first; a method's tensor is the very first */
    size_t count;                /* of all of them */
    const char *const *keywords; /* names the last `keyword_count` values */
    size_t keyword_count;
} Arguments;

typedef enum {
    SCOPE_TORCH,      /* "add", and dotted names: "autograd.grad", "testing.assert_close"... */
    SCOPE_FUNCTIONAL, /* torch.nn.functional */

    /* Also Python's special methods: __add__, __radd__, __iadd__ and their kin, __neg__, __pos__,
     * __abs__, __invert__, __eq__ and its kin, __contains__, __getitem__, __setitem__, __len__,
     * __bool__, __int__, __float__, __index__, __repr__, and __iter__, which gives a tuple. When
     * all their operands are Python numbers or `is_number` tensors, so is the result. */
    SCOPE_METHOD,

    SCOPE_PROPERTY, /* called with the tensor */
    SCOPE_SETTER,   /* called with the tensor and the value */

    SCOPE_ATEN, /* empty, unless compiler/aten fills it */
    SCOPE_COUNT,
} Scope;

typedef struct Function Function;

/* The functions by name, with their signatures parsed. */
typedef struct FunctionTable FunctionTable;

FunctionTable *function_table_new(void);
void function_table_free(FunctionTable *table);

/* NULL if there is none. */
const Function *function_find(FunctionTable *table, Scope scope, const char *name);

/* The known name that `name` most likely misspells, or NULL. */
const char *function_nearest(FunctionTable *table, Scope scope, const char *name);

/* Whether some function goes by this name as a source operation, as "mul" does. */
bool function_table_has_operation(FunctionTable *table, const char *name);

const char *function_name(const Function *function);

/* Tensors in the result belong to the builder's pool, and its items and strings to `arena`. */
bool function_call(Builder *builder, const Function *function, const Arguments *arguments,
                   Arena *arena, Argument *result, Error *error);
