/* Computes on positions in int32 where that is exact, since int64 halves a kernel's lanes. Masks
 * such as `arange(n)[:, None] >= arange(n)` are the usual case. */
#pragma once

#include "compiler/graph/graph.h"

/* The comparison or cast `model` on these operands in int32, or NULL if that might differ. */
Node *use_short_positions(Graph *graph, const Node *model, Node *const *inputs);
