/* Turns a write of one repeated value into a choice by position, which fuses like any other.
 *
 * That costs a pass over the whole tensor where the write would touch a part, so it is done only
 * for the first few writes to a value that is being computed anyway. */
#pragma once

#include "compiler/graph/graph.h"

/* Each element's position along `dim`, in the shape of `whole`. It is int32 if that surely does. */
Node *positions_along(Graph *graph, const Layout *whole, int dim);

/* Whether each position is at least `start`, and below `end`. */
Node *positions_between(Graph *graph, Node *index, Size start, Size end);

/* The node, whose size along `dim` is 1 or whose stride is 0, repeated to the shape of `whole`. */
Node *repeat_along(Graph *graph, Node *node, const Layout *whole, int dim);

/* The slice_scatter `model` on these operands as a `where`, or NULL if it is better left alone. */
Node *scatter_as_choice(Graph *graph, const Node *model, Node *base, Node *value);
