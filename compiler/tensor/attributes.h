/* The arguments of an operation that are not tensors. Each operation says which it uses, and the
 * rest are 0. */
#pragma once

#include "compiler/tensor/layout.h"

/* Of a primitive's result; see passes/simplify/rounding.h. */
typedef enum {
    ROUNDING_AS_EAGER,
    ROUNDING_EXPLICIT, /* a cast that the program itself asked for */
    ROUNDING_OPTIONAL, /* a kernel may keep this bfloat16 result in float32 */
} Rounding;

typedef struct {
    DType dtype;
    DeviceKind device;
    int dim;
    DimSet dims;
    int rank;
    Rounding rounding;
    Reduction reduction; /* of a scatter */
    union {
        int input_name;   /* one more than the place of an input's name in its store, or 0 */
        int result_index; /* among the results of `external`, or the side results of a call */
    };
    bool reversed;         /* a cumsum starts from the far end, or a sort falls */
    bool is_causal;        /* of attention */
    bool is_short;         /* a guard holds an iota's length within SHORT_IOTA_LIMIT */
    bool overwrites_input; /* a store into an input, which must wait for every read of it */
    Window window;

    /* Code that treats all operations alike sees the others as `sizes`. */
    union {
        Size sizes[MAX_RANK];
        Size order[MAX_RANK]; /* of dimensions */
        Size strides[MAX_RANK];
        struct {
            Size start;
            Size length;
            Size step;
        } slice;
    };
    Scalar scalar;
    const struct External *external;
} Attributes;

/* With the values that its symbols have in one call. */
Attributes attributes_evaluate(const Attributes *attributes, const Number *slots);

/* Fills `key` so that equal attributes have equal bytes, given the guards so far. */
void attributes_canonicalize(const Attributes *attributes, Attributes *key);
