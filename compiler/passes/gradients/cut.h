/* Cuts a joint graph into its forward and backward graphs, choosing what passes between them.
 *
 * Memory is dearer than arithmetic, so the backward graph recomputes a pointwise value unless that
 * would read more bytes than storing and loading it. Results of reductions and library calls are
 * always kept. */
#pragma once

#include "compiler/passes/pass.h"

typedef struct {
    Graph *forward;  /* the group's outputs, then the saved values */
    Graph *backward; /* from the cotangents, then the saved values, to the gradients */
} Cut;

/* The counts are those of the group before autodiff. */
bool cut_joint_graph(Context *context, const Graph *joint, size_t input_count, size_t output_count,
                     Cut *cut, Error *error);
