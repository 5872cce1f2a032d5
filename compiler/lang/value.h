/* The values of a program.
 *
 * Tensors, strings and objects are reference counted. Unless a function says otherwise, it borrows
 * the values that it is given, and a value that it returns or stores in `result` is a new
 * reference.
 *
 * Every object has one layout: a kind and a row of items, which hold all its state. So freeing,
 * collecting cycles, and capture's shadowing and rebuilding are each written once. */
#pragma once

#include <string.h>

#include "compiler/functions/function.h"
#include "compiler/lang/heap_link.h"

enum {
    OBJECT_MAX_ITEMS = 1 << 26,
    STRING_MAX_BYTES = 1 << 30,
    VALUE_MAX_NESTING = 500, /* for printing, comparing and converting */
};

typedef enum {
    VALUE_UNBOUND, /* a variable that has no value yet */
    VALUE_NONE,
    VALUE_ELLIPSIS,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_DTYPE,
    VALUE_DEVICE,
    VALUE_MODULE,
    VALUE_BUILTIN,
    VALUE_OPERATION, /* a function of the table of functions */
    VALUE_NO_GRAD,
    VALUE_LAZY, /* while tracing: a real value that has not been looked at; see value_read */

    VALUE_TENSOR,
    VALUE_STRING,

    /* Objects. The comments list their items. */
    VALUE_TUPLE,
    VALUE_SHAPE,
    VALUE_VALUES_INDICES,
    VALUE_LIST,
    VALUE_DICT,      /* key, value, key, value... */
    VALUE_DICT_VIEW, /* dict; the variant is an IteratorKind */
    VALUE_RANGE,     /* start, stop, step */
    VALUE_SLICE,     /* start, stop, step */
    VALUE_CELL,      /* the value of a captured variable */
    VALUE_FUNCTION,  /* defaults, then cells */
    VALUE_METHOD,    /* callable, self */
    VALUE_COMPILED,  /* function, or nothing for a decorator; the variant holds CompileOptions */
    VALUE_ITERATOR,  /* see iterate.c */
    VALUE_TEMPLATE,  /* while tracing: a string with symbolic numbers in it; see print.h */
    VALUE_KIND_COUNT,
} ValueKind;

typedef struct Builtin Builtin;
typedef struct Code Code;
typedef struct Module Module;
typedef struct Object Object;

/* Where a traced value came from. Only capture looks inside. */
typedef struct Source Source;

typedef struct {
    int references;
    size_t length;     /* in bytes */
    size_t characters; /* the same, if it is ASCII */
    char bytes[];      /* UTF-8, with a NUL at the end only */
} String;

typedef struct {
    ValueKind kind;
    union {
        int64_t integer; /* also a bool, DType or DeviceKind */
        double real;
        const Module *module;
        const Builtin *builtin;
        const Function *operation;
        Source *source;
        Tensor *tensor;
        String *string;
        Object *object;
    };
    const Expression *expression; /* of a symbolic number, whose value above is then a hint */
} Value;

struct Object {
    HeapLink link;
    ValueKind kind;
    int variant;
    int references;
    int outside_references; /* scratch for the collector */
    const Code *code;       /* of a function */
    Source *source;         /* set if it is the traced shadow of a real object */
    Map *index;             /* of a large dict: the position of each key */
    Value *items;
    size_t count;
    size_t capacity;
    Value room[]; /* where the items are until they outgrow it */
};

/* Knows every object, in order to free those that only refer to each other. */
typedef struct {
    HeapLink objects;
    size_t credit; /* objects that may be made before a collection pays off */
} ObjectHeap;

static inline Value value_of_kind(ValueKind kind) {
    return (Value){.kind = kind};
}

static inline Value value_none(void) {
    return value_of_kind(VALUE_NONE);
}

static inline Value value_bool(bool truth) {
    return (Value){.kind = VALUE_BOOL, .integer = truth};
}

static inline Value value_int(int64_t integer) {
    return (Value){.kind = VALUE_INT, .integer = integer};
}

static inline Value value_float(double real) {
    return (Value){.kind = VALUE_FLOAT, .real = real};
}

/* These two do not touch the count of references. */
static inline Value value_tensor(Tensor *tensor) {
    return (Value){.kind = VALUE_TENSOR, .tensor = tensor};
}

static inline Value value_object(Object *object) {
    return (Value){.kind = object->kind, .object = object};
}

static inline bool value_is_number(Value value) {
    return value.kind >= VALUE_BOOL && value.kind <= VALUE_FLOAT;
}

static inline bool value_is_object(Value value) {
    return value.kind >= VALUE_TUPLE;
}

static inline bool value_is_tuple(Value value) {
    return value.kind >= VALUE_TUPLE && value.kind <= VALUE_VALUES_INDICES;
}

/* A tuple of any kind, or a list. */
static inline bool value_is_sequence(Value value) {
    return value.kind >= VALUE_TUPLE && value.kind <= VALUE_LIST;
}

Value value_from_scalar(Scalar scalar);
Scalar value_scalar(Value number);

Value value_string(const char *text);
Value value_substring(const char *text, size_t length);

/* `first`, that many times, and then `last`. */
Value value_joined_strings(const String *first, size_t repeats, const String *last);

static inline bool strings_equal(const String *a, const String *b) {
    return a == b || (a->length == b->length && !memcmp(a->bytes, b->bytes, a->length));
}

/* Returns its argument. */
static inline Value value_retain(Value value) {
    if (value_is_object(value)) {
        value.object->references++;
    } else if (value.kind == VALUE_STRING) {
        value.string->references++;
    } else if (value.kind == VALUE_TENSOR) {
        tensor_retain(value.tensor);
    }
    return value;
}

void value_release_counted(Value value);

/* Never recurses, however deep the value is. */
static inline void value_release(Value value) {
    if (value.kind >= VALUE_TENSOR) {
        value_release_counted(value);
    }
}

/* Takes over `value`, and releases what was there. */
static inline void value_store(Value *place, Value value) {
    Value old = *place;
    *place = value;
    value_release(old);
}

/* Whether the two are one object, or the same constant to the bit. Strings go by their text. */
bool value_identical(Value a, Value b);

/* As Python names the type, such as "list". */
const char *value_kind_name(ValueKind kind);

/* An object with no items yet. */
Object *object_new(ObjectHeap *heap, ValueKind kind, size_t capacity);

/* An object with the same kind, variant and code as `model`, and no items yet. */
Object *object_new_like(ObjectHeap *heap, const Object *model, size_t capacity);

/* Retains the items. */
Value object_of(ObjectHeap *heap, ValueKind kind, const Value *items, size_t count);

/* Takes over `item`. */
void object_push(Object *object, Value item);

/* Raises MemoryError if an object may not have that many items. */
bool object_check_count(uint64_t count, Error *error);
