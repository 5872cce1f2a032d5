/* Lowers one fusion group to a kernel of the loop IR.
 *
 * Views become strides. Floats and offsets travel as launch arguments, and buffers are numbered
 * within the kernel, so that groups which differ in nothing else give equal kernels. */
#pragma once

#include "compiler/passes/fusion/group.h"

/* A kernel, and what its launch must be given. Starts zeroed, and can be used for many groups. */
typedef struct {
    Kernel kernel;
    ARRAY(const Node *) buffers; /* the nodes that own the memory */
    ARRAY(Size) sizes;
    ARRAY(Scalar) scalars;
} Lowered;

typedef struct Lowering Lowering;

Lowering *lowering_new(const Graph *graph, const Fusion *fusion);
void lowering_free(Lowering *lowering);

/* The node that owns the memory in which `node` lies. */
const Node *lowering_owner(const Lowering *lowering, const Node *node);

/* Valid until the next call. */
const Lowered *lower_group(Lowering *lowering, const Group *group);
