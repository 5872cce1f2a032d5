/* Operations: what a graph node or a tape node applies.
 *
 * An operation is defined once, by a shape rule and a derivative, and serves eager runs and graphs
 * alike. It has one result, and trusts its operands: checks, promotion and
 * broadcasting belong to the functions that users call (function.h).
 *
 * A composite is computed by `expand`, from other operations. It exists only to carry a derivative
 * that is better, or closer to PyTorch's, than the one its parts would give; any other composition
 * is a plain C function. Expansions and derivatives also run after tracing has ended, so they never
 * branch on the value of a symbolic size or scalar. */
#pragma once

#include "compiler/tensor/tensor.h"

typedef struct Builder Builder;
typedef struct Op Op;

typedef enum {
    OP_SOURCE,    /* no operands; `dtype`, `device`, `rank` and `sizes` describe the result */
    OP_POINTWISE, /* operands of one shape; the result is dense, in their order of strides */
    OP_REDUCTION, /* over `dims`, which stay with size 1; the result is contiguous */
    OP_VIEW,      /* shares the memory of its one operand */
    OP_FETCH,     /* reads anywhere in its last operand; see lookup.h */
    OP_LIBRARY,   /* never fused; see library.h */
    OP_EXTERNAL,  /* see external.h */
    OP_OTHER,     /* cat, and composites with a shape rule of their own */
} OpKind;

typedef struct {
    const Op *op;
    Tensor *const *inputs;
    int input_count;
    const Attributes *attributes;
} Call;

/* What a derivative is given. It sets gradients[i] for each wanted input, with that input's shape
 * and dtype, or leaves NULL for none. It is linear in `gradient`, and reads forward values only
 * through saved_input and saved_result, which fail if the program has since written to them. */
typedef struct {
    Builder *builder;
    Call call; /* the inputs are for their layouts only */
    Tensor *result;
    Tensor *gradient;
    const bool *wanted;
    Tensor **gradients;
    uint32_t stale; /* STALE_RESULT, and bit i for input i */
} Derivation;

#define STALE_RESULT (1U << 31)

Tensor *saved_input(Derivation *derivation, int index);
Tensor *saved_result(Derivation *derivation);

struct Op {
    const char *name;
    OpKind kind;
    int which; /* the Primitive, Reduction or LibraryCall, unless it is a composite */

    /* Optional for sources, pointwise operations and reductions, whose result has the dtype of the
     * last operand unless their primitive says otherwise. `result` starts zeroed. */
    void (*infer)(const Attributes *attributes, const Layout *const *inputs, int count,
                  Layout *result);

    Tensor *(*expand)(Builder *builder, const Call *call);

    /* NULL if the result never needs a gradient. */
    void (*derive)(Derivation *derivation);

    /* Whether `derive` reads no forward value, so that the tape need keep none. Views never do. */
    bool saves_nothing;

    /* A compiled library call is given a copy of each operand i that does not lie as bit i asks. */
    unsigned wants_contiguous;
    unsigned wants_contiguous_rows;
};

void op_infer(const Op *op, const Attributes *attributes, const Layout *const *inputs, int count,
              Layout *result);

/* A shape rule: contiguous, and otherwise like the first operand. */
void infer_like_first(const Attributes *attributes, const Layout *const *inputs, int count,
                      Layout *result);

/* A shape rule: exactly the first operand's layout. */
void infer_same_as_first(const Attributes *attributes, const Layout *const *inputs, int count,
                         Layout *result);

/* ---- The operations that passes know by name; view.h has the rest ---- */

/* Primitives that choose their result's type (CAST, UNIFORM) take it from `dtype`. */
const Op *op_primitive(Primitive primitive);
const Op *op_reduction(Reduction reduction);

/* `scalar` everywhere, converted to the dtype. All strides are 0: only one element exists. The
 * scalar is a float exactly when the dtype is floating. */
extern const Op op_constant;

/* 0, 1, 2... in one dimension, as int32 or int64. With `is_short`, a guard holds its length
 * within the limit. */
extern const Op op_iota;

enum {
    SHORT_IOTA_LIMIT = 1 << 28,
};
