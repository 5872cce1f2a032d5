/* The table of functions. Each file in this folder holds one section: its rows, and the code
 * behind them. Rows that share a name are overloads, and are tried in order.
 *
 * A signature lists parameters as PyTorch's documentation does: "Tensor input, ints? dim=None, *,
 * dtype? dtype=None". A `?` also allows None. The types are
 *   Tensor, Tensors   a tensor; a list or tuple of them
 *   Operand           a tensor or a Python number
 *   Number            a Python number, or a 0-d tensor in its place
 *   int, float        a Python number, perhaps symbolic. A tensor is read, which a graph cannot do
 *   ints, ints...     an int or a sequence of them, bound as a tuple; the same, or spread out
 *   bool, str, dtype, device, any
 * A parameter called `inplace` makes the call an in-place one. */
#pragma once

#include "base/memory.h"
#include "compiler/functions/function.h"

enum {
    MAX_PARAMETERS = 11,
};

/* The forms in which a program can call a function. */
enum {
    TORCH = 1 << SCOPE_TORCH,
    FUNCTIONAL = 1 << SCOPE_FUNCTIONAL,
    METHOD = 1 << SCOPE_METHOD,
    PROPERTY = 1 << SCOPE_PROPERTY,
    SETTER = 1 << SCOPE_SETTER,
    ATEN = 1 << SCOPE_ATEN,

    /* Each form also exists with a trailing underscore, which stores the result in the first
     * argument; or exists only so. */
    IN_PLACE = 1 << SCOPE_COUNT,
    ONLY_IN_PLACE = IN_PLACE << 1,

    ANYWHERE = TORCH | METHOD,
    ALL_FORMS = ANYWHERE | IN_PLACE,
};

/* Traits, which share the field with the forms. */
enum {
    ALIASES = ONLY_IN_PLACE << 1, /* the result may be an argument, or share its memory */
    TAPE_ONLY = ALIASES << 1,     /* see Origin.tape_only */
    LINEAR = TAPE_ONLY << 1,      /* backward does not need the first argument's value */
    FLAT = LINEAR << 1, /* a truth value, whose in-place form gives its operands zero gradients */
    FILLS = FLAT << 1,  /* writes one value everywhere, so its target may be an expanded tensor */
};

typedef struct Definition Definition;

/* One call, with an argument of the right type for each parameter. None has a NULL tensor. */
typedef struct {
    Builder *builder;
    Arena *arena;
    const Definition *definition;
    Argument arguments[MAX_PARAMETERS];
} Request;

/* A row has `tensor` or `value`, according to what the function returns. Both report errors through
 * the builder. A tensor that should be new is copied if need be, so they may return an argument. */
struct Definition {
    const char *name;
    unsigned forms;
    const char *signature;
    Tensor *(*tensor)(Request *request);
    Argument (*value)(Request *request);
    int which; /* tells apart the rows that share their code */
};

typedef struct {
    const char *title;
    const Definition *definitions;
    size_t count;
} Section;

#define SECTION(title, definitions)                                                                \
    { (title), (definitions), COUNT(definitions) }

static inline Argument argument_none(void) {
    return (Argument){.kind = ARGUMENT_NONE};
}

static inline Argument argument_scalar(Scalar scalar) {
    return (Argument){.kind = ARGUMENT_SCALAR, .scalar = scalar};
}

/* None for NULL. */
static inline Argument argument_tensor(Tensor *tensor) {
    return (Argument){.kind = tensor ? ARGUMENT_TENSOR : ARGUMENT_NONE, .tensor = tensor};
}

static inline Argument argument_items(ArgumentKind kind, const Argument *items, size_t count) {
    return (Argument){.kind = kind, .items = items, .count = count};
}

static inline bool argument_is_sequence(Argument argument) {
    return argument.kind >= ARGUMENT_LIST && argument.kind <= ARGUMENT_VALUES_INDICES;
}

/* A Python number, or a tensor that stands for one. */
static inline bool argument_is_number(Argument argument) {
    return argument.kind == ARGUMENT_SCALAR ||
           (argument.kind == ARGUMENT_TENSOR && argument.tensor->is_number);
}

static inline bool is_given(const Request *request, int index) {
    return request->arguments[index].kind != ARGUMENT_NONE;
}

static inline Tensor *tensor_at(const Request *request, int index) {
    return request->arguments[index].tensor;
}

static inline Scalar scalar_at(const Request *request, int index) {
    return request->arguments[index].scalar;
}

/* False for None. */
static inline bool flag_at(const Request *request, int index) {
    return is_given(request, index) && request->arguments[index].scalar.value.integer;
}

static inline DType dtype_at(const Request *request, int index, DType otherwise) {
    return is_given(request, index) ? request->arguments[index].dtype : otherwise;
}

static inline DeviceKind device_at(const Request *request, int index, DeviceKind otherwise) {
    return is_given(request, index) ? request->arguments[index].device : otherwise;
}
