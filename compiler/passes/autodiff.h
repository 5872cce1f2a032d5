/* Symbolic differentiation of one differentiable group.
 *
 * The backward pass is added to the forward graph itself, so that later passes can see what the two
 * share. The joint graph has, after its own inputs, a cotangent for each of its outputs; and after
 * its own outputs, a gradient for each of its inputs, or NULL. */
#pragma once

#include "compiler/passes/pass.h"

/* Bit i % 64 stands for output i. */
typedef uint64_t OutputSet;

static inline OutputSet output_set(size_t output) {
    return UINT64_C(1) << (output % 64);
}

/* A tensor that an eager backward pass would have saved, and would refuse to use once it had been
 * written to. The compiled one must refuse in the same cases, whatever it really keeps. */
typedef struct {
    enum {
        SAVED_INPUT,
        SAVED_OUTPUT,
        SAVED_OVERWRITTEN, /* the graph itself writes to it */
    } kind;
    size_t index;
    OutputSet needed_for;
    const char *operation;
    const Layout *layout;
} EagerSave;

typedef struct {
    ARRAY(EagerSave) visible; /* those that the program can reach */
    OutputSet any_for;        /* the outputs whose backward pass could run only once */
} EagerSaves;

/* (value, gradient): the value. It marks a gradient that does not depend on its cotangent, such as
 * that of floor, as existing only when the cotangent does. */
extern const Op op_given;

bool autodiff(Context *context, Graph *graph, EagerSaves *saves, Error *error);
