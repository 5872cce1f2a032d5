/* The gradient of one node, summed over its uses.
 *
 * Gradients that come back through slices are held until the end. Slices that lie side by side, as
 * those of chunk and unbind do, then cost one cat, where padding each with zeros would cost the
 * whole tensor for every one of them. */
#pragma once

#include "compiler/graph/graph.h"

typedef struct SliceGradient SliceGradient;

/* Starts zeroed. */
typedef struct {
    Node *whole;
    SliceGradient *slices;
} GradientSum;

void gradient_sum_add(GradientSum *sum, Graph *graph, Node *gradient);

/* `gradient` is that of the slice node `slice`. The sum keeps a note of it in `arena`. */
void gradient_sum_add_slice(GradientSum *sum, Arena *arena, const Node *slice, Node *gradient);

/* NULL if nothing was added. `layout` is that of the node whose gradient this is. */
Node *gradient_sum_total(GradientSum *sum, Graph *graph, const Layout *layout);
